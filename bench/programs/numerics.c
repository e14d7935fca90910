// Linear algebra, Fourier transforms and statistics from the GNU Scientific Library.
// Arguments: rounds, and perhaps the order of the matrices.

#include <gsl/gsl_cblas.h>
#include <gsl/gsl_fft_complex.h>
#include <gsl/gsl_fft_real_float.h>
#include <gsl/gsl_statistics_float.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { kLargest = 128, kCells = 2 * kLargest * kLargest };

static double a[kCells], b[kCells], c[kCells];
static float x[kCells], y[kCells], z[kCells];

static void fill(uint32_t seed) {
  for (int i = 0; i < kCells; ++i) {
    seed = seed * 1664525 + 1013904223;
    x[i] = a[i] = (seed >> 20) / 65536.0;
    y[i] = b[i] = (seed >> 8 & 255) / 256.0 - 0.5;
    z[i] = c[i] = 0;
  }
}

static void multiply(int n) {
  const double scale[] = {0.5, 0.25};
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 2, a, n, b, n, 0.5, c, n);
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, n, n, n, 1, a, n, b, n, 0.5, c, n);
  cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n / 2, scale, a, n, b, n, scale, c,
              n);
  cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, n, n, 1, a, n, c, n);
  cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, n, n, n, 2, x, n, y, n, 0.5F, z, n);
  for (int row = 0; row < n; ++row) {
    cblas_sger(CblasRowMajor, n, n, 0.125F, x + row * n, 1, y, 1, z, n);
    cblas_dgemv(CblasRowMajor, CblasTrans, n, n, 0.125, a, n, b + row * n, 1, 1, c + row * n, 1);
    cblas_srot(n * n, x, 1, y, 1, 0.6F, 0.8F);
    cblas_daxpy(n * n, 0.001, b, 1, c, 1);
  }
}

static void transform(int length) {
  gsl_fft_complex_wavetable* table = gsl_fft_complex_wavetable_alloc(length);
  gsl_fft_complex_workspace* space = gsl_fft_complex_workspace_alloc(length);
  for (int turn = 0; turn < 10; ++turn) {
    gsl_fft_complex_forward(c, 1, length, table, space);
    gsl_fft_complex_inverse(c, 1, length, table, space);
  }
  gsl_fft_real_float_radix2_transform(z, 1, kCells / 4);
  gsl_fft_complex_wavetable_free(table);
  gsl_fft_complex_workspace_free(space);
}

int main(int count, char** arguments) {
  const int order = count > 2 ? atoi(arguments[2]) : 120;
  if (order < 2 || order > kLargest) return 2;
  for (int round = count > 1 ? atoi(arguments[1]) : 1; round > 0; --round) {
    fill(round);
    multiply(order);
    transform(order * 42);
    printf("%.9g %.9g %.6g %.6g\n", cblas_dnrm2(kCells, c, 1), cblas_ddot(kCells, c, 1, b, 1),
           gsl_stats_float_sd(z, 1, kCells), cblas_sasum(kCells, x, 1));
  }
  return 0;
}
