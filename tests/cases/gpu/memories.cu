// One kernel for each kind of memory, which it reaches only through a pointer in device memory. Then some
// kernels that cannot be replayed. FAULT, HANG and DIFFER spoil `plain`.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>

constexpr int count = 1 << 16;
__constant__ float scale;
__device__ float offsets[4];
__device__ int calls;

__device__ void step(float** table) {
  float* data = *table;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  data[i] = data[i] * scale + offsets[i % 4] + i;
  if (i == 0) ++calls;
}

__global__ void plain(float** table) {
#if defined(FAULT)
  table = nullptr;
#elif defined(HANG)
  for (const long long start = clock64(); clock64() - start < 20'000'000'000;) {}
#elif defined(DIFFER)
  if (threadIdx.x == 0) (*table)[blockIdx.x * blockDim.x] = -1000;
#endif
  step(table);
}
__global__ void pooled(float** table) { step(table); }
__global__ void virtual_memory(float** table) { step(table); }
__global__ void managed(float** table) { step(table); }
__global__ void mapped_host(float** table) { step(table); }
__global__ void registered_host(float** table) { step(table); }
static __global__ void into_variable(float* variable) { variable[threadIdx.x] += scale; }

__global__ void varying(float* sums) { atomicAdd(sums + threadIdx.x, sqrtf(blockIdx.x + threadIdx.x + 1.0f)); }
__global__ void textured(cudaTextureObject_t texture, float* out) { *out = tex1Dfetch<float>(texture, 1); }
__global__ void heaped(void** out) { *out = malloc(16); }

static float* map_virtual(size_t size) {
  CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED};
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr address;
  CUmemGenericAllocationHandle memory;
  cuMemAddressReserve(&address, size, 0, 0, 0);
  cuMemCreate(&memory, size, &properties, 0);
  cuMemMap(address, size, 0, memory, 0);
  cuMemSetAccess(address, size, &access, 1);
  return (float*)address;
}

int main() {
  const size_t size = count * sizeof(float);
  float *data[6], **table, *unreached, *variable;
  cudaMalloc(&unreached, 64 << 20);
  cudaMalloc(&table, sizeof(float*));
  cudaMalloc(&data[0], size);
  cudaMallocAsync(&data[1], size, 0);
  data[2] = map_virtual(2 << 20);
  cudaMallocManaged(&data[3], size);
  cudaHostAlloc(&data[4], size, cudaHostAllocMapped);
  data[5] = (float*)malloc(size);
  cudaHostRegister(data[5], size, cudaHostRegisterMapped);
  const float values[] = {1.5f, 2, 3, 4};
  cudaMemcpyToSymbol(scale, values, sizeof(float));
  cudaMemcpyToSymbol(offsets, values, sizeof values);

  void (*kernels[])(float**) = {plain, pooled, virtual_memory, managed, mapped_host, registered_host};
  for (int i = 0; i < 6; ++i) {
    cudaMemset(data[i], 0x3f, size);
    cudaMemcpy(table, &data[i], sizeof(float*), cudaMemcpyHostToDevice);
    for (const int blocks : {count / 256, 4}) kernels[i]<<<blocks, 256>>>(table);
  }
  cudaGetSymbolAddress((void**)&variable, offsets);
  into_variable<<<1, 4>>>(variable);
  varying<<<4096, 256>>>(data[0]);

  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {data[0], cudaCreateChannelDesc<float>(), size};
  const cudaTextureDesc description{};
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &description, nullptr);
  textured<<<1, 1>>>(texture, data[1]);
  heaped<<<1, 1>>>((void**)table);
  return cudaDeviceSynchronize();
}
