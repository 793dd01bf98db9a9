//===- Program.cpp - A code object, loaded and decoded --------------------===//

#include "Program.h"
#include "coexec/LlvmVersions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCInst.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace llvm::object;
using namespace llvm::support::endian;

namespace coexec::execute {
namespace {

template <typename T> T orFail(Expected<T> Value) {
  if (!Value)
    fail(toString(Value.takeError()));
  return std::move(*Value);
}

StringRef processorOf(const ELF64LEObjectFile &File) {
  if (File.getELFFile().getHeader().e_machine != ELF::EM_AMDGPU)
    fail("it is not code for an AMD GPU");
  return *File.tryGetCPUName();
}

Family familyOf(StringRef Processor) {
  if (is_contained({"gfx90a", "gfx942", "gfx950", "gfx9-4-generic"}, Processor))
    return Family::Cdna;
  if (Processor.starts_with("gfx11"))
    return Family::Gfx11;
  if (!Processor.starts_with("gfx12"))
    fail("the interpreter does not know " + Processor);
  return Processor.starts_with("gfx125") ? Family::Gfx125 : Family::Gfx12;
}

/// In an object that is not linked, sections lie as they do in the file.
uint64_t placeOf(const ELFSectionRef &Section) {
  return Section.getObject()->isRelocatableObject() ? Section.getOffset()
                                                    : Section.getAddress();
}

uint64_t placeOf(const SymbolRef &Symbol) {
  const section_iterator Section = orFail(Symbol.getSection());
  if (Section == Symbol.getObject()->section_end())
    fail("'" + orFail(Symbol.getName()) + "' is not defined");
  return placeOf(*Section) + orFail(Symbol.getAddress()) -
         Section->getAddress();
}

void relocate(const ELFRelocationRef &Relocation, uint64_t Place,
              MutableArrayRef<uint8_t> Image) {
  const uint64_t Distance =
      placeOf(*Relocation.getSymbol()) + orFail(Relocation.getAddend()) - Place;
  switch (Relocation.getType()) {
  case ELF::R_AMDGPU_REL32:
  case ELF::R_AMDGPU_REL32_LO:
    return write32le(&Image[Place], Distance);
  case ELF::R_AMDGPU_REL32_HI:
    return write32le(&Image[Place], Distance >> 32);
  case ELF::R_AMDGPU_REL64:
    return write64le(&Image[Place], Distance);
  default:
    fail("it must be linked, for a relocation of type " +
         Twine(Relocation.getType()));
  }
}

Action bind(MutableArrayRef<Instruction> Sides, const Target &Gpu) {
  if (Sides.size() == 1)
    for (const auto Binder :
         {bindControl, bindCrossLane, bindAccess, bindScalar})
      if (Action Run = Binder(Sides[0], Gpu))
        return Run;
  return bindVector(Sides, Gpu);
}

} // namespace

void fail(const Twine &Message) {
  errs() << "coexec-execute: error: " << Message << '\n';
  // A HIP program's exit handlers would wait for the double's lock.
  std::_Exit(1);
}

// Without real-true16, LLVM would decode v1.h as v129.
Program::Program(const ELF64LEObjectFile &File, StringRef Name, uint64_t Base)
    : Base(Base),
      Mc(processorOf(File),
         familyOf(processorOf(File)) == Family::Cdna ? "" : "+real-true16"),
      Context(compat::makeContext(*Mc.Syntax, *Mc.Registers, *Mc.Subtarget)),
      Disassembler(Mc.Target->createMCDisassembler(*Mc.Subtarget, Context)),
      Analysis(Mc.Target->createMCInstrAnalysis(Mc.Opcodes.get())),
      Printer(Mc.Target->createMCInstPrinter(Mc.Triple, 0, *Mc.Syntax,
                                             *Mc.Opcodes, *Mc.Registers)) {
  load(File);
  for (const KernelMetadata &Kernel :
       orFail(readKernelMetadata(File.getData())))
    if (Metadata.Symbol.empty() && (Name.empty() || Kernel.Symbol == Name))
      Metadata = Kernel;
  for (const SymbolRef &Symbol : File.symbols()) {
    if (orFail(Symbol.getName()) != Metadata.Symbol + ".kd")
      continue;
    std::memcpy(&Descriptor, &Image[placeOf(Symbol)], sizeof Descriptor);
    Entry = Base + placeOf(Symbol) + Descriptor.kernel_code_entry_byte_offset;
  }
  if (Entry == 0)
    fail("it has no kernel '" + Name + "'");
  describeTarget(processorOf(File));
}

void Program::load(const ELF64LEObjectFile &File) {
  for (const ELFSectionRef Section : File.sections()) {
    if (!(Section.getFlags() & ELF::SHF_ALLOC) || Section.isBSS())
      continue;
    const uint64_t Place = placeOf(Section), End = Place + Section.getSize();
    Image.resize(std::max<uint64_t>(Image.size(), alignTo(End, 4)));
    IsCode.resize(Image.size() / 4);
    copy(orFail(Section.getContents()), Image.begin() + Place);
    if (Section.isText())
      IsCode.set(Place / 4, End / 4);
  }
  Code.resize(IsCode.size());
  for (const SectionRef &Section : File.sections()) {
    const section_iterator Patched = orFail(Section.getRelocatedSection());
    if (File.isRelocatableObject() && Patched != File.section_end() &&
        ELFSectionRef(*Patched).getFlags() & ELF::SHF_ALLOC &&
        orFail(Patched->getName()) != ".eh_frame")
      for (const RelocationRef &Relocation : Section.relocations())
        relocate(Relocation, placeOf(*Patched) + Relocation.getOffset(), Image);
  }
}

void Program::describeTarget(StringRef Processor) {
  using namespace amdhsa;
  Gpu.Is = familyOf(Processor);
  Gpu.WaveSize = Gpu.Is == Family::Cdna ? 64 : 32;
  if (Gpu.Is != Family::Cdna && Gpu.Is != Family::Gfx125 &&
      !(Descriptor.kernel_code_properties &
        KERNEL_CODE_PROPERTY_ENABLE_WAVEFRONT_SIZE32))
    fail("the interpreter runs " + Processor + " only with waves of 32 lanes");
  const unsigned Blocks =
      AMDHSA_BITS_GET(Descriptor.compute_pgm_rsrc1,
                      COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT);
  Gpu.Vgprs = (Blocks + 1) * (Gpu.Is == Family::Gfx125 ? 16 : 8);
  if (Gpu.Is == Family::Cdna) {
    const unsigned Quads = AMDHSA_BITS_GET(
        Descriptor.compute_pgm_rsrc3, COMPUTE_PGM_RSRC3_GFX90A_ACCUM_OFFSET);
    Gpu.Agprs = Gpu.Vgprs - 4 * (Quads + 1);
    Gpu.Vgprs -= Gpu.Agprs;
  }
  if (Gpu.Is == Family::Gfx125) {
    const uint8_t SetBanks[] = {TellingBanks, 0, 0x86, 0xbf};
    MCInst Inst;
    uint64_t Size = 0;
    Disassembler->getInstruction(Inst, Size, SetBanks, 0, nulls());
    compat::updateState(*Analysis, Inst, *Mc.Subtarget, 0);
  }
}

Program::Decoded Program::decode(uint64_t Offset) {
  MCInst Inst;
  uint64_t Size = 0;
  const uint32_t FirstWord = read32le(&Image[Offset]);
  if (Disassembler->getInstruction(Inst, Size,
                                   ArrayRef(Image).drop_front(Offset), Offset,
                                   nulls()) != MCDisassembler::Success)
    fail("LLVM cannot decode the instruction 0x" + utohexstr(FirstWord));
  std::string Printed;
  raw_string_ostream OS(Printed);
  // LLVM misprints a tuple that would run past the end of the last bank, as a
  // product's C can. So the order of a product's operands tells their fields.
  const bool IsProduct = Mc.Opcodes->getName(Inst.getOpcode()).contains("WMMA");
  Printer->setMCInstrAnalysis(IsProduct ? nullptr : Analysis.get());
  Printer->printInst(&Inst, Offset, "", *Mc.Subtarget, OS);
  const StringRef Text = StringRef(Printed).trim();
  SmallVector<Instruction, 2> Sides;
  for (const StringRef Side : split(Text, " :: "))
    Sides.emplace_back(Side, FirstWord);
  Action Run = bind(Sides, Gpu);
  if (!Run)
    fail("the interpreter does not know '" + Text + "'");
  for (const Instruction &Side : Sides)
    if (!Side.Modifiers.empty())
      fail("the interpreter does not know '" + Side.Modifiers.begin()->first +
           "' in '" + Text + "'");
  return {Text.str(), static_cast<unsigned>(Size), std::move(Run)};
}

const Program::Decoded *Program::at(uint64_t Address) {
  const uint64_t Word = (Address - Base) / 4;
  if (Address % 4 != 0 || Word >= Code.size() || !IsCode[Word])
    return nullptr;
  if (!Code[Word])
    Code[Word] = std::make_unique<Decoded>(decode(4 * Word));
  return Code[Word].get();
}

} // namespace coexec::execute
