//===- Parameters.h - A kernel's parameters, member by member ---*- C++ -*-===//

#ifndef COEXEC_TUNE_COMPILE_PARAMETERS_H
#define COEXEC_TUNE_COMPILE_PARAMETERS_H

#include "coexec/Object/Metadata.h"
#include "coexec/Tune/Input/Dispatch.h"

namespace coexec::tune {

/// A scalar or a pointer, as a launch file lists them.
struct FlatParameter {
  std::string Name;                        ///< Such as Shape.Strides[1].
  ArgumentKind Kind = ArgumentKind::Value; ///< A pointer to const is an input.
  Element Type = Element::U8;              ///< For a pointer, its target's.
  /// It stands for padding, or for bytes whose meaning is not known.
  bool IsOpaque = false;
};

/// For each of \p Kernels, a list that bindArguments lays out as the compiler
/// did. Names and types come from the debug information of \p Image, and only
/// sizes are known without it.
llvm::Expected<std::vector<std::vector<FlatParameter>>>
flattenParameters(llvm::StringRef Image,
                  llvm::ArrayRef<KernelMetadata> Kernels);

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_PARAMETERS_H
