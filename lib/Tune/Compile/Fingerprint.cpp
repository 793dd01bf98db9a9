//===- Fingerprint.cpp - Tells compiled kernels apart ---------------------===//

#include "coexec/Tune/Compile/Fingerprint.h"
#include "coexec/Object/Metadata.h"
#include "coexec/Support/Digest.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace llvm;

namespace coexec::tune {
namespace {

/// The digest of each function's bytes, by symbol.
Expected<TextMap> digestFunctions(StringRef Image) {
  auto File = object::ELF64LEObjectFile::create(MemoryBufferRef(Image, ""));
  if (!File)
    return File.takeError();
  TextMap Digests;
  for (const object::ELFSymbolRef Symbol : File->symbols()) {
    if (Symbol.getELFType() != ELF::STT_FUNC)
      continue;
    const auto Name = expectedToOptional(Symbol.getName());
    const auto Address = expectedToOptional(Symbol.getAddress());
    const auto Section = expectedToOptional(Symbol.getSection());
    if (!Name || !Address || !Section || *Section == File->section_end())
      continue;
    if (const auto Text = expectedToOptional((*Section)->getContents()))
      Digests[Name->str()] = digestOf(
          Text->substr(*Address - (*Section)->getAddress(), Symbol.getSize()));
  }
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
