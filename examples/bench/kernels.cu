// Without the padding, reading a column of the tile hits one bank 32 times.
constexpr int padding = 1;

extern "C" __global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + padding];
  int x = threadIdx.x, x0 = blockIdx.x * 32, y0 = blockIdx.y * 32;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = in[(y0 + y) * n + x0 + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(x0 + y) * n + y0 + x] = tile[x][y];
}

extern "C" __global__ void scale(float* x, float factor) {
  x[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}
