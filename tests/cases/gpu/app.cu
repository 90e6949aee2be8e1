// A program for the fake driver, which cannot serve the CUDA runtime: it loads its own cubin.
//   app BLOCK LAUNCHES [EXIT-CODE | abort | wait]
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__device__ float bias;

// It needs 96 registers, and so launches 640 threads.
extern "C" __global__ void heavy(float* data, int count) {
  volatile float* mine = data + threadIdx.x * count;
#define EIGHT(DO, n) DO(n##0) DO(n##1) DO(n##2) DO(n##3) DO(n##4) DO(n##5) DO(n##6) DO(n##7)
#define EACH(DO) EIGHT(DO, 1) EIGHT(DO, 2) EIGHT(DO, 3) EIGHT(DO, 4) EIGHT(DO, 5) \
                 EIGHT(DO, 6) EIGHT(DO, 7) EIGHT(DO, 8) EIGHT(DO, 9) EIGHT(DO, 10)
#define LOAD(n) const float value##n = mine[n];
#define STORE(n) mine[n] = value##n;
  EACH(LOAD)
  mine[0] = bias;
  EACH(STORE)
}

static const char* own_cubin(const char* volatile kernel) {
  static char bytes[4 << 20];
  const size_t size = fread(bytes, 1, sizeof bytes, fopen("/proc/self/exe", "rb"));
  char section[32];
  snprintf(section, sizeof section, ".nv.info.%s", kernel);
  const char* at = (const char*)memmem(bytes, size, section, strlen(section));
  while (memcmp(at, "\177ELF", 4) != 0) --at;
  return at;
}

int main(int argc, char** argv) {
  CUmodule module;
  CUfunction function;
  CUdeviceptr data, variable;
  size_t size;
  int count = 1000;
  if (cuInit(0) != CUDA_SUCCESS) return 9;
  cuModuleLoadData(&module, own_cubin("heavy"));
  cuModuleGetFunction(&function, module, "heavy");
  cuModuleGetGlobal(&variable, &size, module, "bias");
  cuMemAlloc(&data, count * sizeof(float));
  *(float*)variable = 0.25f;
  for (int i = 0; i < count; ++i) ((float*)data)[i] = i;
  void* arguments[] = {&data, &count};
  for (int i = 0; i < atoi(argv[2]); ++i)
    cuLaunchKernel(function, 40, 1, 1, atoi(argv[1]), 1, 1, 0, nullptr, arguments, nullptr);
  printf("result %g\n", ((float*)data)[1]);
  fflush(stdout);
  if (argc > 3 && strcmp(argv[3], "abort") == 0) abort();
  if (argc > 3 && strcmp(argv[3], "wait") == 0) sleep(20);
  return argc > 3 ? atoi(argv[3]) : 0;
}
