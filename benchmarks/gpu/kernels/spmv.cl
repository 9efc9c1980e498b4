// y = a * x for a matrix in compressed rows, with a work-item for each row.
kernel void spmv(global const int* restrict row_starts, global const int* restrict columns,
                 global const float* restrict values, global const float* restrict x, global float* restrict y,
                 int rows) {
  const int row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0.0f;
  for (int i = row_starts[row]; i < row_starts[row + 1]; i++) sum += values[i] * x[columns[i]];
  y[row] = sum;
}
