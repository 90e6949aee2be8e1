// Prints the driver's verdict on launches of shapes.cu, as shapes.csv. It needs an H100:
//   nvcc -arch=sm_90 -cubin shapes.cu && nvcc record_shapes.cpp -lcuda && ./a.out shapes.cubin
#include <cuda.h>

#include <array>
#include <cstdio>
#include <vector>

namespace {
using Shape = std::array<unsigned, 3>;

void record(CUmodule module, const char* name, Shape grid, Shape block, Shape cluster = {},
            bool cooperative = false, unsigned shared = 0) {
  CUfunction kernel = nullptr;
  cuModuleGetFunction(&kernel, module, name);
  std::vector<CUlaunchAttribute> attributes;
  if (cluster[0] != 0) {
    attributes.push_back({});
    attributes.back().id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes.back().value.clusterDim = {cluster[0], cluster[1], cluster[2]};
  }
  if (cooperative) {
    attributes.push_back({});
    attributes.back().id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes.back().value.cooperative = 1;
  }
  const CUlaunchConfig config{
      grid[0],  grid[1], grid[2], block[0],          block[1],
      block[2], shared,  nullptr, attributes.data(), static_cast<unsigned>(attributes.size())};
  int* out = nullptr;
  std::array<void*, 1> parameters{static_cast<void*>(&out)};
  const char* result = nullptr;
  cuGetErrorName(cuLaunchKernelEx(&config, kernel, parameters.data(), nullptr), &result);
  cuCtxSynchronize();
  std::printf("%s,%ux%ux%u,%ux%ux%u,%ux%ux%u,%d,%u,%s\n", name, grid[0], grid[1], grid[2], block[0], block[1],
              block[2], cluster[0], cluster[1], cluster[2], cooperative ? 1 : 0, shared, result);
}
}  // namespace

int main(int argc, char** argv) {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  if (argc != 2 || cuInit(0) != CUDA_SUCCESS || cuDevicePrimaryCtxRetain(&context, 0) != CUDA_SUCCESS ||
      cuCtxSetCurrent(context) != CUDA_SUCCESS || cuModuleLoad(&module, argv[1]) != CUDA_SUCCESS) {
    return 1;
  }
  std::puts("kernel,grid,block,cluster,cooperative,dynamic_shared,result");
  for (const char* name : {"plain", "cluster2", "cluster2x2", "cluster16", "cluster_at_launch",
                           "at_most_4_blocks", "block128x2", "block128_cluster2", "hungry"}) {
    for (const Shape cluster : {Shape{}, {1, 1, 1}, {2, 1, 1}, {2, 2, 1}, {3, 1, 1}, {8, 1, 1}, {16, 1, 1}}) {
      for (const Shape grid : {Shape{48, 2, 1}, {7, 1, 1}}) {
        for (const Shape block : {Shape{128, 1, 1}, {128, 2, 1}, {1024, 1, 1}, {1025, 1, 1}}) {
          record(module, name, grid, block, cluster);
        }
      }
      record(module, name, {7, 1, 1}, {128, 1, 1}, cluster, false, 50000);
    }
    record(module, name, {48, 2, 1}, {1, 1, 1});
    record(module, name, {48, 2, 1}, {256, 1, 1});
  }
  for (const Shape grid :
       {Shape{0, 1, 1}, {1, 65535, 1}, {1, 65536, 1}, {1, 1, 65536}, {2147483648U, 1, 1}}) {
    record(module, "plain", grid, {32, 1, 1});
  }
  for (const Shape block : {Shape{0, 1, 1}, {1, 1024, 1}, {1, 1, 64}, {1, 1, 65}}) {
    record(module, "plain", {1, 1, 1}, block);
  }
  for (const char* name : {"plain", "hungry", "barriers9"}) {
    for (const unsigned per_sm : {2U, 4U, 7U, 16U, 32U}) {
      for (const unsigned over : {0U, 1U}) {
        for (const unsigned threads : {32U, 128U, 1024U, 1025U}) {
          record(module, name, {per_sm * 132 + over, 1, 1}, {threads, 1, 1}, {}, true);
        }
        record(module, name, {per_sm * 132 + over, 1, 1}, {128, 1, 1}, {}, true, 50000);
      }
    }
  }
  for (const unsigned blocks : {8U, 1024U, 2112U, 2120U}) {
    record(module, "plain", {blocks, 1, 1}, {128, 1, 1}, {8, 1, 1}, true);
  }
  for (const char* name : {"stack286720", "stack307200", "stack523712", "stack523776", "stack524288"}) {
    record(module, name, {1, 1, 1}, {1, 1, 1});
    record(module, name, {7, 1, 1}, {1, 1, 1}, {2, 1, 1});
  }
}
