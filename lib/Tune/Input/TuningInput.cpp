//===- TuningInput.cpp - Finds the kernels to tune ------------------------===//

#include "coexec/Tune/Input/TuningInput.h"
#include "coexec/Support/Files.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"
#include <map>

using namespace llvm;

namespace coexec::tune {
namespace {

/// Both limits are far above real use, and make a wrong path fail quickly.
constexpr size_t MaxFiles = 100000;
constexpr uint64_t MaxIrMebibytes = 512;

/// Maps each path to whether the user named it, rather than its directory.
using SourceFiles = std::map<std::string, bool>;

bool isSource(StringRef Path) {
  return is_contained({".hip", ".ll", ".bc"}, sys::path::extension(Path));
}

std::string removeDots(StringRef Path) {
  SmallString<256> Short(Path);
  sys::path::remove_dots(Short);
  return std::string(Short);
}

Error collect(StringRef Path, SourceFiles &Found) {
  if (!sys::fs::is_directory(Path)) {
    if (const auto Missing = sys::fs::access(Path, sys::fs::AccessMode::Exist))
      return createFileError(Path, Missing);
    if (!isSource(Path))
      return createStringError("'" + Path + "' is not .hip, .ll or .bc");
    Found[removeDots(Path)] = true;
    return Error::success();
  }
  std::error_code Failure;
  bool Any = false;
  for (sys::fs::recursive_directory_iterator
           At(Path, Failure, /*follow_symlinks=*/false),
       End;
       At != End && !Failure && Found.size() <= MaxFiles;
       At.increment(Failure)) {
    if (sys::path::filename(At->path()).starts_with(".")) {
      At.no_push();
    } else if (isSource(At->path()) && sys::fs::is_regular_file(At->path())) {
      Found.try_emplace(removeDots(At->path()), false);
      Any = true;
    }
  }
  if (Failure)
    return createFileError(Path, Failure);
  if (Found.size() > MaxFiles)
    return createStringError("the limit is " + Twine(MaxFiles) + " files");
  if (!Any)
    return createStringError("'" + Path + "' holds no .hip, .ll or .bc file");
  return Error::success();
}

/// Empty if it names none, or if only a newer LLVM can read the bitcode.
Expected<std::string> gpuNamedBy(StringRef Path) {
  Expected<std::string> Bytes = readFile(Path, MaxIrMebibytes);
  if (!Bytes)
    return Bytes.takeError();
  if (Path.ends_with(".ll")) {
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

/// Adds one input for each spec of the launch file beside the source, or else
/// \p Input as it is.
Error addInputs(TuningInput Input, std::vector<TuningInput> &All) {
  for (const StringRef Extension : {"yaml", "yml"}) {
    SmallString<256> LaunchPath(Input.Path);
    sys::path::replace_extension(LaunchPath, Extension);
    if (!sys::fs::exists(LaunchPath))
      continue;
    Expected<std::vector<LaunchSpec>> Specs =
        readLaunchFile(LaunchPath, Input.Gpu);
    if (!Specs)
      return Specs.takeError();
    for (const LaunchSpec &Spec : *Specs) {
      Input.Spec = Spec;
      Input.DynamicLds = UINT64_MAX;
      for (const ProblemSize &S : Spec.Sizes)
        Input.DynamicLds = std::min(Input.DynamicLds, S.Launch.DynamicLds);
      All.push_back(Input);
    }
    return Error::success();
  }
  All.push_back(std::move(Input));
  return Error::success();
}

} // namespace

bool TuningInput::isIr() const { return !StringRef(Path).ends_with(".hip"); }

Expected<std::vector<TuningInput>> findInputs(const InputRequest &Request) {
  SourceFiles Found;
  for (const std::string &Path : Request.Paths)
    if (Error E = collect(Path, Found))
      return std::move(E);
  std::vector<TuningInput> All;
  for (const auto &[Path, WasNamed] : Found) {
    TuningInput Input{Path, "", std::nullopt, Request.DynamicLds};
    if (Input.isIr())
      if (Error E = gpuNamedBy(Path).moveInto(Input.Gpu))
        return std::move(E);
    if (Input.Gpu.empty())
      Input.Gpu = Request.Gpu.empty() ? Request.InstalledGpu : Request.Gpu;
    if (Input.Gpu.empty())
      return createStringError("'" + Path + "' names no GPU, and none is " +
                               "present; give --arch, such as gfx950");
    if (!Request.Gpu.empty() && Input.Gpu != Request.Gpu) {
      if (!WasNamed)
        continue;
      return createStringError("'" + Path + "' is IR for " + Input.Gpu +
                               ", not " + Request.Gpu);
    }
    if (Error E = addInputs(std::move(Input), All))
      return std::move(E);
  }
  if (All.empty())
    return createStringError("all the IR there is for other GPUs than " +
                             Request.Gpu);
  return All;
}

} // namespace coexec::tune
