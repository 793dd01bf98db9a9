//===- Measuring.h - Times the shortlists on GPUs ---------------*- C++ -*-===//
//
// Each kernel gets a queue of timings. With two sizes and a shortlist of coexec
// and max-ilp, that is
//
//   N=1024: stock, coexec, max-ilp;  N=4096: stock, coexec, max-ilp
//
// One device takes a whole queue, so that its timings are comparable. Where
// stock fails, the others at that size are skipped, as they have no reference.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_RUN_MEASURING_H
#define COEXEC_TUNE_RUN_MEASURING_H

#include "coexec/Tune/Run/Context.h"

namespace coexec::tune {

/// Appends a measured result for each size and shortlisted candidate. Call it
/// after modelAll, with \p Devices of one kind.
llvm::Error measureAll(RunContext &C, llvm::MutableArrayRef<KernelState> All,
                       llvm::ArrayRef<Device> Devices);

/// Those of the launch file, or else the recorded ones of \p Symbol.
std::vector<ProblemSize> sizesOf(const RunContext &C, const KernelState &State,
                                 const std::string &Symbol);

/// A job that times \p Candidate against stock at one size. Compiles the code
/// objects that \p State does not have yet.
llvm::Expected<Job> makeJob(const Toolchain &Tools, KernelState &State,
                            const ProblemSize &Size, llvm::StringRef Candidate,
                            const TimingMethod &Timing);

} // namespace coexec::tune

#endif // COEXEC_TUNE_RUN_MEASURING_H
