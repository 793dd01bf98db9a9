//===- Subject.cpp - What there is to tune --------------------------------===//

#include "coexec/Tune/Subject.h"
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

constexpr size_t MaxFiles = 100000;
constexpr uint64_t MaxIrMebibytes = 512;

/// Whether each file was named itself.
using Sources = std::map<std::string, bool>;

bool isSource(StringRef Path) {
  return is_contained({".hip", ".ll", ".bc"}, sys::path::extension(Path));
}

std::string tidy(StringRef Path) {
  SmallString<256> Short(Path);
  sys::path::remove_dots(Short);
  return std::string(Short);
}

Error collect(StringRef Path, Sources &Found) {
  if (!sys::fs::is_directory(Path)) {
    if (const auto Missing = sys::fs::access(Path, sys::fs::AccessMode::Exist))
      return createFileError(Path, Missing);
    if (!isSource(Path))
      return createStringError("'" + Path + "' is not .hip, .ll or .bc");
    Found[tidy(Path)] = true;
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
      Found.try_emplace(tidy(At->path()), false);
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
    constexpr StringRef Lead = R"("target-cpu"=")";
    return StringRef(*Bytes).split(Lead).second.split('"').first.str();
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

Error addSubjects(Subject Whole, std::vector<Subject> &All) {
  for (const StringRef Extension : {"yaml", "yml"}) {
    SmallString<256> Beside(Whole.Path);
    sys::path::replace_extension(Beside, Extension);
    if (!sys::fs::exists(Beside))
      continue;
    Expected<std::vector<LaunchPlan>> Plans = readLaunchFile(Beside, Whole.Gpu);
    if (!Plans)
      return Plans.takeError();
    for (const LaunchPlan &Plan : *Plans) {
      Whole.Plan = Plan;
      Whole.DynamicLds = UINT64_MAX;
      for (const Size &S : Plan.Sizes)
        Whole.DynamicLds = std::min(Whole.DynamicLds, S.Launch.DynamicLds);
      All.push_back(Whole);
    }
    return Error::success();
  }
  All.push_back(std::move(Whole));
  return Error::success();
}

} // namespace

bool Subject::isIr() const { return !StringRef(Path).ends_with(".hip"); }

Expected<std::vector<Subject>> findSubjects(const SuiteRequest &Asked) {
  Sources Found;
  for (const std::string &Path : Asked.Paths)
    if (Error E = collect(Path, Found))
      return std::move(E);
  std::vector<Subject> All;
  for (const auto &[Path, WasNamed] : Found) {
    Subject Whole{Path, "", std::nullopt, Asked.DynamicLds};
    if (Whole.isIr())
      if (Error E = gpuNamedBy(Path).moveInto(Whole.Gpu))
        return std::move(E);
    if (Whole.Gpu.empty())
      Whole.Gpu = Asked.Gpu.empty() ? Asked.Present : Asked.Gpu;
    if (Whole.Gpu.empty())
      return createStringError("'" + Path + "' names no GPU, and none is " +
                               "present; give --arch, such as gfx950");
    if (!Asked.Gpu.empty() && Whole.Gpu != Asked.Gpu) {
      if (!WasNamed)
        continue;
      return createStringError("'" + Path + "' is IR for " + Whole.Gpu +
                               ", not " + Asked.Gpu);
    }
    if (Error E = addSubjects(std::move(Whole), All))
      return std::move(E);
  }
  if (All.empty())
    return createStringError("all the IR there is for other GPUs than " +
                             Asked.Gpu);
  return All;
}

} // namespace coexec::tune
