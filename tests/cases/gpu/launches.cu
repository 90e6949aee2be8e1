// Launches in every form. Each kernel whose name begins with "bad" fails, and the program ignores that.
#include <cuda.h>
#include <nvrtc.h>

#include <cstdlib>
#include <string>

__global__ void good(int* out) { out[threadIdx.x] = blockIdx.x; }
__global__ void in_graph(int* out) { out[threadIdx.x] += 1; }
__global__ void bad_block(int* out) { *out = 1; }
__global__ void bad_shared(int* out) { *out = 2; }
__global__ void bad_cooperative(int* out) { *out = 3; }
__global__ void bad_cluster(int* out) { *out = 4; }

static void launch_from_nvrtc(void** arguments) {
  cudaDeviceProp gpu;
  cudaGetDeviceProperties(&gpu, 0);
  const std::string arch = "-arch=sm_" + std::to_string(gpu.major * 10 + gpu.minor);
  const char* option = arch.c_str();
  nvrtcProgram program;
  nvrtcCreateProgram(&program, "extern \"C\" __global__ __launch_bounds__(64) void bad_jit(int* out) { *out = 5; }",
                     "jit.cu", 0, nullptr, nullptr);
  nvrtcCompileProgram(program, 1, &option);
  static char cubin[1 << 20];
  nvrtcGetCUBIN(program, cubin);
  CUmodule module;
  CUfunction function;
  cuModuleLoadData(&module, cubin);
  cuModuleGetFunction(&function, module, "bad_jit");
  cuLaunchKernel(function, 1, 1, 1, 128, 1, 1, 0, nullptr, arguments, nullptr);
}

int main(int argc, char**) {
  int* out;
  cudaMalloc(&out, 4096);
  void* arguments[] = {&out};
  for (int i = 0; i < 3; ++i) good<<<10, 128>>>(out);
  good<<<20, 256>>>(out);

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  in_graph<<<1, 32, 0, stream>>>(out);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph);
  for (int i = 0; i < 5; ++i) cudaGraphLaunch(ready, stream);

  bad_block<<<1, 2048>>>(out);
  bad_shared<<<1, 32, 65536>>>(out);
  cudaLaunchCooperativeKernel((void*)bad_cooperative, 100000, 256, arguments);
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{3, 32, 0, nullptr, &cluster, 1};
  cudaLaunchKernelEx(&config, bad_cluster, out);
  launch_from_nvrtc(arguments);
  cudaDeviceSynchronize();
  if (argc > 1) abort();
}
