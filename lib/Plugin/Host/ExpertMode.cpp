//===- ExpertMode.cpp - Whether LLVM will turn on expert mode -------------===//

#include "coexec/Plugin/Host/ExpertMode.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace coexec {

bool asksForExpertMode(const Function &F) {
  constexpr StringRef Name = "amdgpu-expert-scheduling-mode";
  // The AMDGPU target does not export its flag, which overrides the attribute.
  const auto *Flag = static_cast<const cl::opt<bool> *>(
      cl::getRegisteredOptions().lookup(Name));
  return Flag && Flag->getNumOccurrences() != 0
             ? Flag->getValue()
             : F.getFnAttribute(Name).getValueAsBool();
}

} // namespace coexec
