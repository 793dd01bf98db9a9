//===- SourceLines.h - Where each instruction comes from --------*- C++ -*-===//

#ifndef COEXEC_OBJECT_SOURCELINES_H
#define COEXEC_OBJECT_SOURCELINES_H

#include "coexec/Code/Kernel.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"

namespace coexec {

/// Damage to the debug information is no reason to refuse the code.
std::unique_ptr<llvm::DWARFContext>
readDebugInfo(const llvm::object::ObjectFile &File);

class SourceLines {
public:
  explicit SourceLines(const llvm::object::ObjectFile &File)
      : Debug(readDebugInfo(File)) {}

  /// Sets the file, the line and the caller of \p Line, if they are known.
  void locate(llvm::object::SectionedAddress Address, Listing &Line);

private:
  bool hasInlining(llvm::DWARFUnit &Unit);

  std::unique_ptr<llvm::DWARFContext> Debug;
  llvm::DenseMap<const llvm::DWARFUnit *, bool> Inlining;
};

} // namespace coexec

#endif // COEXEC_OBJECT_SOURCELINES_H
