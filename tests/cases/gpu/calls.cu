// A call in a hot loop that inlining makes faster. With VIRTUAL, the kernel also has a virtual call.
#include <cstdio>
#include <new>

struct Seed {
  __device__ virtual unsigned value() const { return 7; }
};

__device__ __noinline__ unsigned mix(unsigned x, unsigned i) { return x * 31 + i; }

__global__ void hash(unsigned* data, const Seed* seed, int steps) {
  unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned* mine = data + x;
#ifdef VIRTUAL
  x += seed->value();
#endif
  for (int i = 0; i < steps; ++i) x = mix(x, i);
  *mine += x;
}

#ifdef VIRTUAL
__global__ void construct(Seed* seed) { new (seed) Seed; }
#endif

int main() {
  unsigned *data, last;
  Seed* seed;
  cudaMalloc(&data, 4 << 20);
  cudaMemset(data, 0, 4 << 20);
  cudaMalloc(&seed, sizeof(Seed));
#ifdef VIRTUAL
  construct<<<1, 1>>>(seed);
#endif
  for (int i = 0; i < 5; ++i) hash<<<4096, 256>>>(data, seed, 1000);
  cudaMemcpy(&last, data + 12345, sizeof last, cudaMemcpyDeviceToHost);
  printf("%u\n", last);
}
