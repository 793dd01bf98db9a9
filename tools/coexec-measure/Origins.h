//===- Origins.h - The parameters behind an address -------------*- C++ -*-===//
//
// An address is a base plus offsets. For
//
//   %row = load i64, ptr addrspace(1) %table
//   %base = inttoptr i64 %row to ptr addrspace(1)
//   %at = getelementptr half, ptr addrspace(1) %base, i32 %stride
//
// the base of %at is an entry of the parameter %table, and its offset depends
// on the parameter %stride.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MEASURE_ORIGINS_H
#define COEXEC_MEASURE_ORIGINS_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"
#include <set>

namespace coexec::measure {

/// An instruction's use of one pointer, outside LDS and scratch.
struct Access {
  const llvm::Instruction *At;
  const llvm::Value *Pointer; ///< Null if it is hidden in a descriptor.
  bool Reads, Writes;
  /// What a buffer instruction adds to the pointer.
  llvm::SmallVector<const llvm::Value *, 2> Offsets = {};
};

llvm::SmallVector<Access, 1> accessesOf(const llvm::Instruction &I);

/// The sets hold the numbers of the kernel's parameters.
struct Origins {
  std::set<unsigned> Bases;  ///< The base may be one of these...
  std::set<unsigned> Tables; ///< ...or be loaded from where one points.
  bool IsUnknown = false;    ///< Or it may come from elsewhere.
  /// Integers, and pointers to what is loaded, that the offsets depend on.
  std::set<unsigned> Offsets;
  /// An offset depends on a pointer, so it may lead to another allocation.
  bool MixesPointers = false;
};

Origins originsOf(const Access &A);

/// All that \p Values are computed from, as far back as loads from global
/// memory. It passes through LDS, where Triton changes a value's layout. With
/// \p OnlyMagnitudes it leaves out what cannot make a value larger, such as a
/// mask or a divisor.
llvm::SetVector<const llvm::Value *>
sourcesOf(llvm::ArrayRef<const llvm::Value *> Values, bool OnlyMagnitudes);

} // namespace coexec::measure

#endif // COEXEC_MEASURE_ORIGINS_H
