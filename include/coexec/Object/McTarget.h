//===- McTarget.h - LLVM's MC layer for one GPU -----------------*- C++ -*-===//

#ifndef COEXEC_OBJECT_MCTARGET_H
#define COEXEC_OBJECT_MCTARGET_H

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"

namespace coexec {

struct McTarget {
  McTarget(llvm::StringRef GpuName, llvm::StringRef Features);

  llvm::Triple Triple{"amdgcn-amd-amdhsa"};
  llvm::MCTargetOptions Options;
  const llvm::Target *Target = nullptr;
  std::unique_ptr<llvm::MCRegisterInfo> Registers;
  std::unique_ptr<llvm::MCAsmInfo> Syntax;
  std::unique_ptr<llvm::MCInstrInfo> Opcodes;
  std::unique_ptr<llvm::MCSubtargetInfo> Subtarget;
};

} // namespace coexec

#endif // COEXEC_OBJECT_MCTARGET_H
