//===- StrategyName.cpp - Shares a flag with LLVM -------------------------===//

#include "coexec/Plugin/Host/StrategyName.h"
#include "coexec/LlvmVersions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace coexec {
namespace {

/// LLVM takes a name that it does not know for its default.
constexpr StringRef OursAlone = "coexec-plugin";
constexpr StringRef LeftToLlvm = "coexec-left-to-llvm";

StringRef strategyOf(const Function &F) {
  if (const Attribute A = F.getFnAttribute(StrategyName); A.isValid())
    return A.getValueAsString();
  if (const StringRef Given = strategyFlag(); !Given.empty())
    return Given;
  const auto *Workload = dyn_cast_or_null<MDString>(
      F.getParent()->getModuleFlag("amdgpu-workload-type"));
  return Workload && Workload->getString() == "ml" ? "coexec" : "";
}

} // namespace

StringRef strategyFlag() {
  // The AMDGPU target does not export it.
  const auto *Flag = static_cast<const cl::opt<std::string> *>(
      cl::getRegisteredOptions().lookup(StrategyName));
  return Flag ? StringRef(Flag->getValue()) : "";
}

bool isSelected(const Function &F) {
  const StringRef Strategy = strategyOf(F);
  return Strategy == OursAlone ||
         (Strategy == "coexec" && !F.hasFnAttribute(LeftToLlvm));
}

StringRef otherStrategyOf(const Function &F) {
  const StringRef Strategy = strategyOf(F);
  return isSelected(F) || Strategy == "default" ? "" : Strategy;
}

Error claimStrategyName(Function &F) {
  if (strategyOf(F) == "upstream-coexec") {
    if (!compat::LlvmHasCoExec)
      return createStringError("upstream-coexec needs LLVM 23");
    F.addFnAttr(StrategyName, "coexec");
    F.addFnAttr(LeftToLlvm);
  } else if (compat::LlvmHasCoExec && isSelected(F)) {
    F.addFnAttr(StrategyName, OursAlone);
  }
  return Error::success();
}

} // namespace coexec
