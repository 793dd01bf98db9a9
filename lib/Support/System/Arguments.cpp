//===- Arguments.cpp - Reading a compiler's command line ------------------===//

#include "coexec/Support/System/Arguments.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace coexec {

CommandLine withResponseFiles(const CommandLine &Command) {
  SmallVector<const char *> Arguments;
  for (const std::string &Argument : Command)
    Arguments.push_back(Argument.c_str());
  BumpPtrAllocator Storage;
  // The program that reads them reports the fault.
  if (errorToBool(cl::ExpansionContext(Storage, cl::TokenizeGNUCommandLine)
                      .expandResponseFiles(Arguments)))
    return Command;
  return {Arguments.begin(), Arguments.end()};
}

StringRef suffixOf(const CommandLine &Job, StringRef Prefix) {
  for (StringRef Argument : reverse(Job))
    if (Argument.consume_front(Prefix))
      return Argument;
  return {};
}

StringRef valueOf(const CommandLine &Job, StringRef Flag) {
  const auto Last = std::find(Job.rbegin(), Job.rend(), Flag);
  return Last == Job.rend() || Last == Job.rbegin() ? StringRef()
                                                    : *Last.base();
}

} // namespace coexec
