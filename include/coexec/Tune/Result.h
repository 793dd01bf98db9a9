//===- Result.h - What the store holds --------------------------*- C++ -*-===//
//
// Records never change, and are named by their digests. Merging two stores is
// therefore a union, which no order or repetition can upset.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_RESULT_H
#define COEXEC_TUNE_RESULT_H

#include "coexec/Tune/Candidates.h"
#include "coexec/Tune/Job.h"

namespace coexec::tune {

enum class Basis { Modelled, Measured };
constexpr auto enumNames(Basis) { return std::array{"modelled", "measured"}; }

/// Cycles are modelled, for one iteration of each matrix loop.
struct Figures {
  double Cycles = 0;
  double MatrixCycles = 0;
  uint64_t Registers = 0;
  uint64_t ScratchBytes = 0;
  uint64_t Waves = 0;
  uint64_t Hazards = 0;
  bool HasMatrixWork = false; ///< In a loop or not.

  double efficiency() const { return Cycles > 0 ? MatrixCycles / Cycles : 0; }

  void fields(auto &&Field) {
    Field("cycles", Cycles);
    Field("matrix_cycles", MatrixCycles);
    Field("registers", Registers);
    Field("scratch_bytes", ScratchBytes);
    Field("waves", Waves);
    Field("hazards", Hazards);
    Field("has_matrix_work", HasMatrixWork);
  }
};

/// One candidate for one kernel: its compile, or its timing at one size.
struct Result {
  /// Digests of the question, and of the tools that answered it.
  std::string Problem;
  std::string Tools;
  std::string Date;
  std::string Source;
  std::string Kernel; ///< Empty if the source did not compile.
  std::string Gpu;
  std::string Candidate;
  Attributes Selection;
  std::string Code; ///< The code object's digest.
  Basis Kind = Basis::Modelled;
  std::optional<Figures> Model; ///< Absent for a GPU without a model.
  std::string Size;
  std::string Device;
  std::string Method;
  Reply Answer;

  bool isOk() const { return Answer.End == Outcome::Ok; }

  void fields(auto &&Field) {
    Field("problem", Problem);
    Field("tools", Tools);
    Field("date", Date);
    Field("source", Source);
    Field("kernel", Kernel);
    Field("gpu", Gpu);
    Field("candidate", Candidate);
    Field("attributes", Selection);
    Field("code", Code);
    Field("basis", Kind);
    Field("model", Model);
    Field("size", Size);
    Field("device", Device);
    Field("method", Method);
    Field("reply", Answer);
  }
};

/// One use of `coexec-tune run`. Those with one label count as one run.
struct Run {
  std::string Name;
  std::string ToolchainName;
  std::string Date;
  std::string Compiler;
  std::string Plugin;
  std::string Tuner;
  std::string Runtime;
  std::string Commit;
  std::string Machine;
  std::vector<std::string> Results; ///< Their digests.

  std::string label() const { return Name + "/" + ToolchainName; }

  void fields(auto &&Field) {
    Field("name", Name);
    Field("toolchain", ToolchainName);
    Field("date", Date);
    Field("compiler", Compiler);
    Field("plugin", Plugin);
    Field("tuner", Tuner);
    Field("runtime", Runtime);
    Field("commit", Commit);
    Field("machine", Machine);
    Field("results", Results);
  }
};

struct Records {
  std::vector<Result> Results;
  std::vector<Run> Runs;

  void fields(auto &&Field) {
    Field("results", Results);
    Field("runs", Runs);
  }
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_RESULT_H
