#include "shapes.cuh"

__device__ float geo::Vec::length(int scale) const { return x * scale + y; }
__device__ float geo::Vec::length(float scale) const { return x / scale - y; }
__device__ float geo::Other::length(int scale) const { return x - scale; }

namespace geo {
template <class T>
__device__ T twice(T value) { return value * value + 2; }
__device__ __noinline__ float far(float value) { return value * value - 1; }
}  // namespace geo

namespace {
#ifdef NEVER
__noinline__
#endif
__device__ float hidden(float value) { return value * 7 + 1; }
}  // namespace

extern "C" __global__ void all_styles(float* data, int at) {
  const geo::Vec a(data[0], data[1]);
  const geo::Vec b = a + geo::Vec(data[2], data[3]);
  const auto mix = [&](float value) { return value * data[9] + data[10]; };
  data[4] = b.length(at) + b.length(data[5]) + b(at) + b.get_x() + geo::Other{data[6]}.length(at);
  data[7] = geo::twice(data[7]) + geo::twice(at) + geo::Box<float>{data[8]}.open();
  data[8] = geo::far(data[11]) + hidden(data[12]) + mix(data[13]);
}

struct Settings {
  float weights[32];
};
__device__ __noinline__ float pick(const Settings& settings, int at) { return settings.weights[at]; }

template <int N>
__global__ void __launch_bounds__(64) bounded(Settings settings, float* data, int steps);

template <int N>
__global__ void __launch_bounds__(64) bounded(Settings settings, float* data, int steps) {
  const float table[] = {1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233};
  float sum = table[steps] + pick(settings, steps);
  for (int i = 0; i < steps; ++i) sum = sum * data[i] + N;
  UNROLL
  for (int i = 0; i < 16; ++i) sum = sum * data[i + 64] + 1;
  data[threadIdx.x] = sum;
}
template __global__ void bounded<1>(Settings, float*, int);
