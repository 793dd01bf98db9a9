//===- WorkgroupEvents.h - What other waves can notice ----------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_TRANSFORMS_MEMORY_WORKGROUPEVENTS_H
#define COEXEC_PLUGIN_TRANSFORMS_MEMORY_WORKGROUPEVENTS_H

#include "llvm/CodeGen/MachineBasicBlock.h"

namespace coexec {

enum class Event : uint8_t {
  None,
  Wait, ///< Or an async mark.
  Acquire,
  Release,
  LdsFence, ///< Either of those, if the author has narrowed it.
  Signal,
  BarrierWait,
  Barrier,
  Write, ///< Of global memory.
  /// The same by a path that a fence does not wait for, as a copy from LDS
  /// takes.
  UnfencedWrite,
  Message, ///< Could tell another wave to go ahead, or be told so.
};

Event eventOf(const llvm::MachineInstr &MI);

inline bool isWrite(const llvm::MachineInstr &MI) {
  return eventOf(MI) >= Event::Write;
}

/// The instructions of \p MBB, with the members of a bundle in its place.
inline auto unbundled(llvm::MachineBasicBlock &MBB) {
  return llvm::make_filter_range(
      MBB.instrs(),
      [](const llvm::MachineInstr &MI) { return !MI.isBundle(); });
}

} // namespace coexec

#endif // COEXEC_PLUGIN_TRANSFORMS_MEMORY_WORKGROUPEVENTS_H
