//===- Records.cpp - The results and runs that are stored -----------------===//

#include "coexec/Tune/Store/Records.h"
#include "coexec/Support/Digest.h"
#include "coexec/Tune/Serialize.h"

using namespace llvm;

namespace coexec::tune {

std::string idOf(const Result &R) { return digestOf(toJsonText(R)); }

} // namespace coexec::tune
