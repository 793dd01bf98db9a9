//===- Lanes.cpp - Events, laid out by unit and by wave -------------------===//

#include "Views.h"

using namespace llvm;

namespace coexec {

Lanes::Lanes(const KernelReport &Report, const LoopReport &Loop) {
  for (unsigned U = 0; U < NumUnits; ++U)
    Names.emplace_back(nameOf(static_cast<Unit>(U)));
  for (unsigned W = 0; W < Loop.Waves.waves(); ++W)
    Names.push_back("wave " + std::to_string(W));
  std::array<Cycle, NumUnits> Free{};
  for (const auto &[Event, Stalled] : Report.eventsOf(Loop)) {
    const Operation &Op = Loop.op(Event.Index);
    const Cycle Time = Event.Issued.Time;
    if (Stalled && Time > Event.Ready)
      Slices.push_back(
          {NumUnits + Event.Wave, Event.Ready, Time, Event.Index, Stalled});
    if (Op.Hold == 0)
      continue;
    Slices.push_back(
        {NumUnits + Event.Wave, Time, Time + Op.Hold, Event.Index, {}});
    // Transfers queue for their pipe, and waves share the scalar lane.
    const unsigned Lane = indexOf(Op.unit());
    const Cycle Start = std::max(Time, Free[Lane]);
    Free[Lane] = Start + Op.Busy;
    Slices.push_back({Lane, Start, Free[Lane], Event.Index, {}});
  }
}

} // namespace coexec
