//===- LlvmVersions.h - What differs between LLVM releases ------*- C++ -*-===//

#ifndef COEXEC_LLVMVERSIONS_H
#define COEXEC_LLVMVERSIONS_H

#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInstrAnalysis.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

namespace coexec::compat {

#if LLVM_VERSION_MAJOR >= 23
constexpr bool LlvmHasCoExec = true;
/// LLVM leaves out an s_wait_xcnt that a branch on the way makes redundant.
constexpr bool BranchesDrainTranslations = true;

inline bool splitsWorkgroups(const llvm::Function &F,
                             const llvm::MCSubtargetInfo &) {
  return F.hasFnAttribute("amdgpu-tg-split");
}

inline llvm::MCContext makeContext(const llvm::MCAsmInfo &Syntax,
                                   const llvm::MCRegisterInfo &Registers,
                                   const llvm::MCSubtargetInfo &STI,
                                   const llvm::SourceMgr *Sources = nullptr) {
  return llvm::MCContext(STI.getTargetTriple(), Syntax, Registers, STI,
                         Sources);
}

inline llvm::MCTargetAsmParser *
makeTargetParser(const llvm::Target &T, const llvm::MCSubtargetInfo &STI,
                 llvm::MCAsmParser &Parser, const llvm::MCInstrInfo &Opcodes,
                 const llvm::MCTargetOptions &) {
  return T.createMCAsmParser(STI, Parser, Opcodes);
}

inline void updateState(llvm::MCInstrAnalysis &Analysis, const llvm::MCInst &I,
                        const llvm::MCSubtargetInfo &STI, uint64_t Address) {
  Analysis.updateState(I, &STI, Address);
}

inline const llvm::MCAsmInfo &syntaxOf(const llvm::MCContext &Context) {
  return Context.getAsmInfo();
}

inline bool moduleAssemblyHas(const llvm::Module &M, llvm::StringRef Word) {
  return llvm::any_of(M.getModuleInlineAsm(), [&](const auto &Fragment) {
    return llvm::StringRef(Fragment.Asm).contains_insensitive(Word);
  });
}

inline llvm::StringRef nameOf(const llvm::SubtargetFeatureKV &Feature) {
  return Feature.key();
}

inline void applyCodeGenFlags(llvm::Module &M, llvm::StringRef Gpu,
                              llvm::StringRef Features) {
  llvm::codegen::setFunctionAttributes(M, Gpu, Features);
}
#else
constexpr bool LlvmHasCoExec = false;
constexpr bool BranchesDrainTranslations = false;

inline bool splitsWorkgroups(const llvm::Function &,
                             const llvm::MCSubtargetInfo &STI) {
  return STI.checkFeatures("+tgsplit");
}

inline llvm::MCContext makeContext(const llvm::MCAsmInfo &Syntax,
                                   const llvm::MCRegisterInfo &Registers,
                                   const llvm::MCSubtargetInfo &STI,
                                   const llvm::SourceMgr *Sources = nullptr) {
  return llvm::MCContext(STI.getTargetTriple(), &Syntax, &Registers, &STI,
                         Sources);
}

inline llvm::MCTargetAsmParser *
makeTargetParser(const llvm::Target &T, const llvm::MCSubtargetInfo &STI,
                 llvm::MCAsmParser &Parser, const llvm::MCInstrInfo &Opcodes,
                 const llvm::MCTargetOptions &Options) {
  return T.createMCAsmParser(STI, Parser, Opcodes, Options);
}

inline void updateState(llvm::MCInstrAnalysis &Analysis, const llvm::MCInst &I,
                        const llvm::MCSubtargetInfo &, uint64_t Address) {
  Analysis.updateState(I, Address);
}

inline const llvm::MCAsmInfo &syntaxOf(const llvm::MCContext &Context) {
  return *Context.getAsmInfo();
}

inline bool moduleAssemblyHas(const llvm::Module &M, llvm::StringRef Word) {
  return llvm::StringRef(M.getModuleInlineAsm()).contains_insensitive(Word);
}

inline llvm::StringRef nameOf(const llvm::SubtargetFeatureKV &Feature) {
  return Feature.Key;
}

inline void applyCodeGenFlags(llvm::Module &M, llvm::StringRef Gpu,
                              llvm::StringRef Features) {
  llvm::codegen::setFunctionAttributes(Gpu, Features, M);
}
#endif

} // namespace coexec::compat

#endif // COEXEC_LLVMVERSIONS_H
