//===- Annotations.h - Settings that a source gives -------------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_ANNOTATIONS_H
#define COEXEC_SUPPORT_ANNOTATIONS_H

#include "llvm/ADT/StringRef.h"
#include <vector>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace coexec {

/// From __attribute__((annotate("name=value"))), as COEXEC_ON writes it.
struct Annotation {
  llvm::Function *Subject;
  llvm::StringRef Name;
  llvm::StringRef Value;
};

/// Those of functions, including any that are meant for other tools.
std::vector<Annotation> annotationsOf(llvm::Module &M);

} // namespace coexec

#endif // COEXEC_SUPPORT_ANNOTATIONS_H
