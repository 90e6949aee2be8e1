// Raise `taps` to 80, and smooth no longer fits in the 64 registers that its launch bounds leave it.
constexpr int taps = 16;
constexpr float gain = 1.5f;

namespace {

__device__ float diffuse(const float* signal, int rounds) {
  float window[taps];
#pragma unroll
  for (int i = 0; i < taps; ++i) window[i] = signal[i];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < taps; ++i) window[i] = fmaf(window[i], window[(i + 7) % taps], 0.25f);
  }
  float sum = 0.f;
#pragma unroll
  for (int i = 0; i < taps; ++i) sum += window[i];
  return sum;
}

}  // namespace

__global__ void __launch_bounds__(1024, 1) smooth(const float* signal, float* out, int rounds) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  out[at] = diffuse(signal + at, rounds);
}

__global__ void amplify(float* signal) { signal[blockIdx.x * blockDim.x + threadIdx.x] *= gain; }

__global__ void reverse(float* signal) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = signal[threadIdx.x];
  __syncthreads();
  signal[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}
