//===- Interface.cpp - What linkers and loaders see of an object ----------===//

#include "coexec/Launch/Interface.h"
#include "coexec/Object/Metadata.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;

namespace coexec::launch {
namespace {

/// Each is a phrase, so that a difference explains itself.
using Facts = std::set<std::string>;

/// Ours may need fewer of these. LLVM 19's debug information names LDS that
/// way.
constexpr const char *Undefined = "the undefined";

Error addSymbols(const object::ELFObjectFileBase &File, Facts &Found) {
  for (const object::ELFSymbolRef Symbol : File.symbols()) {
    if (Symbol.getBinding() == ELF::STB_LOCAL)
      continue;
    StringRef Name;
    uint32_t Flags = 0;
    if (Error E = joinErrors(Symbol.getName().moveInto(Name),
                             Symbol.getFlags().moveInto(Flags)))
      return E;
    const bool IsData = Symbol.getELFType() == ELF::STT_OBJECT;
    Found.insert(formatv(
        "{0} symbol '{1}'{2}",
        Flags & object::SymbolRef::SF_Undefined ? Undefined : "the", Name,
        IsData ? formatv(" of {0} bytes", Symbol.getSize()).str() : ""));
  }
  return Error::success();
}

Error addKernels(StringRef Object, Facts &Found) {
  Expected<std::vector<KernelMetadata>> Kernels = readKernelMetadata(Object);
  if (!Kernels)
    return Kernels.takeError();
  for (const KernelMetadata &K : *Kernels) {
    Found.insert(formatv(
        "{0} bytes of arguments, {1} of LDS and up to {2} threads for '{3}'",
        K.ArgumentBytes, K.StaticLds, K.MaxWorkgroupSize, K.Symbol));
    for (const KernelParameter &P : K.Parameters)
      Found.insert(formatv("an argument of {0} bytes at {1} for '{2}'", P.Bytes,
                           P.Offset, K.Symbol));
  }
  return Error::success();
}

Expected<Facts> interfaceOf(StringRef Object) {
  Expected<object::ELF64LEObjectFile> File =
      object::ELF64LEObjectFile::create(MemoryBufferRef(Object, ""));
  if (!File)
    return File.takeError();
  const auto &Header = File->getELFFile().getHeader();
  Facts Found = {formatv("the ELF flags {0:x} and ABI version {1}",
                         File->getPlatformFlags(),
                         unsigned{Header.e_ident[ELF::EI_ABIVERSION]})};
  if (Error E = joinErrors(addSymbols(*File, Found), addKernels(Object, Found)))
    return E;
  return Found;
}

} // namespace

Error checkSameInterface(StringRef Ours, StringRef Theirs) {
  Facts Mine;
  Facts Other;
  if (Error E = joinErrors(interfaceOf(Ours).moveInto(Mine),
                           interfaceOf(Theirs).moveInto(Other)))
    return E;
  for (const std::string &Fact : Other)
    if (!Mine.contains(Fact) && !Fact.starts_with(Undefined))
      return createStringError("only its code has " + Fact);
  for (const std::string &Fact : Mine)
    if (!Other.contains(Fact))
      return createStringError("only our code has " + Fact);
  return Error::success();
}

} // namespace coexec::launch
