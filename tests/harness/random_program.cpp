#include "harness/random_program.h"

#include <array>
#include <random>

#include "support/format.h"

namespace kernfit {
namespace {

constexpr int functions = 8;
constexpr int kernels = 5;
constexpr std::array types{"char", "short", "float", "double"};

constexpr const char* prelude = R"(
template <int N> __device__ __forceinline__ float live(float* p, int n) {
  float v[N];
#pragma unroll
  for (int i = 0; i < N; ++i) v[i] = p[i * 33];
  for (int s = 0; s < n; ++s) {
#pragma unroll
    for (int i = 0; i < N; ++i) v[i] = fmaf(v[i], v[(i + 7) % N], 0.25f);
  }
  float sum = 0;
#pragma unroll
  for (int i = 0; i < N; ++i) sum += v[i];
  return sum;
}
extern __shared__ float dynamic[];
extern __device__ float (*table[2])(float*, int);
)";

class Generator {
 public:
  explicit Generator(const ProgramShape& shape) : shape_(shape), random_(shape.seed) {}

  std::vector<std::string> units() {
    std::vector<std::string> units(static_cast<size_t>(shape_.units), prelude);
    for (std::string& unit : units) {
      for (int i = 0; i < functions; ++i)
        append(unit, "__device__ __noinline__ float f{}(float*, int);\n", i);
      if (shape_.weak_copies)
        append(unit,
               "inline __device__ __noinline__ float weak(float* p, int n) {{ return live<{}>(p, n); }}\n",
               30 + below(60));
    }
    const auto any_unit = [&]() -> std::string& { return units[static_cast<size_t>(below(shape_.units))]; };
    for (int i = 0; i < functions; ++i) {
      std::string& unit = any_unit();
      append(unit, "__device__ __noinline__ float f{}(float* p, int n) {{ {} return r; }}\n", i, body(i + 1));
    }
    for (int i = 0; i < kernels; ++i) {
      std::string& unit = any_unit();
      append(unit, "extern \"C\" __global__ void k{}(float* p, int n) {{ {} *p = r; }}\n", i, body(0));
    }
    if (shape_.pointers)
      append(units[0], "__device__ float (*table[2])(float*, int) = {{f{}, f{}}};\n", functions - 1,
             functions - 2);
    return units;
  }

 private:
  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }

  std::string memory(const char* space, const char* name, int size) {
    const char* type = types[static_cast<size_t>(below(types.size()))];
    return formatted("{0} {1} {2}[{3}]; for (int i = 0; i < n; ++i) {2}[i] = p[i]; r += {2}[n / 2]; ", space,
                     type, name, size);
  }

  std::string body(int first_callee) {
    std::string text = formatted("float r = live<{}>(p, n); ", 2 + below(70));
    if (below(2) == 0) text += memory("", "local", 9 + below(60));
    if (below(2) == 0) text += memory("__shared__", "tile", 3 + below(300));
    if (below(4) == 0) text += memory("__shared__", "halo", 3 + below(300));
    if (below(8) == 0) text += "r += dynamic[n]; ";
    if (below(4) == 0) append(text, "asm volatile(\"bar.sync {};\"); ", below(8));
    if (shape_.weak_copies && below(3) == 0) text += "r += weak(p, n); ";
    if (shape_.pointers && first_callee < functions - 2 && below(4) == 0) text += "r += table[n](p, n); ";
    for (int callee = first_callee; callee < functions; ++callee) {
      if (below(5) == 0) append(text, "r += f{}(p + 1, n); ", callee);
    }
    if (shape_.recursion && first_callee > 0 && below(4) == 0)
      append(text, "if (n > 3) r *= f{}(p, n - 1); ", below(first_callee));
    return text;
  }

  ProgramShape shape_;
  std::mt19937 random_;
};

}  // namespace

std::vector<std::string> random_program(const ProgramShape& shape) { return Generator(shape).units(); }

}  // namespace kernfit
