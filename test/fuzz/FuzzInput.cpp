//===- FuzzInput.cpp - libFuzzer on one of our formats --------------------===//

#include "Formats.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace coexec::fuzz;
using namespace llvm;

namespace {

const Format &chosenFormat() {
  const char *Given = std::getenv("COEXEC_FORMAT");
  for (const Format &F : allFormats())
    if (Given && F.Name == Given)
      return F;
  errs() << "Set COEXEC_FORMAT to one of these, and start from its seed:\n";
  for (const Format &F : allFormats())
    errs() << "  " << F.Name << ": test/" << F.Seed << '\n';
  std::_Exit(1);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  static const Format &Chosen = chosenFormat();
  Chosen.Accepts(toStringRef(ArrayRef(Data, Size)));
  return 0;
}
