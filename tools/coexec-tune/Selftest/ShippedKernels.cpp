//===- ShippedKernels.cpp - Checks and times hip-kernels ------------------===//

#include "ShippedKernels.h"
#include "../Options.h"
#include "Build.h"
#include "coexec/Judge/Verdict.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Object/CodeObject.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Tune/Compile/Candidates.h"
#include "coexec/Tune/Compile/Signature.h"
#include "coexec/Tune/Input/LaunchFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr uint64_t MaxBitcodeMebibytes = 64;

/// NAME.yaml is in this folder, and NAME.bc in the one inside it for each GPU.
std::string shippedFolder() {
  return pathFrom(programPath(), "../share/coexec/selftest");
}

std::set<std::string> listBitcode(const Gpu &G) {
  std::set<std::string> Paths;
  std::error_code Failure;
  for (sys::fs::directory_iterator
           Entry(shippedFolder() + "/" + G.Name, Failure),
       End;
       !Failure && Entry != End; Entry.increment(Failure))
    if (extensionOf(Entry->path()) == ".bc")
      Paths.insert(Entry->path());
  return Paths;
}

struct NamedModel {
  StringRef Name;
  Gpu Model;
};

std::vector<NamedModel> modelsToTry(const Gpu &G,
                                    const std::optional<Gpu> &Fitted) {
  std::vector<NamedModel> Models = {{"built-in", G}};
  if (Fitted && formatModelFile(*Fitted) != formatModelFile(G))
    Models.push_back({"fitted", *Fitted});
  // A margin keeps stock's code because no GPU has confirmed the model's gains,
  // and here one can.
  if (G.GainMargin != 0) {
    Models.push_back({"no margin", G});
    Models.back().Model.GainMargin = 0;
  }
  return Models;
}

class ShippedKernel {
public:
  ShippedKernel(StringRef Path, const Gpu &G, const TimingMethod &Method,
                WorkerClient &Worker, std::vector<KernelResult> &Results)
      : Path(Path), Name(sys::path::stem(Path)), G(G), Method(Method),
        Worker(Worker), Results(Results) {}

  void run(ArrayRef<NamedModel> Models) {
    if (Error E = prepare())
      return addCompileError(std::move(E), "");
    for (const NamedModel &Model : Models)
      if (Error E = tryBuild(Model))
        addCompileError(std::move(E), Model.Name);
  }

private:
  void addCompileError(Error E, StringRef Model) {
    KernelResult &Result = Results.emplace_back(KernelResult{Name, "", Model});
    Result.Failure = nameOf(JobStatus::CompileError);
    warn(Name + ": " + Result.Failure + ": " + toString(std::move(E)));
  }

  Error prepare() {
    std::vector<LaunchSpec> Specs;
    KernelMetadata Signature;
    if (Error E = readFile(Path, MaxBitcodeMebibytes).moveInto(Bitcode))
      return E;
    if (Error E = readLaunchFile(shippedFolder() + "/" + Name + ".yaml", G.Name)
                      .moveInto(Specs))
      return E;
    if (Error E = buildVerified(Bitcode, G).moveInto(Theirs))
      return E;
    if (Error E = findSignature(Theirs.Image, Specs.front().Kernel)
                      .moveInto(Signature))
      return E;
    Sizes = Specs.front().Sizes;
    for (ProblemSize &Size : Sizes)
      if (Error E = bindArguments(Signature, Size.Launch).moveInto(Size.Launch))
        return E;
    return Error::success();
  }

  /// Both builds are read again, since decoding applies some of the constants.
  std::optional<double> modelledGain(const Build &Ours, const Gpu &Model) {
    KernelFile Both;
    cantFail(readCodeObject(Ours.Image, Model, Both));
    cantFail(readCodeObject(Theirs.Image, Model, Both));
    return compare(Contestant(Both.Kernels.front(), {}),
                   Contestant(Both.Kernels.back(), {}), Criterion::SafetyOnly)
        .Gain;
  }

  Error tryBuild(const NamedModel &Named) {
    const auto &[ModelName, Model] = Named;
    TemporaryFile ModelFile;
    if (Error E = ModelFile.create("json", formatModelFile(Model)))
      return E;
    Expected<Build> Ours = buildVerified(
        Bitcode, G,
        {"-amdgpu-sched-strategy=coexec", "-coexec-model=" + ModelFile.path()});
    if (!Ours)
      return Ours.takeError();
    if (!Tried.insert(Ours->Image).second)
      return Error::success();
    KernelResult Result{Name, "", ModelName, Ours->Image == Theirs.Image};
    Job J;
    J.Gpu = G.Name;
    J.Timing = Method;
    J.Baseline = {Stock, Theirs.Image};
    if (!Result.IsSameCode) {
      J.Candidate = {PlainCoExec, Ours->Image};
      Result.ModelledGain = modelledGain(*Ours, Model);
    }
    for (const ProblemSize &Size : Sizes) {
      J.Launch = Size.Launch;
      Result.Size = Size.Label;
      time(J, Results.emplace_back(Result));
    }
    return Error::success();
  }

  void time(const Job &J, KernelResult &Result) {
    const JobReply Reply = Worker.run(J);
    if (Reply.Status == JobStatus::Ok) {
      Result.Microseconds = medianOf(Reply.Baseline);
      Result.Timing = compareTimings(Reply);
      return;
    }
    Result.Failure = nameOf(Reply.Status);
    warn(Name + " at " + Result.Size + ": " + Result.Failure + ": " +
         Reply.Detail);
    // Only these two details hold nothing that HIP or the system has said.
    if (Reply.Status == JobStatus::WrongOutput ||
        Reply.Status == JobStatus::GuardZone)
      Result.Failure += ": " + Reply.Detail;
  }

  std::string Path;
  std::string Name;
  const Gpu &G;
  const TimingMethod &Method;
  WorkerClient &Worker;
  std::vector<KernelResult> &Results;
  std::string Bitcode;
  Build Theirs;
  std::vector<ProblemSize> Sizes;
  std::set<std::string> Tried; ///< Our code objects.
};

} // namespace

std::vector<KernelResult> runShippedKernels(const Gpu &G,
                                            const std::optional<Gpu> &Fitted,
                                            const TimingMethod &Method,
                                            WorkerClient &Worker) {
  const std::vector<NamedModel> Models = modelsToTry(G, Fitted);
  std::vector<KernelResult> Results;
  for (const std::string &Path : listBitcode(G)) {
    errs() << "Checking and timing " << sys::path::stem(Path) << "\n";
    ShippedKernel(Path, G, Method, Worker, Results).run(Models);
  }
  return Results;
}

} // namespace coexec::tune
