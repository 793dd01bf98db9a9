//===- Splice.h - Some of our kernels in the compiler's object -*- C++ -*-===//
//
// The result has the sections of both relocatable objects, with no byte of code
// changed. A chosen kernel's symbol, descriptor and metadata are ours, and what
// our code leaves undefined is bound to their symbols, even the local ones.
//
// The code that has lost has no symbol any more. The linker drops it if it has
// a section to itself, as a template's instance does.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_COMPILE_SPLICING_SPLICE_H
#define COEXEC_COMPILE_SPLICING_SPLICE_H

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"

namespace coexec {

struct SpliceChoice {
  llvm::StringSet<> Kernels; ///< To be taken from our object.
  llvm::StringSet<> OurCallees;
  /// Of their functions, those that only the replaced kernels call.
  llvm::StringSet<> TheirUnusedCallees;
};

bool isRelocatable(llvm::StringRef Object);

llvm::Expected<std::string> splice(llvm::StringRef Theirs, llvm::StringRef Ours,
                                   const SpliceChoice &Chosen);

} // namespace coexec

#endif // COEXEC_COMPILE_SPLICING_SPLICE_H
