// Calls that do and do not follow their function's keyword.
__device__ __forceinline__ int fib(int n) { return n < 2 ? n : fib(n - 1) * fib(n - 2) + 1; }
__device__ __forceinline__ int twice(int n) { return 2 * n; } __device__ int thrice(int n) { return 3 * n; }
__device__ __forceinline__ int square(int n) { return n * n; }
__device__ int cube(int n) { return n * n * n; }  // Not __forceinline__, nor __noinline__.
__device__ int (*table[])(int) = {twice, thrice, square, cube};
__global__ void forced(int* out) { *out = fib(*out) + table[out[1]](out[2]); }

__device__ __noinline__ int kept(int n) { return n * n + 7; }
#undef __noinline__  // As projects do where it clashes with the standard library.
#define __noinline__
__device__ __noinline__ int lost(int n) {
  return n * n + 5;
}
__device__ float lost(float x) { return x * x + 3; }
__global__ void unforced(int* out, float* x) { *out = lost(*out) ^ kept(out[1]); *x = lost(*x); }
__global__ void overloaded(float* x) { *x = lost(*x); }

struct Shape { __device__ virtual int area(int n) { return n * 5; } };
struct Disc : Shape { __device__ int area(int n) override { return n * n * 3; } };
__global__ void make(Shape** shapes) { shapes[0] = new Shape; shapes[1] = new Disc; }
__global__ void measure(Shape** shapes, int* out) { *out = shapes[*out]->area(out[1]); }
