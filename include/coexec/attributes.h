//===- attributes.h - Per-kernel choices for HIP sources --------*- C++ -*-===//
//
/// \file
/// Marks go before a kernel, and win over flags and tuned files:
/// \code
///   COEXEC_ON COEXEC_SETTING("effort=max") __global__ void gemm(...);
///   COEXEC_OFF __global__ void handTuned(...);
/// \endcode
/// They do nothing where the plugin is not loaded, or for another vendor's GPU.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ATTRIBUTES_H
#define COEXEC_ATTRIBUTES_H

#ifdef __AMDGCN__
#define COEXEC_ANNOTATE(Text) __attribute__((annotate(Text)))
#else
#define COEXEC_ANNOTATE(Text)
#endif

/// Schedules this kernel with CoExec.
#define COEXEC_ON COEXEC_ANNOTATE("amdgpu-sched-strategy=coexec")

/// Leaves this kernel to LLVM's default strategy.
#define COEXEC_OFF COEXEC_ANNOTATE("amdgpu-sched-strategy=default")

/// Takes a string literal such as "waves=2". It does not imply COEXEC_ON.
#define COEXEC_SETTING(NameAndValue) COEXEC_ANNOTATE("coexec-" NameAndValue)

#endif // COEXEC_ATTRIBUTES_H
