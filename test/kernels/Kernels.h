//===- Kernels.h - The kernels' entry points --------------------*- C++ -*-===//
//
/// \file
/// The kernels see these declarations too, so a changed signature cannot link.
/// The weak ones are missing from some GPUs' programs, which skip their tests.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TEST_KERNELS_KERNELS_H
#define COEXEC_TEST_KERNELS_KERNELS_H

extern "C" {
[[gnu::weak]] void attentionForward(const _Float16 *Queries,
                                    const _Float16 *Keys,
                                    const _Float16 *Values, _Float16 *Outputs,
                                    unsigned SeqLength, float Scale);
void gatedMlp(const _Float16 *X, const _Float16 *GateWeights,
              const _Float16 *UpWeights, _Float16 *H, unsigned N, unsigned K);
void gemm(const _Float16 *A, const _Float16 *B, _Float16 *C, unsigned N,
          unsigned K);
[[gnu::weak]] void gemmFp8Blockscale(const unsigned char *A,
                                     const unsigned char *B,
                                     const float *ScalesOfA,
                                     const float *ScalesOfB, _Float16 *C,
                                     unsigned N, unsigned K);
void rmsNorm(const _Float16 *X, const _Float16 *Weights, _Float16 *Y,
             unsigned Width, float Epsilon);
}

#endif // COEXEC_TEST_KERNELS_KERNELS_H
