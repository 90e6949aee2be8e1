// Kernels whose launch depends on a cluster shape, a required block, barriers or the stack limit.
// record_shapes.cpp launches them to write shapes.csv.
#define BODY { if (out) out[threadIdx.x] = blockIdx.x; }
#define STACK(BYTES) extern "C" __global__ void stack##BYTES(int* out) { \
    if (!out) return; \
    int big[BYTES / 4]; \
    for (int i = 0; i < out[0]; ++i) big[out[i]] = i; \
    out[0] = big[out[1]]; }
extern "C" {
__global__ void plain(int* out) BODY
__global__ void __cluster_dims__(2, 1, 1) cluster2(int* out) BODY
__global__ void __cluster_dims__(2, 2, 1) cluster2x2(int* out) BODY
__global__ void __cluster_dims__(16, 1, 1) cluster16(int* out) BODY
__global__ void __cluster_dims__() cluster_at_launch(int* out) BODY
__global__ void __launch_bounds__(256, 1, 4) at_most_4_blocks(int* out) BODY
__global__ void __block_size__((128, 2, 1)) block128x2(int* out) BODY
__global__ void __block_size__((128, 1, 1), (2, 1, 1)) block128_cluster2(int* out) BODY
__global__ void barriers9(int* out) { if (out) asm volatile("bar.sync 8;"); }
__global__ void hungry(int* out) {
  if (!out) return;
  int v[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) v[i] = out[threadIdx.x + i * 33];
  for (int s = 0; s < out[0]; ++s) {
#pragma unroll
    for (int i = 0; i < 100; ++i) v[i] = v[i] * v[(i + 7) % 100] + 1;
  }
#pragma unroll
  for (int i = 0; i < 100; ++i) out[threadIdx.x + i * 33] = v[i];
}
}
STACK(286720) STACK(307200) STACK(523712) STACK(523776) STACK(524288)
