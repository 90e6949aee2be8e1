// One kernel for each way of calling, and of using the stack.
#include <cstdio>
#include <cstdlib>
__device__ __noinline__ int fib(int n, const int* p){ int a[6]; for(int i=0;i<6;i++)a[i]=p[i]; return n<2?a[n+p[9]]:fib(n-1,p)+fib(n-2,p+1)*a[p[8]]; }
__device__ __noinline__ float fa(float*p,int i){ float t[20]; for(int k=0;k<20;k++)t[k]=p[k]; return t[i]; }
__device__ __noinline__ float fb(float*p,int i){ __shared__ float s[100]; s[threadIdx.x]=p[i]; asm volatile("bar.sync 3;"); return s[i]; }
__device__ __noinline__ double fc(double x){ return x*x; }
typedef float(*F)(float*,int); __device__ F tab[2]={fa,fb}; typedef double(*G)(double); __device__ G gt=fc;
__device__ __noinline__ float mid(float*p,int i){ float t[10]; for(int k=0;k<10;k++)t[k]=p[k]; return t[i]+fa(p,i+1); }
extern "C"{
__global__ void k_rec(int*p){ p[0]=fib(p[1],p); }
__global__ void k_ind(float*p,int i){ p[0]=tab[i](p,i); }
__global__ void k_print(float*p){ printf("%f %d\n",p[0],1); }
__global__ void k_mid(float*p,int i){ float t[5]; for(int k=0;k<5;k++)t[k]=p[k]; p[0]=mid(p,i)+t[i]; }
__global__ void k_sin(double*p){ p[0]=sin(p[1])/p[2]; }
__global__ void k_alloca(float*p,int n){ float*t=(float*)alloca(n*4); for(int k=0;k<n;k++)t[k]=p[k]; p[0]=t[(int)p[1]]; }
__global__ void k_sh(float*p,int i){ __shared__ char c[3]; c[threadIdx.x]=i; __syncthreads(); p[0]=fb(p,i)+c[i]; }
}
