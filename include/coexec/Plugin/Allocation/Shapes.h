//===- Shapes.h - When each part of a value needs its register -*- C++ -*-===//
//
// Time counts only the slots at which a segment starts, since of two segments
// that overlap, one holds the other's start. Unlike distances between slots,
// those counts are the same in a trial compile and in the real one.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_ALLOCATION_SHAPES_H
#define COEXEC_PLUGIN_ALLOCATION_SHAPES_H

#include "llvm/CodeGen/LiveIntervals.h"

namespace coexec {

struct Stretch {
  unsigned Unit; ///< Counted from the first register unit of the value.
  unsigned Begin, End;
};

struct Shape {
  const llvm::LiveInterval *Of;
  unsigned Width = 0;  ///< In register units.
  unsigned Length = 0; ///< For how long any unit is live.
  unsigned Begin = 0;
  llvm::SmallVector<Stretch, 2> Stretches = {};
};

struct Shapes {
  Shapes(const llvm::MachineRegisterInfo &MRI, llvm::LiveIntervals &LIS);

  std::vector<Shape> All; ///< One for each virtual register that is named.
  unsigned Duration = 0;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_ALLOCATION_SHAPES_H
