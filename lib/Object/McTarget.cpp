//===- McTarget.cpp - LLVM's MC layer for one GPU -------------------------===//

#include "coexec/Object/McTarget.h"
#include "coexec/Model/Gpu.h"
#include "llvm/Support/TargetSelect.h"
#include <mutex>

using namespace llvm;

namespace coexec {

McTarget::McTarget(StringRef GpuName, StringRef Features) {
  static std::once_flag Registered;
  std::call_once(Registered, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmParser();
    LLVMInitializeAMDGPUDisassembler();
  });
  std::string Unused;
  Target = TargetRegistry::lookupTarget(Triple, Unused);
  Registers.reset(Target->createMCRegInfo(Triple));
  Syntax.reset(Target->createMCAsmInfo(*Registers, Triple, Options));
  Opcodes.reset(Target->createMCInstrInfo());
  if (const Gpu *G = findGpu(GpuName); G && !G->EncodedAs.empty())
    GpuName = G->EncodedAs;
  Subtarget.reset(Target->createMCSubtargetInfo(Triple, GpuName, Features));
}

} // namespace coexec
