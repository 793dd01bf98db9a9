//===- CodeObject.cpp - The kernels of one AMD GPU ELF file ---------------===//

#include "coexec/Object/CodeObject.h"
#include "coexec/Code/Calls.h"
#include "coexec/Object/Decoder.h"
#include "coexec/Object/Metadata.h"
#include "coexec/Object/SourceLines.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/AMDHSAKernelDescriptor.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace coexec {
namespace {

using Elf = object::ELF64LEObjectFile;

/// A kernel descriptor's symbol is its function's with this appended.
constexpr StringRef DescriptorSuffix = ".kd";

/// A function or a kernel descriptor, with its bytes.
struct SymbolData {
  StringRef Name;
  object::SectionedAddress Address;
  ArrayRef<uint8_t> Bytes;
  bool IsFunction = false;
};

/// LLVM's accessors abort on a table that is out of bounds.
Error checkTables(const object::ELF64LEFile &File) {
  auto Sections = File.sections();
  if (!Sections)
    return Sections.takeError();
  for (const auto &Section : *Sections) {
    const unsigned Type = Section.sh_type;
    Error Failure = File.getSection(Section.sh_link).takeError();
    if (!Failure && Type != ELF::SHT_NOBITS)
      Failure = File.getSectionContents(Section).takeError();
    if (!Failure && (Type == ELF::SHT_SYMTAB || Type == ELF::SHT_DYNSYM))
      Failure = File.symbols(&Section).takeError();
    if (!Failure && Type == ELF::SHT_RELA)
      Failure = File.relas(Section).takeError();
    if (!Failure && (Type == ELF::SHT_REL || Type == ELF::SHT_CREL))
      Failure = createStringError("a relocation has no addend");
    if (Failure)
      return Failure;
  }
  return Error::success();
}

Expected<Elf> openElf(StringRef Image) {
  Expected<Elf> File = Elf::create(MemoryBufferRef(Image, ""));
  if (Error Failure = File ? checkTables(File->getELFFile()) : File.takeError())
    return createStringError("a code object is damaged or cut short: " +
                             toString(std::move(Failure)));
  return File;
}

Expected<std::optional<SymbolData>>
readSymbol(const Elf &File, const object::ELFSymbolRef &Symbol) {
  SymbolData E;
  E.IsFunction = Symbol.getELFType() == ELF::STT_FUNC;
  object::section_iterator Section = File.section_end();
  StringRef Contents;
  if (Error Failure = Symbol.getName().moveInto(E.Name))
    return std::move(Failure);
  if (Error Failure = Symbol.getSection().moveInto(Section))
    return std::move(Failure);
  if (Section == File.section_end() ||
      !(E.IsFunction || E.Name.ends_with(DescriptorSuffix)))
    return std::nullopt;
  if (Error Failure = Symbol.getAddress().moveInto(E.Address.Address))
    return std::move(Failure);
  if (Error Failure = Section->getContents().moveInto(Contents))
    return std::move(Failure);
  E.Address.SectionIndex = Section->getIndex();
  const uint64_t Start = E.Address.Address - Section->getAddress();
  if (Start > Contents.size() || Symbol.getSize() > Contents.size() - Start)
    return createStringError("'" + E.Name +
                             "' runs past the end of its section");
  // Assembly written by hand seldom states a size.
  E.Bytes = arrayRefFromStringRef(Contents.substr(
      Start, Symbol.getSize() != 0 ? Symbol.getSize() : StringRef::npos));
  return E;
}

/// Functions and kernel descriptors, in order of address. Each is cut off where
/// the next begins, which bounds those that state no size.
Expected<std::vector<SymbolData>> readSymbols(const Elf &File) {
  std::vector<SymbolData> Found;
  for (const object::ELFSymbolRef Symbol :
       File.symbols().empty() ? File.getDynamicSymbolIterators()
                              : File.symbols()) {
    Expected<std::optional<SymbolData>> E = readSymbol(File, Symbol);
    if (!E)
      return E.takeError();
    if (*E)
      Found.push_back(**E);
  }
  sort(Found, [](const SymbolData &A, const SymbolData &B) {
    return std::tie(A.Address, A.Name) < std::tie(B.Address, B.Name);
  });
  for (size_t I = 1; I < Found.size(); ++I)
    if (Found[I].Bytes.begin() > Found[I - 1].Bytes.begin())
      Found[I - 1].Bytes = Found[I - 1].Bytes.take_front(
          Found[I].Bytes.begin() - Found[I - 1].Bytes.begin());
  return Found;
}

/// The sizes of workgroup that each kernel takes.
StringMap<Launch> readLaunchBounds(StringRef Image) {
  StringMap<Launch> Bounds;
  // The code can be analysed without them, so a damaged note is not an error.
  if (const auto Kernels = expectedToOptional(readKernelMetadata(Image))) {
    for (const KernelMetadata &M : *Kernels) {
      const unsigned Most =
          std::min<uint64_t>(M.MaxWorkgroupSize, DefaultLaunchBound);
      Bounds[M.Symbol].boundGroupSize(M.RequiresWorkgroupSize ? Most : 1, Most);
    }
  }
  return Bounds;
}

Error readDescriptor(ArrayRef<uint8_t> Bytes, Kernel &K) {
  using namespace amdhsa;
  if (Bytes.size() < sizeof(kernel_descriptor_t))
    return createStringError("its kernel descriptor is cut short");
  const auto Word = [&](size_t Offset) {
    return support::endian::read32le(&Bytes[Offset]);
  };
  if (K.Model.HasWave64Mode &&
      (Word(KERNEL_CODE_PROPERTIES_OFFSET) &
       KERNEL_CODE_PROPERTY_ENABLE_WAVEFRONT_SIZE32) == 0)
    return createStringError("there is no model of " + K.Model.Name +
                             " in wave64 mode");
  K.Limits.LdsBytes = Word(GROUP_SEGMENT_FIXED_SIZE_OFFSET);
  K.Final.HasLds =
      !K.Model.WorkgroupSharesCache ||
      (Word(COMPUTE_PGM_RSRC3_OFFSET) & COMPUTE_PGM_RSRC3_GFX90A_TG_SPLIT) == 0;
  K.ScratchBytes = Word(PRIVATE_SEGMENT_FIXED_SIZE_OFFSET);
  // The descriptor counts registers in granules, less one. AMDGPUUsage gives
  // their size under GRANULATED_WORKITEM_VGPR_COUNT.
  const unsigned Granule = K.Model.HasRegisterBanks ? 16 : 8;
  K.VectorRegisters =
      Granule * (1 + (Word(COMPUTE_PGM_RSRC1_OFFSET) &
                      COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT));
  return Error::success();
}

verify::Xnack xnackOf(const Elf &File) {
  switch (File.getPlatformFlags() & ELF::EF_AMDGPU_FEATURE_XNACK_V4) {
  case ELF::EF_AMDGPU_FEATURE_XNACK_ON_V4:
    return verify::Xnack::On;
  case ELF::EF_AMDGPU_FEATURE_XNACK_ANY_V4:
    return verify::Xnack::Any;
  default:
    return verify::Xnack::Off;
  }
}

/// Like readSymbols, but pasted code has no symbol, so its whole section is
/// taken as one function. A linked object without functions has only padding
/// there.
Expected<std::vector<SymbolData>> readContents(const Elf &File) {
  Expected<std::vector<SymbolData>> Symbols = readSymbols(File);
  if (!Symbols || any_of(*Symbols, std::mem_fn(&SymbolData::IsFunction)) ||
      !File.isRelocatableObject())
    return Symbols;
  for (const object::SectionRef &Section : File.sections()) {
    if (!Section.isText() || Section.getSize() == 0)
      continue;
    Expected<StringRef> Contents = Section.getContents();
    if (!Contents)
      return Contents.takeError();
    Symbols->push_back({FragmentName,
                        {Section.getAddress(), Section.getIndex()},
                        arrayRefFromStringRef(*Contents),
                        true});
    break;
  }
  return Symbols;
}

/// For each place that the linker has yet to fill, its symbol plus its addend.
using Relocations =
    std::map<object::SectionedAddress, object::SectionedAddress>;

/// Leaves out what is damaged, since only the timing of callees depends on it.
Relocations readRelocations(const Elf &File) {
  Relocations Found;
  for (const object::SectionRef &Table : File.sections()) {
    const auto Patched = expectedToOptional(Table.getRelocatedSection());
    if (!File.isRelocatableObject() || !Patched ||
        *Patched == File.section_end() || !(*Patched)->isText())
      continue;
    for (const object::ELFRelocationRef R : Table.relocations()) {
      object::SectionedAddress &To =
          Found[{R.getOffset(), (*Patched)->getIndex()}];
      const object::elf_symbol_iterator Symbol = R.getSymbol();
      if (Symbol == File.symbol_end())
        continue;
      const auto Section = expectedToOptional(Symbol->getSection());
      const auto Address = expectedToOptional(Symbol->getAddress());
      const auto Addend = expectedToOptional(R.getAddend());
      if (Section && *Section != File.section_end() && Address && Addend)
        To = {*Address + *Addend, (*Section)->getIndex()};
    }
  }
  return Found;
}

const Gpu *modelOf(const Elf &File) {
  for (const Gpu &G : allGpus())
    if ((File.getPlatformFlags() & ELF::EF_AMDGPU_MACH) == G.ElfMachine)
      return &G;
  return nullptr;
}

/// Decodes the functions of one code object, and what they call.
class FunctionReader {
public:
  FunctionReader(const Elf &File, const Gpu &Model,
                 ArrayRef<SymbolData> Symbols, Placing Places)
      : File(File), Model(Model), Symbols(Symbols), Decode(Model) {
    if (Places == Placing::BySourceLine)
      Sources.emplace(File);
  }

  Expected<Kernel> read(const SymbolData &Function) {
    Kernel K;
    K.Name = Function.Name;
    K.Model = Model;
    K.IsFragment = K.Name == FragmentName;
    K.Final.Replay = xnackOf(File);
    const auto Locate = [&](Listing &Line) {
      if (Sources)
        Sources->locate({Function.Address.Address + Line.Offset,
                         Function.Address.SectionIndex},
                        Line);
    };
    if (Error E = Decode.decode(Function.Bytes, Locate, K))
      return E;
    Open.push_back(&Function);
    findCallees(K, [&](uint64_t ProgramCounter, uint64_t Literal) {
      return calleeAt(addressOf(Function, ProgramCounter, Literal));
    });
    Open.pop_back();
    return K;
  }

private:
  /// A linked object has the distance in the literal, and any other in a
  /// relocation.
  object::SectionedAddress addressOf(const SymbolData &Function,
                                     uint64_t ProgramCounter,
                                     uint64_t Literal) {
    const auto [Start, Section] = Function.Address;
    if (Literal + sizeof(int32_t) > Function.Bytes.size())
      return {};
    if (!Relocated)
      Relocated = readRelocations(File);
    if (const auto To = Relocated->find({Start + Literal, Section});
        To != Relocated->end())
      return {To->second.Address - (Literal - ProgramCounter),
              To->second.SectionIndex};
    const auto Distance = static_cast<int32_t>(
        support::endian::read32le(&Function.Bytes[Literal]));
    return {Start + ProgramCounter + Distance, Section};
  }

  std::shared_ptr<const Kernel> calleeAt(object::SectionedAddress Address) {
    // Callees are read recursively, so this bounds our own stack.
    constexpr size_t MaxDepth = 16;
    const SymbolData *Function = partition_point(
        Symbols, [&](const SymbolData &S) { return S.Address < Address; });
    if (Function == Symbols.end() || !(Function->Address == Address) ||
        !Function->IsFunction || is_contained(Open, Function) ||
        Open.size() > MaxDepth)
      return nullptr;
    if (!Callees.contains(Function)) {
      std::optional<Kernel> Read = expectedToOptional(read(*Function));
      Callees[Function] =
          Read ? std::make_shared<Kernel>(std::move(*Read)) : nullptr;
    }
    return Callees[Function];
  }

  const Elf &File;
  const Gpu &Model;
  ArrayRef<SymbolData> Symbols;
  std::optional<SourceLines> Sources;
  Decoder Decode;
  std::optional<Relocations> Relocated;
  SmallVector<const SymbolData *> Open; ///< The callers of what is being read.
  DenseMap<const SymbolData *, std::shared_ptr<const Kernel>> Callees;
};

} // namespace

Expected<const Gpu *> gpuOfCodeObject(StringRef Image) {
  Expected<Elf> File = openElf(Image);
  if (!File)
    return File.takeError();
  return modelOf(*File);
}

Expected<TargetId> targetOfCodeObject(StringRef Image) {
  Expected<Elf> File = openElf(Image);
  if (!File)
    return File.takeError();
  constexpr unsigned Gfx125Generic = 0x5b; // LLVM 22 has no name for it.
  const unsigned Flags = File->getPlatformFlags();
  const auto Setting = [&](unsigned On, unsigned Off) {
    const unsigned Field = Flags & On; // "On" sets both bits of the field.
    return Field == On || Field == Off ? std::optional(Field == On)
                                       : std::nullopt;
  };
  TargetId Target{"",
                  Setting(ELF::EF_AMDGPU_FEATURE_SRAMECC_ON_V4,
                          ELF::EF_AMDGPU_FEATURE_SRAMECC_OFF_V4),
                  Setting(ELF::EF_AMDGPU_FEATURE_XNACK_ON_V4,
                          ELF::EF_AMDGPU_FEATURE_XNACK_OFF_V4)};
  if (const Gpu *Model = modelOf(*File))
    Target.Processor = Model->Name;
  else if ((Flags & ELF::EF_AMDGPU_MACH) == Gfx125Generic)
    Target.Processor = "gfx12-5-generic";
  return Target;
}

Expected<std::vector<FunctionBytes>> listFunctions(StringRef Image) {
  Expected<Elf> File = openElf(Image);
  std::vector<SymbolData> Symbols;
  if (Error E = File ? readContents(*File).moveInto(Symbols) : File.takeError())
    return E;
  std::vector<FunctionBytes> Functions;
  for (const SymbolData &Symbol : Symbols)
    if (Symbol.IsFunction)
      Functions.push_back({Symbol.Name, toStringRef(Symbol.Bytes)});
  return Functions;
}

Error readCodeObject(StringRef Image, const Gpu &Model, KernelFile &Into,
                     NameFilter IsWanted, KernelSink OnKernel, Placing Places) {
  Expected<Elf> File = openElf(Image);
  std::vector<SymbolData> Symbols;
  if (Error E = File ? readContents(*File).moveInto(Symbols) : File.takeError())
    return E;
  StringMap<ArrayRef<uint8_t>> Descriptors;
  for (const SymbolData &E : Symbols)
    if (!E.IsFunction)
      Descriptors[E.Name.drop_back(DescriptorSuffix.size())] = E.Bytes;

  const StringMap<Launch> Bounds = readLaunchBounds(Image);
  FunctionReader Reader(*File, Model, Symbols, Places);
  for (const SymbolData &Function : Symbols) {
    if (!Function.IsFunction || (IsWanted && !IsWanted(Function.Name)))
      continue;
    Kernel K;
    if (Error E = Reader.read(Function).moveInto(K))
      return E;
    K.Limits = Bounds.lookup(K.Name);
    // A code object does not say whether its LDS is all static.
    K.Limits.MayAddLds = any_of(K.Code, [](const Instruction &I) {
      return I.Op.Is == Kind::Lds || I.is(OpcodeTrait::Flat) ||
             I.is(OpcodeTrait::CopiesLds) || I.is(OpcodeTrait::Call);
    });
    const auto Descriptor = Descriptors.find(K.Name);
    if (Error E = Descriptor == Descriptors.end()
                      ? Error::success()
                      : readDescriptor(Descriptor->second, K))
      Into.SkippedKernels.push_back(K.Name + ": " + toString(std::move(E)));
    else if (OnKernel)
      OnKernel(std::move(K));
    else
      Into.Kernels.push_back(std::move(K));
  }
  return Error::success();
}

} // namespace coexec
