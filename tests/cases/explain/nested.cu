// A list of nodes that is itself a node, so a virtual call may lead back to its caller.
struct Node {
  __device__ virtual float weigh(float x) const { return x / 3; }
};
struct List : Node {
  Node* items[2];
  __device__ float weigh(float x) const override { return items[0]->weigh(x) * items[1]->weigh(x + 1); }
};
__global__ void build(Node** nodes, float* x) {
  nodes[0] = new Node;
  nodes[1] = new List;
  x[0] /= x[1];
}
__global__ void walk(Node** nodes, float* x) { *x = nodes[0]->weigh(*x); }
