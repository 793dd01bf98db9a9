//===- TraceView.cpp - A trace for ui.perfetto.dev ------------------------===//
//
// Trace Event JSON, with a process for each loop and a thread for each lane.
// One cycle shows as one microsecond.
//
//===----------------------------------------------------------------------===//

#include "Views.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {

static void writeLoop(const Build &B, const KernelReport &Report,
                      const LoopReport &Loop, unsigned Process,
                      json::OStream &Out) {
  const auto Describe = [&](StringRef What, size_t Thread,
                            json::Object Fields) {
    Out.value(json::Object{{"ph", "M"},
                           {"name", What},
                           {"pid", Process},
                           {"tid", Thread},
                           {"args", std::move(Fields)}});
  };
  const std::string Title =
      formatv("{0}: {1}, {2} (modelled; 1 us is 1 cycle)", B.Path,
              readableName(*Loop.Owner), nameOf(Loop));
  Describe("process_name", 0, json::Object{{"name", printable(Title)}});
  const Lanes Laid(Report, Loop);
  // A trace's thread IDs are global.
  const auto ThreadOf = [&](size_t Lane) { return 100 * Process + Lane + 1; };
  for (const auto &[Lane, Name] : enumerate(Laid.Names)) {
    Describe("thread_name", ThreadOf(Lane), json::Object{{"name", Name}});
    Describe("thread_sort_index", ThreadOf(Lane),
             json::Object{{"sort_index", Lane}});
  }
  for (const Slice &S : Laid.Slices) {
    const Listing &Line = Loop.line(S.Step);
    const StringRef Name = S.Stalled ? stallLabel(*S.Stalled)
                                     : StringRef(Line.Text).split(' ').first;
    Out.value(json::Object{
        {"ph", "X"},
        {"name", Name},
        {"cat", S.Stalled ? "stall" : nameOf(Loop.op(S.Step).unit())},
        {"pid", Process},
        {"tid", ThreadOf(S.Lane)},
        {"ts", S.Begin},
        {"dur", S.End - S.Begin},
        {"args", json::Object{{"instruction", printable(Line.Text)},
                              {"place", printable(Line.place())}}}});
  }
}

void writeTrace(Builds All, raw_ostream &OS) {
  json::OStream Out(OS);
  unsigned Process = 0;
  Out.object([&] {
    Out.attributeArray("traceEvents", [&] {
      for (const Build &B : All)
        B.forEachReport([&](const KernelReport &Report) {
          for (const LoopReport &Loop : Report.timelines())
            writeLoop(B, Report, Loop, ++Process, Out);
        });
    });
  });
}

} // namespace coexec
