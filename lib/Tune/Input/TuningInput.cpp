//===- TuningInput.cpp - Finds the kernels to tune ------------------------===//

#include "coexec/Tune/Input/TuningInput.h"
#include "coexec/Model/Gpu.h"
#include "coexec/Model/Targets.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/TargetId.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"
#include <map>

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr uint64_t MaxIrMebibytes = 512;
constexpr const char *LdsSetting = "coexec-dynamic-lds";

/// Empty if it names none, or if only a newer LLVM can read the bitcode.
Expected<std::string> gpuNamedBy(StringRef Path) {
  Expected<std::string> Bytes = readFile(Path, MaxIrMebibytes);
  if (!Bytes)
    return Bytes.takeError();
  if (extensionOf(Path) == ".ll") {
    constexpr StringRef Prefix = R"("target-cpu"=")";
    return StringRef(*Bytes).split(Prefix).second.split('"').first.str();
  }
  LLVMContext Context;
  SMDiagnostic Ignored;
  const std::unique_ptr<Module> M =
      getLazyIRModule(MemoryBuffer::getMemBuffer(*Bytes), Ignored, Context);
  if (M)
    for (const Function &F : *M)
      if (F.hasFnAttribute("target-cpu"))
        return F.getFnAttribute("target-cpu").getValueAsString().str();
  return "";
}

/// The project's own targets, as far as they fit the request.
std::vector<std::string> gpusOfProject(const ProjectCommand &Project,
                                       const InputRequest &Request) {
  const auto Those = [&](auto IsWanted) {
    const auto Wanted = make_filter_range(Project.Gpus, IsWanted);
    return std::vector<std::string>(Wanted.begin(), Wanted.end());
  };
  // A processor alone leaves the settings to the project.
  if (!Request.Gpu.empty())
    return Those(
        [&](StringRef Own) { return processorOf(Own) == Request.Gpu; });
  std::vector<std::string> Gpus =
      Those([&](StringRef Own) { return runsOn(Own, Request.InstalledGpu); });
  if (Gpus.empty())
    Gpus = Those([](StringRef Own) { return findGpu(Own) != nullptr; });
  return Gpus.empty() ? Project.Gpus : Gpus;
}

/// None, for IR that is to be skipped.
Expected<std::vector<std::string>> gpusOf(const SourceFile &Source,
                                          const InputRequest &Request) {
  std::string Own;
  if (Source.Project) {
    if (auto Gpus = gpusOfProject(*Source.Project, Request); !Gpus.empty())
      return Gpus;
  } else if (isIrFile(Source.Path)) {
    if (Error E = gpuNamedBy(Source.Path).moveInto(Own))
      return E;
  }
  if (!Own.empty() && !Request.Gpu.empty() && Own != processorOf(Request.Gpu)) {
    if (!Source.WasNamed)
      return std::vector<std::string>();
    return createStringError("'" + Source.Path + "' is IR for " + Own +
                             ", not " + Request.Gpu);
  }
  for (const StringRef Gpu : {StringRef(Request.Gpu), StringRef(Own),
                              processorOf(Request.InstalledGpu)})
    if (!Gpu.empty())
      return std::vector{Gpu.str()};
  return createStringError("'" + Source.Path + "' names no GPU, and none is " +
                           "present; give --arch, such as gfx950");
}

TuningInput inputFor(const SourceFile &Source, StringRef Gpu,
                     const InputRequest &Request) {
  TuningInput Input{Source.Path,    Source.Path,  Gpu.str(),
                    Source.Project, std::nullopt, Request.Kernels};
  if (const auto Target = expectedToOptional(TargetId::parse(Gpu)))
    Input.Gpu = Target->str();
  Input.Kernels.NeedsMatrixWork =
      !Source.WasNamed && Request.Kernels.Names.empty() &&
      Request.Kernels.Recorded.empty() &&
      (Source.Project || extensionOf(Source.Path) == ".cu");
  if (Request.DynamicLds)
    Input.DynamicLds = *Request.DynamicLds;
  else if (Source.Project && Source.Project->Settings.contains(LdsSetting))
    to_integer(Source.Project->Settings.at(LdsSetting), Input.DynamicLds);
  return Input;
}

/// Adds one input for each spec of the launch file beside the source, or else
/// \p Input as it is.
Error addInputs(TuningInput Input, StringRef LaunchFile,
                std::vector<TuningInput> &All) {
  if (LaunchFile.empty()) {
    All.push_back(std::move(Input));
    return Error::success();
  }
  Expected<std::vector<LaunchSpec>> Specs =
      readLaunchFile(LaunchFile, processorOf(Input.Gpu));
  if (!Specs)
    return Specs.takeError();
  Input.Kernels = {Input.Kernels.Names};
  for (LaunchSpec &Spec : *Specs) {
    Input.DynamicLds = UINT64_MAX;
    for (const ProblemSize &S : Spec.Sizes)
      Input.DynamicLds = std::min(Input.DynamicLds, S.Launch.DynamicLds);
    All.emplace_back(Input).Spec = std::move(Spec);
  }
  return Error::success();
}

} // namespace

Expected<std::vector<TuningInput>> findInputs(const InputRequest &Request) {
  Expected<std::vector<SourceFile>> Sources =
      findSources(Request.Paths, Request.Project);
  if (!Sources)
    return Sources.takeError();
  if (Sources->empty())
    return createStringError("'" + Request.Project +
                             "' compiles none of those sources as HIP");
  std::vector<TuningInput> All;
  std::map<std::pair<std::string, std::string>, unsigned> Compiles;
  for (const SourceFile &Source : *Sources) {
    Expected<std::vector<std::string>> Gpus = gpusOf(Source, Request);
    if (!Gpus)
      return Gpus.takeError();
    const std::string LaunchFile =
        Request.ReadsLaunchFiles ? launchFileOf(Source.Path) : "";
    for (const std::string &Gpu : *Gpus) {
      TuningInput Input = inputFor(Source, Gpu, Request);
      if (const unsigned Count = ++Compiles[{Input.Path, Input.Gpu}]; Count > 1)
        Input.Label += " (" + utostr(Count) + ")";
      if (Error E = addInputs(std::move(Input), LaunchFile, All))
        return E;
    }
  }
  if (All.empty())
    return createStringError("all the IR there is for other GPUs than " +
                             Request.Gpu);
  return All;
}

} // namespace coexec::tune
