//===- Kernel.h - A function of final machine code --------------*- C++ -*-===//

#ifndef COEXEC_OBJECT_KERNEL_H
#define COEXEC_OBJECT_KERNEL_H

#include "coexec/Model/Instruction.h"
#include "coexec/Model/Occupancy.h"
#include "coexec/Verify/FinalCode.h"
#include <optional>
#include <string>
#include <vector>

namespace coexec {

/// What the model does not need to know of an instruction, but a reader does.
struct Listing {
  uint64_t Offset = 0; ///< From the start of the function.
  std::string Text;
  std::string File;  ///< Empty where the line is one of the input itself.
  unsigned Line = 0; ///< 0 if unknown.
  std::optional<unsigned> Target; ///< The instruction that it branches to.
  bool FallsThrough = true;

  /// The source line, or else the offset.
  std::string place() const;
};

struct Kernel {
  std::string Name;
  Gpu Model;
  std::vector<Instruction> Code;
  std::vector<Listing> Lines; ///< One for each of Code.
  verify::FinalCode Final;    ///< The same instructions, for the verifier.
  /// Pasted code with no function around it.
  bool IsFragment = false;
  unsigned VectorRegisters = 0;
  unsigned ScratchBytes = 0;
  Launch Limits;
};

} // namespace coexec

#endif // COEXEC_OBJECT_KERNEL_H
