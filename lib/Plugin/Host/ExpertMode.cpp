//===- ExpertMode.cpp - Whether LLVM will turn on expert mode -------------===//

#include "coexec/Plugin/Host/ExpertMode.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace coexec {

bool asksForExpertMode(const Function &F) {
  // The AMDGPU target does not export its flag, which overrides the attribute.
  const auto *Flag = static_cast<const cl::opt<bool> *>(
      cl::getRegisteredOptions().lookup(ExpertModeName));
  return Flag && Flag->getNumOccurrences() != 0
             ? Flag->getValue()
             : F.getFnAttribute(ExpertModeName).getValueAsBool();
}

} // namespace coexec
