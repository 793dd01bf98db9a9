//===- Selection.cpp - The kernels that the user has singled out ----------===//

#include "coexec/Launch/Selection.h"
#include "coexec/Object/Metadata.h"
#include "coexec/Support/IrDigest.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace coexec::launch {
namespace {

constexpr StringRef Strategy = "amdgpu-sched-strategy";

bool isStock(const TextMap &Attributes) {
  return all_of(Attributes, [](const auto &Attribute) {
    return Attribute.first == Strategy && Attribute.second == "default";
  });
}

bool isForOtherLaunch(const TextMap &Attributes, const CommandLine &Settings) {
  return any_of(Attributes, [&](const auto &Attribute) {
    const auto &[Name, Value] = Attribute;
    const StringRef Stated = valueOfSetting(Settings, Name);
    return (Name == "coexec-dynamic-lds" || Name == "coexec-block-size") &&
           !Stated.empty() && Stated != Value;
  });
}

} // namespace

StringRef valueOfSetting(const CommandLine &Settings, StringRef Wanted) {
  for (const StringRef Setting : reverse(Settings))
    if (const auto [Name, Value] = Setting.ltrim('-').split('=');
        Name == Wanted)
      return Value;
  return "";
}

Expected<TunedFile> readTunedFile(const CommandLine &Settings) {
  const StringRef Path = valueOfSetting(Settings, "coexec-tuned");
  return Path.empty() ? TunedFile() : TunedFile::read(Path);
}

Error checkTunedFile(const CommandLine &Settings) {
  return readTunedFile(Settings).takeError();
}

Expected<bool> listsKernelOf(const TunedFile &File, StringRef Object,
                             StringRef Gpu) {
  if (File.Winners.empty())
    return false;
  Expected<std::vector<KernelMetadata>> Kernels = readKernelMetadata(Object);
  if (!Kernels)
    return Kernels.takeError();
  return any_of(*Kernels, [&](const KernelMetadata &K) {
    return !File.entriesFor(K.Symbol, Gpu).Winners.empty();
  });
}

Winners winnersIn(Module &M, const TargetId &Target, const TunedFile &File,
                  const CommandLine &Settings,
                  std::vector<std::string> &Warnings) {
  size_t Kernels = 0;
  size_t Stock = 0;
  size_t Others = 0;
  size_t Proven = 0;
  for (Function &F : M) {
    if (F.isDeclaration() || F.getCallingConv() != CallingConv::AMDGPU_KERNEL)
      continue;
    ++Kernels;
    if (File.entriesFor(F.getName(), Target.Processor).Winners.empty())
      continue;
    const TunedFile::Match Found =
        File.match(F.getName(), digestIr(F).Digest, Target);
    if (!Found.Warning.empty())
      Warnings.push_back(
          ("warning: '" + F.getName() + "': " + Found.Warning).str());
    if (!Found.Attributes)
      continue;
    ++(isStock(*Found.Attributes) ? Stock : Others);
    Proven += Found.IsBound && !isStock(*Found.Attributes) &&
              !isForOtherLaunch(*Found.Attributes, Settings);
  }
  if (Others != 0)
    return Proven == Kernels ? Winners::All : Winners::Some;
  if (Stock != 0)
    return Stock == Kernels ? Winners::AllStock : Winners::SomeStock;
  return Winners::None;
}

bool hasMarks(const Module &M) {
  // Clang keeps an annotation's text in a constant of this section.
  const auto IsMark = [](const GlobalVariable &G) {
    StringRef Text;
    if (G.getSection() != "llvm.metadata" || !getConstantStringInfo(&G, Text))
      return false;
    const auto [Name, Value] = Text.split('=');
    return Name.trim() == Strategy && Value.trim() == "coexec";
  };
  return any_of(M.globals(), IsMark) || any_of(M, [](const Function &F) {
           return F.getFnAttribute(Strategy).getValueAsString() == "coexec";
         });
}

} // namespace coexec::launch
