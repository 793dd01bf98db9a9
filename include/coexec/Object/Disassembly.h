//===- Disassembly.h - Reads llvm-objdump's listings ------------*- C++ -*-===//
//
//   0000000000001700 <gemm>:
//       s_load_dword s8, s[0:1], 0x18   // 000000001700: C0020200 00000018
//
// The words after each instruction are read, not its text. So it does not
// matter which LLVM printed it, or whether that one knew the instruction.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_OBJECT_DISASSEMBLY_H
#define COEXEC_OBJECT_DISASSEMBLY_H

#include "coexec/Object/Decoder.h"

namespace coexec {

struct ListedFunction {
  std::string Name;
  std::vector<uint8_t> Bytes = {};
  std::vector<Listing> Lines = {}; ///< Their offsets and places only.
};

/// Whether \p Text has a label as a disassembler prints them.
bool isDisassembly(llvm::StringRef Text);

llvm::Expected<std::vector<ListedFunction>>
readDisassembly(llvm::StringRef Text);

llvm::Expected<Kernel> decodeListed(const ListedFunction &Function,
                                    Decoder &Decode);

} // namespace coexec

#endif // COEXEC_OBJECT_DISASSEMBLY_H
