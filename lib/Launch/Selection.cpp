//===- Selection.cpp - The kernels that the user has singled out ----------===//

#include "coexec/Launch/Selection.h"
#include "coexec/Object/CodeObject.h"
#include "coexec/Object/Metadata.h"
#include "coexec/Support/TunedFile.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace coexec::launch {
namespace {

constexpr StringRef Strategy = "amdgpu-sched-strategy";

bool isStock(const TunedFile::Winner &W) {
  return all_of(W.Attributes, [](const auto &Attribute) {
    return Attribute.first == Strategy && Attribute.second == "default";
  });
}

Expected<TunedFile> readWinners(const CommandLine &Settings) {
  StringRef Path;
  for (const StringRef Setting : Settings)
    if (const auto [Name, Value] = Setting.ltrim('-').split('=');
        Name == "coexec-tuned")
      Path = Value;
  return Path.empty() ? TunedFile() : TunedFile::read(Path);
}

} // namespace

Error checkTunedFile(const CommandLine &Settings) {
  return readWinners(Settings).takeError();
}

Expected<Winners> winnersIn(StringRef Object, StringRef Gpu,
                            const CommandLine &Settings,
                            function_ref<void(const Twine &)> Warn) {
  TunedFile File;
  std::vector<KernelMetadata> Kernels;
  TargetId Target;
  if (Error E = readWinners(Settings).moveInto(File))
    return E;
  for_each(File.Unusable, Warn);
  if (File.Winners.empty())
    return Winners::None;
  if (Error E = joinErrors(readKernelMetadata(Object).moveInto(Kernels),
                           targetOfCodeObject(Object).moveInto(Target)))
    return E;
  Target.Processor = Gpu;
  size_t Tried = 0;
  size_t Won = 0;
  for (const KernelMetadata &K : Kernels) {
    const TunedFile::Winner *Found = File.nearest(K.Symbol, Target);
    if (Found && Found->Target.agreesWith(Target)) {
      ++Tried;
      Won += isStock(*Found) ? 0 : 1;
    } else if (Found) {
      Warn("'" + K.Symbol + "' was tuned for " + Found->Target.str() +
           ", so its winner is ignored");
    }
  }
  if (Won != 0)
    return Won == Kernels.size() ? Winners::All : Winners::Some;
  return Tried != 0 && Tried == Kernels.size() ? Winners::AllStock
                                               : Winners::None;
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
