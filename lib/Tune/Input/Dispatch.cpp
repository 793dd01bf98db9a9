//===- Dispatch.cpp - The grid and arguments of one launch ----------------===//

#include "coexec/Tune/Input/Dispatch.h"
#include "coexec/Support/Digest.h"
#include "coexec/Tune/Serialize.h"

using namespace llvm;

namespace coexec::tune {

std::string Dispatch::digest() const {
  Dispatch WithoutPaths = *this;
  for (Argument &A : WithoutPaths.Arguments)
    A.File.clear();
  return digestOf(toJsonText(WithoutPaths));
}

} // namespace coexec::tune
