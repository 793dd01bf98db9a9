//===- FrontEnd.h - Compiles a source to bitcode, once ----------*- C++ -*-===//
//
// The front end and the optimiser can take minutes, and give the same IR for
// every candidate. So a compile is split in two:
//
//   clang -x hip FLAGS -emit-llvm kernel.cu -o kernel.bc    once
//   clang -x ir BACK-END-FLAGS CANDIDATE kernel.bc          for each one
//
// The second command skips the optimiser, and takes its flags from the job that
// the driver prints for an ordinary compile. An input that is IR needs only the
// second.
//
// Clang ignores -ffp-contract=fast when it compiles IR. Where that changes the
// code, each candidate is compiled from the source.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_COMPILE_FRONTEND_H
#define COEXEC_TUNE_COMPILE_FRONTEND_H

#include "coexec/Support/System/Files.h"
#include "coexec/Tune/Compile/Candidates.h"
#include "coexec/Tune/Compile/Compiler.h"
#include "coexec/Tune/Compile/KernelCode.h"
#include "coexec/Tune/Compile/Probe.h"
#include "coexec/Tune/Input/TuningInput.h"
#include "coexec/Tune/Worker/Job.h"
#include <mutex>

namespace coexec::tune {

struct CompileResult {
  JobStatus Status = JobStatus::Ok;
  std::string Detail = {};
  std::string Image = {}; ///< The code object.
  PluginRemarks Said = {};

  bool isOk() const { return Status == JobStatus::Ok; }
};

/// The result has the code object that \p Args make.
CompileResult compileToImage(const CommandLine &Args, Seconds Timeout);

/// What the user gives for every source.
struct CompileOptions {
  CommandLine Flags;
  std::string ModelFile; ///< An absolute path, or empty.
  std::string ModelDigest;
  AttributeMap Launch; ///< Settings that each entry states.
  Seconds Timeout{600};
};

/// What all of an input's candidates share, as do inputs that differ only in
/// their kernel. Threads may share one.
class FrontEnd {
public:
  FrontEnd(const Compiler &Clang, const TuningInput &Input,
           const CompileOptions &Options);

  /// Only preprocesses, which is enough to look results up. Call it before any
  /// other method; a second call repeats the answer.
  llvm::Error prepare();

  /// Of the flags, the settings, the preprocessed source and every file that
  /// they name. It leaves out the source's path, so that stored results survive
  /// a move.
  const std::string &digest() const { return Digest; }
  bool mayHaveWantedKernel() const { return MayHaveWantedKernel; }
  bool usesRocm() const { return UsesRocm; }

  /// Sets \p BackEnd to the command that makes a code object. The first call
  /// writes the bitcode.
  CompileResult run(CommandLine &BackEnd);

  /// The user's own build, which the first call compiles.
  const CompileResult &stock();

  const std::string &gpu() const { return Input.Gpu; }
  /// What the project gives the scheduler, unless a candidate says otherwise.
  AttributeMap settings() const {
    return Input.Project ? Input.Project->Settings : AttributeMap();
  }
  /// The attributes of \p Candidate's entry in a tuned file.
  AttributeMap entryFor(llvm::StringRef Candidate, const KernelLaunch &Launch,
                        llvm::StringRef Trips = "") const;

  /// Call it only after run has succeeded.
  const std::string &irPath() const { return BackEndArgs.back(); }
  /// Likewise. Empty if only a newer LLVM can read the bitcode.
  const KernelCodes &kernels();
  /// Likewise. The same, with the digests that the source has in the other
  /// kinds of build that it may be part of. Each kind costs a compile.
  const KernelCodes &kernelsInAnyBuild();

private:
  llvm::Expected<std::string> preprocess() const;
  llvm::Expected<std::string> settleHeaders();
  llvm::Error prepareIr(std::string &Key);
  llvm::Error prepareSource(std::string &Key);
  void takeBackEndFlags(const CommandLine &Job);
  CompileResult writeBitcode();
  CompileResult buildStockFromSource();
  CompileResult checkUnedited() const;
  CommandLine bitcodeCommand(bool IsLinked) const;
  std::vector<CommandLine> otherBuilds() const;

  Compiler Clang;
  TuningInput Input;
  CompileOptions Options;
  CommandLine Args; ///< An ordinary compile to a code object.
  CommandLine KeyFlags;
  CommandLine BackEndArgs;
  std::string Digest;
  std::string TextDigest;  ///< Of the IR, or of the preprocessed source.
  std::string OwnStrategy; ///< The one that the user's flags choose, if any.
  bool MayHaveWantedKernel = true;
  bool UsesRocm = true;
  bool OptimisesInLinker = false;
  bool Optimises = true;
  bool FusesInBackEnd = false;

  std::recursive_mutex Lock;
  std::optional<std::string> Preparation; ///< Its error, once it has run.
  std::optional<CompileResult> Translation;
  std::optional<CompileResult> StockBuild;
  bool CompilesFromSource = false;
  TemporaryFile Bitcode;
  std::optional<KernelCodes> Kernels;
  std::optional<KernelCodes> KernelsInAnyBuild;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_FRONTEND_H
