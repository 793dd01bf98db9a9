//===- Effects.h - What a launch of a kernel can change ---------*- C++ -*-===//
//
// A kernel may be launched for a trial if all that it writes can be swapped for
// a copy, and it deals with nothing else outside itself.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MEASURE_EFFECTS_H
#define COEXEC_MEASURE_EFFECTS_H

#include "coexec/Support/Serialize.h"
#include "llvm/IR/Module.h"

namespace coexec::measure {

using coexec::fromJSON;
using coexec::toJSON;

enum class ParameterKind { Pointer, Flag, Number, Structure };
constexpr auto enumNames(ParameterKind) {
  return std::array{"pointer", "flag", "number", "structure"};
}

/// An integer that is cast to a pointer is read and written like one.
struct ParameterUse {
  ParameterKind Kind = ParameterKind::Number;
  bool IsRead = false;
  bool IsWritten = false;
  /// It points to a table of pointers, through which the kernel does these.
  bool IsReadThrough = false;
  bool IsWrittenThrough = false;
  /// The parameters that decide how far from it the kernel reaches, or how far
  /// from its entries the kernel writes.
  std::vector<uint64_t> Offsets;

  void fields(auto &&Field) {
    Field("kind", Kind);
    Field("is_read", IsRead);
    Field("is_written", IsWritten);
    Field("is_read_through", IsReadThrough);
    Field("is_written_through", IsWrittenThrough);
    Field("offsets", Offsets);
  }
};

struct Effects {
  std::string Obstacle; ///< Why there can be no trial; empty if there can.
  bool HasFloatAtomics = false;
  std::vector<ParameterUse> Parameters;

  void fields(auto &&Field) {
    Field("obstacle", Obstacle);
    Field("has_float_atomics", HasFloatAtomics);
    Field("parameters", Parameters);
  }
};

/// \p M must have one kernel. All its other functions count as called.
llvm::Expected<Effects> findEffects(llvm::Module &M);

} // namespace coexec::measure

#endif // COEXEC_MEASURE_EFFECTS_H
