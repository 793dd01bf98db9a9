//===- Interface.cpp - What linkers and loaders see of an object ----------===//

#include "coexec/Object/Interface.h"
#include "coexec/Object/Metadata.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/AMDHSAKernelDescriptor.h"
#include "llvm/Support/FormatVariadic.h"
#include <map>
#include <set>

using namespace llvm;

namespace coexec {
namespace {

/// Each is a phrase, so that a difference explains itself.
using Facts = std::set<std::string>;

struct Interface {
  Facts Target;
  Facts Symbols = {};
  std::map<std::string, Facts> Kernels = {};
};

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

Error addSymbols(const object::ELFObjectFileBase &File, Interface &Found) {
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
    Found.Symbols.insert(formatv(
        "{0} symbol '{1}'{2}",
        Flags & object::SymbolRef::SF_Undefined ? Undefined : "the", Name,
        IsData ? formatv(" of {0} bytes", Symbol.getSize()).str() : ""));
    if (StringRef Kernel = Name; Kernel.consume_back(".kd"))
      if (Error E = addModes(File, Symbol, Name, Found.Kernels[Kernel.str()]))
        return E;
  }
  return Error::success();
}

Error addKernels(StringRef Object, Interface &All) {
  Expected<std::vector<KernelMetadata>> Kernels = readKernelMetadata(Object);
  if (!Kernels)
    return Kernels.takeError();
  for (const KernelMetadata &K : *Kernels) {
    Facts &Found = All.Kernels[K.Symbol];
    Found.insert(formatv(
        "{0} bytes of arguments, {1} of LDS and up to {2} threads for '{3}'",
        K.ArgumentBytes, K.StaticLds, K.MaxWorkgroupSize, K.Symbol));
    for (const KernelParameter &P : K.Parameters)
      Found.insert(formatv("an argument of {0} bytes at {1} for '{2}'", P.Bytes,
                           P.Offset, K.Symbol));
  }
  return Error::success();
}

Expected<Interface> interfaceOf(StringRef Object) {
  Expected<object::ELF64LEObjectFile> File =
      object::ELF64LEObjectFile::create(MemoryBufferRef(Object, ""));
  if (!File)
    return File.takeError();
  const auto &Header = File->getELFFile().getHeader();
  Interface Found{{formatv("the ELF flags {0:x} and ABI version {1}",
                           File->getPlatformFlags(),
                           unsigned{Header.e_ident[ELF::EI_ABIVERSION]})}};
  if (Error E = joinErrors(addSymbols(*File, Found), addKernels(Object, Found)))
    return E;
  return Found;
}

/// Empty if there is none.
std::string findDifference(const Facts &Ours, const Facts &Theirs) {
  for (const std::string &Fact : Theirs)
    if (!Ours.contains(Fact) && !Fact.starts_with(Undefined))
      return "only its code has " + Fact;
  for (const std::string &Fact : Ours)
    if (!Theirs.contains(Fact))
      return "only our code has " + Fact;
  return "";
}

Facts allFactsOf(Interface Whole) {
  Whole.Target.merge(Whole.Symbols);
  for (Facts &Own : make_second_range(Whole.Kernels))
    Whole.Target.merge(Own);
  return std::move(Whole.Target);
}

} // namespace

Error checkSameInterface(StringRef Ours, StringRef Theirs) {
  Interface Mine;
  Interface Other;
  if (Error E = joinErrors(interfaceOf(Ours).moveInto(Mine),
                           interfaceOf(Theirs).moveInto(Other)))
    return E;
  const std::string Difference =
      findDifference(allFactsOf(std::move(Mine)), allFactsOf(std::move(Other)));
  return Difference.empty() ? Error::success() : createStringError(Difference);
}

Expected<StringMap<std::string>> findKernelMismatches(StringRef Ours,
                                                      StringRef Theirs) {
  Interface Mine;
  Interface Other;
  if (Error E = joinErrors(interfaceOf(Ours).moveInto(Mine),
                           interfaceOf(Theirs).moveInto(Other)))
    return E;
  const std::string OfTarget = findDifference(Mine.Target, Other.Target);
  StringMap<std::string> Found;
  for (const auto &[Name, Own] : Mine.Kernels)
    if (const std::string Difference =
            OfTarget.empty() ? findDifference(Own, Other.Kernels[Name])
                             : OfTarget;
        !Difference.empty())
      Found[Name] = Difference;
  return Found;
}

} // namespace coexec
