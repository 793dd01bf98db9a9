//===- TimelineView.cpp - One iteration, cycle by cycle -------------------===//
//
//   cycle wave units  instruction
//       0    0 ..L.   ds_read_b128 v[0:3], v8
//      17    0 ....   s_waitcnt lgkmcnt(0)    <- 16: wait for LDS
//      18    0 M...   v_mfma_f32_16x16x32_f16 ...
//      20    0 MV..   v_add_f32_e32 v9, v9, v10
//
// The letters are the units that are busy as it issues: Matrix, Vector, LDS and
// Global memory. The add runs under the product; the wait cost 16 cycles.
//
//===----------------------------------------------------------------------===//

#include "Views.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {

static void printLoop(const KernelReport &Report, const LoopReport &Loop,
                      raw_ostream &OS) {
  OS << formatv("\nModelled timeline of {0} in {1}\n"
                "Busy units: Matrix, Vector, LDS, Global memory\n\n"
                "cycle wave units  instruction\n",
                nameOf(Loop), readableName(*Loop.Owner));
  constexpr StringRef LetterOfUnit = "MVVLG.";
  std::map<char, Cycle> BusyUntil;
  for (const auto &[Event, Stalled] : Report.eventsOf(Loop)) {
    if (Event.Iteration != 0)
      break;
    const Operation &Op = Loop.op(Event.Index);
    const Cycle Time = Event.Issued.Time;
    Cycle &Until = BusyUntil[LetterOfUnit[indexOf(Op.unit())]];
    Until = std::max(Until, Op.accessesMemory() ? Event.Done : Time + Op.Busy);
    OS << formatv("{0,5} {1,4} ", Time, Event.Wave);
    for (const char Letter : StringRef("MVLG"))
      OS << (BusyUntil[Letter] > Time ? Letter : '.');
    OS << "   " << printable(Loop.line(Event.Index).Text);
    if (Stalled)
      OS << formatv("    <- {0}: {1}", Time - Event.Ready,
                    stallLabel(*Stalled));
    OS << '\n';
  }
}

void printTimeline(const Build &B, raw_ostream &OS) {
  B.forEachReport([&](const KernelReport &Report) {
    for (const LoopReport &Loop : Report.timelines())
      printLoop(Report, Loop, OS);
  });
}

} // namespace coexec
