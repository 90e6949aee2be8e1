// Slots whose size alone does not tell their variable. The tests name its lines.
struct Path { float at[6]; };
__device__ __noinline__ bool step(const Path& from, Path& to) { to = from; return (to.at[0] += to.at[5]) < 9; }
__device__ __forceinline__ float follow(const Path& start) {
  Path current = start;
  Path next;
  while (step(current, next))
    current = next;
  return current.at[1];
}
__global__ void bounce(Path* paths) {
  Path seed = paths[threadIdx.x];
  paths[0].at[0] = follow(seed);
}

__device__ __forceinline__ void scatter(const float* from, float* to, const int* at) {
#pragma unroll 1
  for (int i = 0; i < 16; ++i) to[i] = from[at[i]];
}
__global__ void solve(float* out, const int* at) {
  float given[16], solved[16];
  float* cell = given;
#pragma unroll 1
  for (int i = 0; i < 16; ++i) cell[i] = out[i];
  scatter(given, solved, at);
  out[0] = solved[at[16]];
}

// Three arrays that are never alive together.
__device__ __forceinline__ float first(const float* in, int k) {
  float early[48];
#pragma unroll
  for (int i = 0; i < 48; ++i)
    early[i] = in[i] * 3;
  return early[k] - early[k / 2] * early[k / 3];
}
__device__ __forceinline__ float second(const float* in, int k) {
  float late[48];
  for (int i = 0; i < 48; ++i) late[i] = in[i + 48] * 5;
  return late[k] - late[k / 2] * late[k / 3];
}
__device__ __forceinline__ float third(const float* in, int k) {
  float small[40];
  for (int i = 0; i < 40; ++i) small[i] = in[i + 32] * 7;
  return small[k] - small[k / 2] * small[k / 3];
}
__global__ void turns(float* out, int k) {
  out[1] = third(out, k);
  out[2] = second(out, k);
  out[3] = first(out, k);
}

struct State { int count; int seen[9]; };
__global__ void remedies(float* out, int k) {
  const float weights[12] = {1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233};
  float window[20];
  for (int i = 0; i < 20; ++i) window[i] = out[i];
  State state{};
  state.seen[k] = k;
  out[0] = weights[k] * window[k] + state.seen[k / 2];
}
