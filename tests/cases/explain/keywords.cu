// Inlining keywords that the line of a function's name does not show.
#include <cstdarg>
#define NEVER_INLINE __device__ __noinline__
#define ALWAYS_INLINE __device__ __forceinline__
NEVER_INLINE int by_macro(int n) { return n * n + 1; }
__device__ __noinline__
int line_above(int n) { return n * n + 2; }
extern "C" __device__ __noinline__ int declared(int n);
extern "C" __device__ int declared(int n) { return n * n + 3; }
__device__ int (*chosen[2])(int);
NEVER_INLINE int (*choose(int n))(int) { return chosen[n]; }
ALWAYS_INLINE int descend(int n) { return n < 2 ? n : descend(n - 1) * descend(n - 2) + 1; }
#if 0
__noinline__
#endif
__device__ int variadic(int n, ...) { va_list rest; va_start(rest, n); while (n-- > 0) va_arg(rest, int); return va_arg(rest, int); }
__global__ void hidden(int* out) {
  *out = by_macro(out[1]) + line_above(out[2]) + declared(out[3]) + descend(out[4]) + variadic(out[5], 1, 2);
  chosen[0] = choose(out[6]);
}
