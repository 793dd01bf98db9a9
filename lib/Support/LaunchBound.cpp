//===- LaunchBound.cpp - The block sizes that a kernel takes --------------===//

#include "coexec/Support/LaunchBound.h"
#include "llvm/IR/Function.h"

using namespace llvm;

namespace coexec {

LaunchBound LaunchBound::of(const Function &F) {
  const auto [Least, Most] = F.getFnAttribute("amdgpu-flat-work-group-size")
                                 .getValueAsString()
                                 .split(',');
  LaunchBound Stated;
  const bool IsValid = !Least.trim().getAsInteger(0, Stated.Least) &&
                       !Most.trim().getAsInteger(0, Stated.Most) &&
                       Stated.Least <= Stated.Most;
  return IsValid ? Stated : LaunchBound();
}

std::string LaunchBound::describe() const {
  return (Least == Most ? "" : std::to_string(Least) + " to ") +
         std::to_string(Most);
}

} // namespace coexec
