//===- Program.h - A code object, loaded and decoded ------------*- C++ -*-===//

#ifndef COEXEC_TEST_EXECUTE_PROGRAM_H
#define COEXEC_TEST_EXECUTE_PROGRAM_H

#include "Machine.h"
#include "coexec/Object/McTarget.h"
#include "coexec/Object/Metadata.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrAnalysis.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/AMDHSAKernelDescriptor.h"

namespace coexec::execute {

/// One kernel of a code object, which may be linked or not, with all that it
/// may call. Ends the process with an error at what it cannot read or execute.
class Program {
public:
  /// Without a name, it takes the first kernel.
  Program(const llvm::object::ELF64LEObjectFile &File, llvm::StringRef Name,
          uint64_t Base = uint64_t{3} << 44);

  struct Decoded {
    std::string Text;
    unsigned Size = 0;
    Action Run;
  };
  /// Null if the address is not in the code.
  const Decoded *at(uint64_t Address);

  const uint64_t Base;
  Target Gpu;
  KernelMetadata Metadata;
  llvm::amdhsa::kernel_descriptor_t Descriptor;
  uint64_t Entry = 0;
  std::vector<uint8_t> Image; ///< What lies at Base.

private:
  void load(const llvm::object::ELF64LEObjectFile &File);
  void describeTarget(llvm::StringRef Processor);
  Decoded decode(uint64_t Offset);

  McTarget Mc;
  llvm::MCContext Context;
  std::unique_ptr<llvm::MCDisassembler> Disassembler;
  std::unique_ptr<llvm::MCInstrAnalysis> Analysis;
  std::unique_ptr<llvm::MCInstPrinter> Printer;
  std::vector<std::unique_ptr<Decoded>> Code; ///< By word of the image.
  llvm::BitVector IsCode;
};

[[noreturn]] void fail(const llvm::Twine &Message);

} // namespace coexec::execute

#endif // COEXEC_TEST_EXECUTE_PROGRAM_H
