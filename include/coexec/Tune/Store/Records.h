//===- Records.h - The results and runs that are stored ---------*- C++ -*-===//
//
// Records never change, and a record's ID is the digest of its JSON. Merging
// two stores is therefore a set union: order and repetition do not matter. It
// also means that a new field must be optional, or old records would get new
// IDs.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_STORE_RECORDS_H
#define COEXEC_TUNE_STORE_RECORDS_H

#include "coexec/Compile/Report.h"
#include "coexec/Tune/Compile/Candidates.h"
#include "coexec/Tune/Compile/Fingerprint.h"
#include "coexec/Tune/Worker/Job.h"

namespace coexec::tune {

/// The present time in UTC, such as "2026-01-31T23:59:59.000123Z". The width is
/// fixed, so that the records' dates sort as strings.
std::string currentDate();

/// Where a figure comes from. Later values take precedence.
enum class Basis { Modelled, Measured };
constexpr auto enumNames(Basis) { return std::array{"modelled", "measured"}; }

/// What the verifier has found in a compiled kernel.
struct CodeChecks {
  /// In the kernel and its callees. Absent if the verifier cannot read them.
  std::optional<std::vector<VerifierViolation>> Violations;
  /// Only migrate() reads these two, which a verdict has replaced.
  std::optional<std::string> InterfaceFault = {};
  std::optional<std::string> LaunchLoss = {};

  void fields(auto &&Field) {
    Field("violations", Violations);
    Field("interface_fault", InterfaceFault);
    Field("launch_loss", LaunchLoss);
  }
};

/// One candidate for one kernel: its compile, or its timing at one size.
struct Result {
  /// The digest of everything that determines the result, apart from the tools.
  std::string Key;
  std::string ToolsDigest;
  std::string Date;
  std::string Source;
  std::string Kernel; ///< Empty if the source did not compile.
  std::string Gpu;
  std::string Candidate;
  AttributeMap Attributes;
  std::string Code; ///< The code object's digest.
  Basis JudgedBy = Basis::Modelled;
  std::optional<ModelFigures> Model; ///< Absent for a GPU without a model.
  /// Of a compile that succeeded, as is the judge's verdict against stock.
  std::optional<CodeChecks> Checks;
  std::optional<KernelVerdict> Judged;
  /// Of stock's compile: what a tuned file's entry is bound to.
  std::optional<std::vector<std::string>> IrDigests;
  /// Set only where it matters, for a candidate that ignores sched_barrier.
  std::optional<bool> IsAskedForByName;
  /// These two are set only where they are true, of the kernel or a callee.
  std::optional<bool> IsProven;
  std::optional<bool> HasDroppedPlan; ///< A faster one was not proven.
  /// These three are set only under a recording. The first is of a compile.
  std::optional<Fingerprint> Print;
  /// How often the program launched the kernel, for stock's compile, or this
  /// size, for a timing.
  std::optional<uint64_t> Launches;
  /// Of stock's compile: the work-items of an average launch.
  std::optional<double> MeanItems;
  /// These three are empty unless the result is measured.
  std::string Size;
  std::string Device;
  std::string Method;
  JobReply Reply;

  bool isOk() const { return Reply.Status == JobStatus::Ok; }
  bool isVerified() const { return Checks && Checks->Violations; }
  llvm::ArrayRef<VerifierViolation> violations() const {
    if (Checks && Checks->Violations)
      return *Checks->Violations;
    return {};
  }

  void fields(auto &&Field) {
    Field("problem", Key);
    Field("tools", ToolsDigest);
    Field("date", Date);
    Field("source", Source);
    Field("kernel", Kernel);
    Field("gpu", Gpu);
    Field("candidate", Candidate);
    Field("attributes", Attributes);
    Field("code", Code);
    Field("basis", JudgedBy);
    Field("model", Model);
    Field("checks", Checks);
    Field("verdict", Judged);
    Field("ir", IrDigests);
    Field("asked_for_by_name", IsAskedForByName);
    Field("proven", IsProven);
    Field("dropped_plan", HasDroppedPlan);
    Field("fingerprint", Print);
    Field("launches", Launches);
    Field("mean_items", MeanItems);
    Field("size", Size);
    Field("device", Device);
    Field("method", Method);
    Field("reply", Reply);
  }
};

std::string idOf(const Result &R);

/// One invocation of `coexec-tune run`.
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
  std::vector<std::string> Results; ///< Their IDs.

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

#endif // COEXEC_TUNE_STORE_RECORDS_H
