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

/// The judge's Figures, under the names that Triton's record gives them.
struct BuildFigures {
  double LoopCycles = 0;
  double LoopMatrixCycles = 0;
  double KernelCycles = 0;
  double KernelMatrixCycles = 0;
  double LoopEfficiency = 0;
  uint64_t Registers = 0;
  uint64_t ScratchBytes = 0;
  uint64_t Waves = 0;
  uint64_t Workgroups = 0;
  uint64_t Hazards = 0;   ///< Violations that lack wait states.
  double MinimumGain = 1; ///< By which another build has to beat this one.
  bool HasMatrixWork = false;

  void fields(auto &&Field) {
    Field("cycles", LoopCycles);
    Field("matrix_cycles", LoopMatrixCycles);
    Field("kernel_cycles", KernelCycles);
    Field("kernel_matrix_cycles", KernelMatrixCycles);
    Field("matrix_efficiency", LoopEfficiency);
    Field("vector_registers", Registers);
    Field("scratch_bytes", ScratchBytes);
    Field("waves", Waves);
    Field("workgroups", Workgroups);
    Field("hazards", Hazards);
    Field("minimum_gain", MinimumGain);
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
  std::optional<BuildFigures> Theirs = {};
  std::optional<BuildFigures> Ours = {}; ///< For as much matrix work as theirs.
  /// For one iteration of our loops, which may be unrolled further.
  std::optional<BuildFigures> OursUnscaled = {};
  /// In our code for the kernel and its callees.
  std::optional<std::vector<VerifierViolation>> Violations = {};

  void fields(auto &&Field) {
    Field("name", Name);
    Field("verdict", Judged);
    Field("theirs", Theirs);
    Field("ours", Ours);
    Field("ours_unscaled", OursUnscaled);
    Field("violations", Violations);
  }
};

struct CompileReport {
  bool IsWorthCompiling = false;
  bool TakesOurs = false;
  bool Mends = false;         ///< Ours is taken since the rival may be wrong.
  std::string Reason = {};    ///< One sentence, whichever code wins.
  std::string Violation = {}; ///< One that the winner has.
  std::vector<KernelOutcome> Kernels = {}; ///< Empty unless ours was judged.

  /// Such as "kept the compiler's code: it has no matrix instructions".
  std::string describe() const;
  static llvm::Expected<CompileReport> parse(llvm::StringRef Json);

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
