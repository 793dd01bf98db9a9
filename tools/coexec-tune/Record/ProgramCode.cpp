//===- ProgramCode.cpp - A code object that a program has loaded ----------===//
//
// The program waits while we look at each kernel that it launches, and one code
// object may have thousands. So its tables are read once, and a kernel's
// instructions only as far as their opcodes.
//
//===----------------------------------------------------------------------===//

#include "ProgramCode.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Model/Opcodes.h"
#include "coexec/Model/Targets.h"
#include "coexec/Object/CodeObject.h"
#include "coexec/Object/Containers.h"
#include "coexec/Object/McTarget.h"
#include "coexec/Verify/Opcodes.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace llvm;

namespace coexec::tune {
namespace {

struct Findings {
  bool HasMatrixWork = false;
  bool Calls = false;
};

Findings scan(ArrayRef<StringRef> Functions, const Gpu &Model) {
  const McTarget Mc(Model.Name, "");
  MCContext Context =
      compat::makeContext(*Mc.Syntax, *Mc.Registers, *Mc.Subtarget);
  const std::unique_ptr<MCDisassembler> Disassembler(
      Mc.Target->createMCDisassembler(*Mc.Subtarget, Context));
  BitVector Seen(Mc.Opcodes->getNumOpcodes());
  Findings Found;
  for (StringRef Rest : Functions)
    for (uint64_t Size = 0; !Rest.empty() && !Found.HasMatrixWork;
         Rest = Rest.substr(std::max<uint64_t>(Size, 4))) {
      MCInst Inst;
      if (Disassembler->getInstruction(Inst, Size, arrayRefFromStringRef(Rest),
                                       0, nulls()) != MCDisassembler::Success ||
          Seen[Inst.getOpcode()])
        continue;
      Seen.set(Inst.getOpcode());
      const StringRef Name = Mc.Opcodes->getName(Inst.getOpcode());
      Found.HasMatrixWork = verify::mentionsMatrixWork(Name);
      Found.Calls |=
          OpcodeRef(Inst.getOpcode(), *Mc.Opcodes).is(OpcodeTrait::Call);
    }
  return Found;
}

/// Clang makes these for HIP's own use. A managed variable has a second symbol,
/// by which HIP finds its storage.
bool isBookkeeping(StringRef Symbol) {
  return Symbol.ends_with(".kd") || Symbol.ends_with(".managed") ||
         Symbol.starts_with("__hip_cuid_") || Symbol.starts_with("__clang_");
}

} // namespace

Expected<std::shared_ptr<const ProgramCode>>
ProgramCode::choose(StringRef Image, StringRef Target) {
  if (Image.empty())
    return createStringError("it is neither an ELF file nor a bundle that "
                             "states its size");
  Expected<CodeObjects> Found = findCodeObjects({Image, "image"});
  if (!Found)
    return Found.takeError();
  // HIP prefers the device's own code to a generic target's.
  StringRef Chosen;
  for (const auto &[Bytes, Its] : Found->Images)
    if (Its.empty() || (runsOn(Its, Target) &&
                        (Chosen.empty() || !isGeneric(processorOf(Its)))))
      Chosen = Bytes;
  if (Chosen.empty())
    return createStringError("it has no machine code for " + Target);
  auto Code = std::make_shared<ProgramCode>();
  Code->Bytes = Chosen;
  // This also checks the tables that index() reads.
  if (Error E = gpuOfCodeObject(Code->Bytes).moveInto(Code->Model))
    return E;
  if (!Code->Model)
    return createStringError("CoExec does not support " + processorOf(Target));
  if (Error E = Code->index())
    return E;
  return Code;
}

Error ProgramCode::index() {
  auto Described = readKernelMetadata(Bytes);
  if (!Described)
    return Described.takeError();
  for (const KernelMetadata &K : *Described)
    Kernels[K.Symbol] = K;

  auto Listed = listFunctions(Bytes);
  if (!Listed)
    return Listed.takeError();
  std::vector<StringRef> Callees;
  for (const auto &[Symbol, Code] : *Listed) {
    Functions[Symbol] = Code;
    if (!Kernels.contains(Symbol))
      Callees.push_back(Code);
  }
  HasMatrixCallee = !Callees.empty() && scan(Callees, *Model).HasMatrixWork;

  auto File = object::ELF64LEObjectFile::create({Bytes, "image"});
  if (!File)
    return File.takeError();
  for (const object::ELFSymbolRef Symbol :
       File->symbols().empty() ? File->getDynamicSymbolIterators()
                               : File->symbols()) {
    const auto Name = expectedToOptional(Symbol.getName());
    const auto Where = expectedToOptional(Symbol.getSection());
    if (!Name || !Where || *Where == File->section_end() ||
        Symbol.getELFType() != ELF::STT_OBJECT || Symbol.getSize() == 0 ||
        isBookkeeping(*Name))
      continue;
    const object::ELFSectionRef Section = **Where;
    Variables.push_back({Name->str(), Symbol.getBinding() != ELF::STB_LOCAL,
                         (Section.getFlags() & ELF::SHF_WRITE) != 0});
  }
  return Error::success();
}

const KernelMetadata *ProgramCode::findKernel(StringRef Symbol) const {
  const auto Found = Kernels.find(Symbol);
  return Found == Kernels.end() ? nullptr : &Found->second;
}

bool ProgramCode::reachesMatrixWork(StringRef Symbol) const {
  const Findings Own = scan(codeOf(Symbol), *Model);
  return Own.HasMatrixWork || (Own.Calls && HasMatrixCallee);
}

} // namespace coexec::tune
