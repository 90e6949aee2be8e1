// Device functions in the styles that projects write them in.
#pragma once
#define HD __host__ __device__
#define ALWAYS __forceinline__
#define HOT HD ALWAYS
#define GETTER(name, member) __device__ ALWAYS float get_##name() const { return member * 3; }
#define UNROLL _Pragma("unroll")

namespace geo {

struct Vec {
  float x, y;
  HOT Vec(float first, float second)
      : x{first * 2}, y(second) {}
  __device__ ALWAYS float length(int scale) const;
  __device__ ALWAYS float length(float scale) const;
  HD inline Vec operator+(const Vec& other) const { return {x + other.x, y * other.y}; }
  __device__ float operator()(int at) const { return at ? x : y * y; }
  GETTER(x, x)
};

struct Other {
  float x;
  __device__ ALWAYS float length(int scale) const;
};

template <class T>
__device__ T twice(T value);

template <class T, int N = (3 > 2)>
struct Box {
  T item;
  __device__ __attribute__((always_inline)) inline T open() const;
};

template <class T, int N>
__device__ inline T
Box<T, N>::open() const { return item * item + N; }

__device__ __noinline__ float far(float value);

}  // namespace geo

#undef ALWAYS
#define ALWAYS
