// Virtual functions of three types. Only Paint::shade calls Grain::at, and nothing calls Log::note.
struct Grain {
  __device__ virtual float at(float u, int k) const {
    float rings[20];
    for (int i = 0; i < 20; ++i) rings[i] = u * i;
    return rings[k] - rings[k / 2] * rings[k / 3];
  }
};
struct Paint {
  Grain* grain;
  __device__ virtual float3 shade(double x) const { return {grain->at(x, x) * float(x), 1, 2}; }
};
struct Log {
  int* last;
  __device__ virtual void note(int* in, int k) const {
    int copy[100];
    for (int i = 0; i < 100; ++i) copy[i] = in[i] * 3;
    *in = copy[k] - copy[k / 2] * copy[k / 3];
  }
};
__global__ void make(void** all) { all[0] = new Grain, all[1] = new Paint, all[2] = new Log; }
__global__ void draw(Paint* paint, float3* out) { *out = paint->shade(out->x); }

__global__ void remember(Log* log, int k) {
  int count = k;
  log->last = &count;
  __syncthreads();
  *log[k].last += count;
}
