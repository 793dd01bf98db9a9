//===- Decoder.h - From bytes to the model's instructions -------*- C++ -*-===//

#ifndef COEXEC_OBJECT_DECODER_H
#define COEXEC_OBJECT_DECODER_H

#include "coexec/Code/Kernel.h"
#include "coexec/Isa/InstructionSet.h"
#include "coexec/Object/McTarget.h"
#include "coexec/Verify/Viewer.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrAnalysis.h"
#include "llvm/Support/Error.h"

namespace coexec {

class Decoder {
public:
  explicit Decoder(const Gpu &G);

  const Gpu &gpu() const { return Isa.gpu(); }

  /// Sets the file and line of a listing from its offset.
  using Locator = llvm::function_ref<void(Listing &)>;

  /// Fills in \p K's code, in both forms, its lines and its registers. Fails
  /// only past MaxKernelInstructions.
  llvm::Error decode(llvm::ArrayRef<uint8_t> Bytes, Locator Locate, Kernel &K);

private:
  std::optional<Instruction> translate(const llvm::MCInst &Inst,
                                       llvm::StringRef Text);

  McTarget Mc;
  llvm::MCContext Context;
  InstructionSet Isa;
  verify::Viewer View;
  std::unique_ptr<llvm::MCDisassembler> Disassembler;
  std::unique_ptr<llvm::MCInstrAnalysis> Analysis;
  std::unique_ptr<llvm::MCInstPrinter> Printer;
};

} // namespace coexec

#endif // COEXEC_OBJECT_DECODER_H
