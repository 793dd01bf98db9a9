//===- Report.h - Whose code won, and why -----------------------*- C++ -*-===//
//
// coexec-llc writes this as JSON for its callers, which are of the same build.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_COMPILE_REPORT_H
#define COEXEC_COMPILE_REPORT_H

#include "coexec/Judge/Violations.h"
#include "coexec/Support/Serialize.h"

namespace coexec {

/// Such as "kept the compiler's code: it has no matrix instructions".
inline std::string describeChoice(bool TakesOurs, const std::string &Reason) {
  return (TakesOurs ? "took CoExec's code: " : "kept the compiler's code: ") +
         Reason;
}

/// The judge's Figures for one build of a kernel. The tuner stores them.
struct ModelFigures {
  /// These two are summed over one iteration of each loop that has matrix work.
  double Cycles = 0;
  double MatrixCycles = 0;
  /// The same from entry to exit.
  std::optional<double> KernelCycles;
  std::optional<double> KernelMatrixCycles;
  uint64_t Registers = 0;
  uint64_t ScratchBytes = 0;
  uint64_t Waves = 0;
  /// How many workgroups those waves belong to.
  std::optional<uint64_t> Workgroups;
  uint64_t Hazards = 0;       ///< Violations that lack wait states.
  bool HasMatrixWork = false; ///< In a loop or not.

  /// Of the matrix loops, or of the whole kernel if it has none.
  double efficiency() const {
    if (Cycles > 0)
      return MatrixCycles / Cycles;
    return KernelCycles > 0 ? KernelMatrixCycles.value_or(0) / *KernelCycles
                            : 0;
  }

  void fields(auto &&Field) {
    Field("cycles", Cycles);
    Field("matrix_cycles", MatrixCycles);
    Field("kernel_cycles", KernelCycles);
    Field("kernel_matrix_cycles", KernelMatrixCycles);
    Field("registers", Registers);
    Field("scratch_bytes", ScratchBytes);
    Field("waves", Waves);
    Field("workgroups", Workgroups);
    Field("hazards", Hazards);
    Field("has_matrix_work", HasMatrixWork);
  }
};

/// The judge's Verdict on a kernel, with that on its callees' safety. The tuner
/// stores it, so a new field must be optional.
struct KernelVerdict {
  std::string Objection = {}; ///< Why ours may not ship; empty if it may.
  bool IsUnsafe = false;      ///< No speed can outweigh the objection.
  std::string Cost = {};      ///< How ours is worse, if it is.
  std::string Mended = {};    ///< A violation that only theirs has.
  std::optional<double> Gain = {};

  void fields(auto &&Field) {
    Field("objection", Objection);
    Field("unsafe", IsUnsafe);
    Field("cost", Cost);
    Field("mended", Mended);
    Field("gain", Gain);
  }
};

/// The optional fields are absent if the judge cannot read the code.
struct KernelOutcome {
  std::string Name;
  KernelVerdict Judged = {};
  std::optional<ModelFigures> Theirs = {};
  std::optional<ModelFigures> Ours = {}; ///< For as much matrix work as theirs.
  /// For one iteration of our loops, which may be unrolled further.
  std::optional<ModelFigures> OursUnscaled = {};
  /// In our code for the kernel and its callees.
  std::optional<std::vector<VerifierViolation>> Violations = {};
  /// Only compile() sets these two. The reason is one sentence, whichever code
  /// wins.
  bool TakesOurs = false;
  std::string Reason = {};

  std::string describe() const { return describeChoice(TakesOurs, Reason); }

  void fields(auto &&Field) {
    Field("name", Name);
    Field("verdict", Judged);
    Field("theirs", Theirs);
    Field("ours", Ours);
    Field("ours_unscaled", OursUnscaled);
    Field("violations", Violations);
    Field("takes_ours", TakesOurs);
    Field("reason", Reason);
  }
};

struct CompileReport {
  bool IsWorthCompiling = false;
  bool TakesOurs = false;
  bool Mends = false;         ///< Ours is taken since the rival may be wrong.
  std::string Reason = {};    ///< One sentence, whichever code wins.
  std::string Violation = {}; ///< One that the winner has.
  std::vector<KernelOutcome> Kernels = {}; ///< Those that ours competed for.

  std::string describe() const { return describeChoice(TakesOurs, Reason); }

  void fields(auto &&Field) {
    Field("worth_compiling", IsWorthCompiling);
    Field("takes_ours", TakesOurs);
    Field("mends", Mends);
    Field("reason", Reason);
    Field("violation", Violation);
    Field("kernels", Kernels);
  }
};

} // namespace coexec

#endif // COEXEC_COMPILE_REPORT_H
