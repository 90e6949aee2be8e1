// One kernel for each way into local memory. The tests name its lines.
#include <cstdio>
struct Big { float v[32]; };
__device__ __noinline__ float sum(const float* p, int n) { float s = 0; for (int i = 0; i < n; ++i) s += p[i]; return s; }
__device__ __forceinline__ float pick(int k, float x) {
  float inner[6];
  for (int i = 0; i < 6; ++i) inner[i] = x * i;
  return inner[k];
}
__global__ void mixed(float* out, int k, Big big) {
  float passed[10];
  for (int i = 0; i < 10; ++i) passed[i] = out[i];
  big.v[k] = 1;
  out[0] = sum(passed, k) + pick(k, out[3]) + big.v[k + 1] + sinf(out[9]);
  printf("%d %f\n", k, out[2]);
}
__global__ void twins(float* out, const int* at, int n) {
  float left[20];
  float right[20];
  for (int i = 0; i < 20; ++i) right[i] = out[i];
  for (int i = 0; i < 20; ++i) left[i] = out[i + 20];
#pragma unroll 1
  for (int i = 0; i < n; ++i) {
    out[i] = left[at[i]];
#pragma unroll 1
    for (int j = 0; j < n; ++j) out[j] += right[at[j]];
  }
}
__global__ void __launch_bounds__(1024, 1) crowded(float* out, int n) {
  float held[90];
#pragma unroll
  for (int i = 0; i < 90; ++i) held[i] = out[i * n];
  float lookup[12];
  for (int i = 0; i < 12; ++i) lookup[i] = out[i + n];
#pragma unroll 1
  for (int step = 0; step < n; ++step) {
#pragma unroll
    for (int i = 0; i < 90; ++i) held[i] = held[i] * held[(i + 7) % 90] + out[step];
  }
#pragma unroll
  for (int i = 0; i < 90; ++i) out[i * n] = held[i] + lookup[n];
}
__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) * fib(n - 2) + 1; }
__global__ void recurse(int* out) { *out = fib(*out); }
