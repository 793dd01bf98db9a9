//===- ResourceRemarks.cpp - Remarks about the code that ships ------------===//

#include "coexec/Launch/ResourceRemarks.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace coexec::launch {

/// A kernel's remarks run from its name to its LDS.
static std::string keepKernels(StringRef Messages,
                               function_ref<bool(StringRef)> IsKept) {
  std::string Kept;
  bool Keeps = true;
  while (!Messages.empty()) {
    const StringRef Line =
        Messages.take_front(Messages.split('\n').first.size() + 1);
    Messages = Messages.drop_front(Line.size());
    if (const StringRef Rest = Line.split(" Function Name: ").second;
        !Rest.empty())
      Keeps = IsKept(getToken(Rest, " \n\x1b").first);
    if (Keeps)
      Kept += Line;
    Keeps |= Line.contains(" LDS Size [bytes/block]: ");
  }
  return Kept;
}

std::string mergeResourceRemarks(StringRef Theirs, StringRef Ours,
                                 const CompileReport &Report) {
  StringSet<> Replaced;
  StringSet<> Lost;
  for (const KernelOutcome &K : Report.Kernels)
    (K.TakesOurs ? Replaced : Lost).insert(K.Name);
  return keepKernels(Theirs,
                     [&](StringRef Name) { return !Replaced.contains(Name); }) +
         keepKernels(Ours,
                     [&](StringRef Name) { return !Lost.contains(Name); });
}

} // namespace coexec::launch
