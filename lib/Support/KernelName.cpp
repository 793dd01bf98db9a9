//===- KernelName.cpp - Matches the names that users give kernels ---------===//

#include "coexec/Support/KernelName.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace coexec {

bool matchesKernelName(StringRef Symbol, StringRef Name) {
  if (Symbol == Name)
    return true;
  const std::string Demangled = demangle(Symbol);
  StringRef Rest = Demangled;
  // Every kernel returns void, but only a template's symbol says so.
  if (Rest.consume_front("void "))
    Name.consume_front("void ");
  return Rest.consume_front(Name) && (Rest.empty() || Rest.front() == '(');
}

} // namespace coexec
