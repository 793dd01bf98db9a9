//===- Fingerprint.cpp - Tells compiled kernels apart ---------------------===//

#include "coexec/Tune/Compile/Fingerprint.h"
#include "coexec/Object/CodeObject.h"
#include "coexec/Object/Metadata.h"
#include "coexec/Support/Digest.h"

using namespace llvm;

namespace coexec::tune {
namespace {

/// The digest of each function's bytes, by symbol.
Expected<TextMap> digestFunctions(StringRef Image) {
  Expected<std::vector<FunctionBytes>> Functions = listFunctions(Image);
  if (!Functions)
    return Functions.takeError();
  TextMap Digests;
  for (const auto &[Symbol, Code] : *Functions)
    Digests[Symbol.str()] = digestOf(Code);
  return Digests;
}

} // namespace

std::string digestOfParameters(const std::vector<RecordedParameter> &All) {
  return digestOf(toJsonText(All));
}

Expected<std::map<std::string, Fingerprint>> fingerprintsOf(StringRef Image) {
  Expected<std::vector<KernelMetadata>> Kernels = readKernelMetadata(Image);
  if (!Kernels)
    return Kernels.takeError();
  Expected<TextMap> Functions = digestFunctions(Image);
  if (!Functions)
    return Functions.takeError();
  std::map<std::string, Fingerprint> All;
  for (const KernelMetadata &Kernel : *Kernels) {
    std::vector<RecordedParameter> Parameters;
    Parameters.reserve(Kernel.Parameters.size());
    for (const auto &[Offset, Bytes, IsPointer] : Kernel.Parameters)
      Parameters.push_back({Offset, Bytes, IsPointer});
    // Without symbols, only the same object has the same code.
    const auto Own = Functions->extract(Kernel.Symbol);
    All[Kernel.Symbol] = {digestOfParameters(Parameters),
                          Own ? Own.mapped() : digestOf(Image), ""};
  }
  const std::string Helpers = digestOf(toJsonText(objectOf(*Functions)));
  for (Fingerprint &Print : make_second_range(All))
    Print.Helpers = Helpers;
  return All;
}

} // namespace coexec::tune
