//===- IdleRequests.cpp - Requests that can do nothing --------------------===//

#include "coexec/Plugin/Options/IdleRequests.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Plugin/Host/Diagnostics.h"
#include "coexec/Plugin/Host/StrategyName.h"
#include "coexec/Plugin/Options/Settings.h"
#include "coexec/Support/IrDigest.h"
#include "coexec/Support/LaunchBound.h"
#include "coexec/Support/MatrixWork.h"
#include "coexec/Support/TunedFile.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace coexec {
namespace {

/// It goes with the module into each part that lld splits it into.
constexpr StringRef WarnedName = "coexec.warned";

StringRef textOf(const Function &F, StringRef Name) {
  if (F.hasFnAttribute(Name))
    return F.getFnAttribute(Name).getValueAsString().trim();
  for (const auto &[Flag, Value] : givenFlags())
    if (Flag == Name)
      return Value.trim();
  return "";
}

bool reachesMatrixWork(Function &F) {
  return any_of(digestIr(F).Functions, [](const Function *Reached) {
    return any_of(instructions(Reached), isMatrixWork);
  });
}

/// Empty if the stated launch is possible. A value that is no number gets its
/// error elsewhere.
std::string describeBadLaunch(const Function &F, const Gpu *G) {
  const LaunchBound Bound = LaunchBound::of(F);
  if (unsigned Size = 0;
      !textOf(F, "coexec-block-size").getAsInteger(10, Size) &&
      LaunchBound().allows(Size) && !Bound.allows(Size))
    return "coexec-block-size=" + std::to_string(Size) +
           " is ignored, since its workgroups have " + Bound.describe() +
           " work-items";
  if (int Bytes = 0; G &&
                     !textOf(F, "coexec-dynamic-lds").getAsInteger(10, Bytes) &&
                     Bytes > G->LdsBytes)
    return ("no launch can have coexec-dynamic-lds=" + Twine(Bytes) +
            ", since " + G->Name + " has " + Twine(G->LdsBytes) +
            " bytes of LDS")
        .str();
  return "";
}

} // namespace

void warnOfIdleRequests(Module &M, StringRef DefaultGpu) {
  if (M.getNamedMetadata(WarnedName))
    return;
  const auto Warn = [&](const Function &F, const std::string &Message) {
    if (Message.empty())
      return;
    M.getOrInsertNamedMetadata(WarnedName);
    warn(F, Message);
  };
  StringSet<> Strategies;
  StringSet<> ModelFiles;
  for (Function &F : compat::definitionsOf(M)) {
    if (const StringRef Name = otherStrategyOf(F);
        !Name.empty() && !isKnownStrategy(Name) &&
        Strategies.insert(Name).second)
      Warn(F, ("'" + Name + "' is no strategy that we know of").str());
    if (!isSelected(F))
      continue;
    const Attribute Cpu = F.getFnAttribute("target-cpu");
    const Gpu *G = findGpu(Cpu.isValid() ? Cpu.getValueAsString() : DefaultGpu);
    if (const StringRef Path = textOf(F, "coexec-model");
        G && ModelFiles.insert(Path).second)
      Warn(F, describeMissingSection(*G, Path));
    // The flags that describe a file's matrix kernels reach its others too.
    if (const std::string Fault = describeBadLaunch(F, G);
        !Fault.empty() && F.getCallingConv() == CallingConv::AMDGPU_KERNEL &&
        reachesMatrixWork(F))
      Warn(F, Fault);
  }
}

} // namespace coexec
