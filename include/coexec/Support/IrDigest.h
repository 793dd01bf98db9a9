//===- IrDigest.h - Tells whether a kernel is the same code -----*- C++ -*-===//
//
// The digest covers the optimised IR of a kernel and of all that it refers to:
// instructions, constants, attributes and hints. It leaves out what differs
// between two builds of the same code: names, linkage, debug information, the
// rest of the module, and the attributes that choose a schedule.
//
// Tuned files hold these digests, so a change here unbinds their entries.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SUPPORT_IRDIGEST_H
#define COEXEC_SUPPORT_IRDIGEST_H

#include <string>
#include <vector>

namespace llvm {
class Function;
} // namespace llvm

namespace coexec {

struct IrDigest {
  std::string Digest;
  /// The definitions that it covers, the kernel's first.
  std::vector<llvm::Function *> Functions;
};

IrDigest digestIr(llvm::Function &Kernel);

} // namespace coexec

#endif // COEXEC_SUPPORT_IRDIGEST_H
