//===- Interface.cpp - What linkers and loaders see of an object ----------===//

#include "coexec/Object/Interface.h"
#include "coexec/Object/Metadata.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/AMDHSAKernelDescriptor.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;

namespace coexec {
namespace {

/// Each is a phrase, so that a difference explains itself.
using Facts = std::set<std::string>;

/// Ours may need fewer of these. LLVM 19's debug information names LDS that
/// way.
constexpr const char *Undefined = "the undefined";

/// The bits of a kernel's descriptor that decide what its instructions mean.
Error addModes(const object::ELFObjectFileBase &File,
               const object::ELFSymbolRef &Descriptor, StringRef Name,
               Facts &Found) {
  using namespace amdhsa;
  object::section_iterator Section = File.section_end();
  uint64_t Address = 0;
  if (Error E = joinErrors(Descriptor.getSection().moveInto(Section),
                           Descriptor.getAddress().moveInto(Address)))
    return E;
  if (Section == File.section_end())
    return Error::success();
  Expected<StringRef> Contents = Section->getContents();
  if (!Contents)
    return Contents.takeError();
  const StringRef Bytes = Contents->substr(Address - Section->getAddress());
  if (Bytes.size() < sizeof(kernel_descriptor_t))
    return createStringError("'" + Name + "' is cut short");
  const auto Word = [&](size_t Offset) {
    return support::endian::read32le(Bytes.data() + Offset);
  };
  constexpr uint32_t Modes = COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_32 |
                             COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_16_64 |
                             COMPUTE_PGM_RSRC1_FLOAT_DENORM_MODE_32 |
                             COMPUTE_PGM_RSRC1_FLOAT_DENORM_MODE_16_64 |
                             COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_DX10_CLAMP |
                             COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_IEEE_MODE |
                             COMPUTE_PGM_RSRC1_GFX9_PLUS_FP16_OVFL |
                             COMPUTE_PGM_RSRC1_GFX10_PLUS_WGP_MODE;
  const bool IsWave32 = (Word(KERNEL_CODE_PROPERTIES_OFFSET) &
                         KERNEL_CODE_PROPERTY_ENABLE_WAVEFRONT_SIZE32) != 0;
  Found.insert(formatv("the modes {0:x} and waves of {1} in '{2}'",
                       Word(COMPUTE_PGM_RSRC1_OFFSET) & Modes,
                       IsWave32 ? 32 : 64, Name));
  return Error::success();
}

Error addSymbols(const object::ELFObjectFileBase &File, Facts &Found) {
  for (const object::ELFSymbolRef Symbol : File.symbols()) {
    if (Symbol.getBinding() == ELF::STB_LOCAL)
      continue;
    StringRef Name;
    uint32_t Flags = 0;
    if (Error E = joinErrors(Symbol.getName().moveInto(Name),
                             Symbol.getFlags().moveInto(Flags)))
      return E;
    // Clang gives each compile an ID of its own, which nothing refers to.
    if (Name.starts_with("__hip_cuid_"))
      continue;
    const bool IsData = Symbol.getELFType() == ELF::STT_OBJECT;
    Found.insert(formatv(
        "{0} symbol '{1}'{2}",
        Flags & object::SymbolRef::SF_Undefined ? Undefined : "the", Name,
        IsData ? formatv(" of {0} bytes", Symbol.getSize()).str() : ""));
    if (Name.ends_with(".kd"))
      if (Error E = addModes(File, Symbol, Name, Found))
        return E;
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

} // namespace coexec
