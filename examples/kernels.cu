// kernels.sass is made from this file:
//   nvcc -arch=sm_90 -lineinfo -cubin kernels.cu && nvdisasm -hex -g kernels.cubin > kernels.sass
// less its debug sections, which tracesim does not need.

extern "C" __global__ void saxpy(int n, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

// Reading a column of the tile hits one bank 32 times, unless each row has a word of padding.
template <int Padding> __global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + Padding];
  int x = threadIdx.x, x0 = blockIdx.x * 32, y0 = blockIdx.y * 32;
#pragma unroll
  for (int j = 0; j < 32; j += 8) tile[threadIdx.y + j][x] = in[(y0 + threadIdx.y + j) * n + x0 + x];
  __syncthreads();
#pragma unroll
  for (int j = 0; j < 32; j += 8) out[(x0 + threadIdx.y + j) * n + y0 + x] = tile[x][threadIdx.y + j];
}
template __global__ void transpose<0>(const float*, float*, int);
template __global__ void transpose<1>(const float*, float*, int);

// Each lane leaves the loop at its own time, so the warp runs ever emptier.
extern "C" __global__ void collatz(int* steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, n = 0;
  for (unsigned long long x = i + 1; x != 1; n++)
    x = x & 1 ? 3 * x + 1 : x / 2;
  steps[i] = n;
}
