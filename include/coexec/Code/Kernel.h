//===- Kernel.h - A function of final machine code --------------*- C++ -*-===//
//
// The plugin makes one from a trial compile, and the object reader from bytes.
// The verifier, the judge and the analyser read nothing else.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CODE_KERNEL_H
#define COEXEC_CODE_KERNEL_H

#include "coexec/Model/Instruction.h"
#include "coexec/Model/Occupancy.h"
#include "coexec/Verify/FinalCode.h"
#include "llvm/Support/Error.h"
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace coexec {

/// What the model does not need to know of an instruction, but a reader does.
struct Listing {
  uint64_t Offset = 0; ///< From the start of the function.
  std::string Text;
  std::string File;  ///< Empty where the line is one of the input itself.
  unsigned Line = 0; ///< 0 if unknown.
  /// If that line was inlined, the line of the user's own that calls it.
  std::string CallerFile;
  unsigned CallerLine = 0;

  /// The source line, after its caller's; or else the offset.
  std::string place() const;
};

constexpr size_t MaxKernelInstructions = 500000;

/// The name of pasted code that has no function around it.
constexpr llvm::StringRef FragmentName = "(fragment)";

struct Kernel {
  std::string target() const { return (Model.Name + TargetSettings).str(); }
  bool isUntimedCall(unsigned Index) const {
    return Final[Index].has(verify::Call) &&
           !(HoldsCallees && Callees.contains(Index));
  }

  std::string Name;
  Gpu Model;
  std::string TargetSettings; ///< Such as ":xnack-".
  std::vector<Instruction> Code;
  std::vector<Listing> Lines; ///< One for each of Code; none in the plugin.
  verify::FinalCode Final;    ///< The same instructions, for the verifier.
  /// Pasted code with no function around it.
  bool IsFragment = false;
  unsigned VectorRegisters = 0;
  unsigned ScratchBytes = 0;
  Launch Limits;
  /// The instructions that we cannot decode or time, in order. In Code and in
  /// Final, each is a scalar instruction that does nothing.
  std::vector<unsigned> Untimed;
  /// By the index of the call, for each direct one within the code object that
  /// is not recursive.
  std::map<unsigned, std::shared_ptr<const Kernel>> Callees;
  bool HoldsCallees = false;        ///< The code of each follows its call.
  std::vector<std::string> Caveats; ///< What its file leaves in doubt.
};

/// What could be read of a file. The sentences say what is left out, and why.
struct KernelFile {
  std::vector<Kernel> Kernels;
  std::vector<std::string> SkippedKernels;
  std::vector<std::string> SkippedGpus;
};

/// Fails if \p K has an untimed instruction. Such code can be described, but
/// neither vouched for nor ranked.
llvm::Error checkUnderstood(const Kernel &K);

} // namespace coexec

#endif // COEXEC_CODE_KERNEL_H
