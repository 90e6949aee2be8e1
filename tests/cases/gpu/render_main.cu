// Launches examples/linked_callee with a block that its callee rules out, and ignores the error.
#include "render.cu"

int main() {
  void* zeros[8] = {};
  void* arguments[] = {zeros, zeros, zeros, zeros, zeros, zeros};
  cudaLaunchKernel((void*)render_called, 1, 1024, arguments);
}
