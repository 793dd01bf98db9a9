//===- PageView.cpp - One self-contained HTML page ------------------------===//

#include "PageTemplate.h"
#include "Views.h"

using namespace llvm;

namespace coexec {

static json::Value timelineOf(const LoopReport &Loop) {
  json::Array Code;
  for (unsigned Step = 0; Step < Loop.Body.size(); ++Step) {
    const Listing &Line = Loop.line(Step);
    Code.push_back(json::Object{{"offset", Line.Offset},
                                {"text", printable(Line.Text)},
                                {"place", printable(Line.place())},
                                {"unit", nameOf(Loop.op(Step).unit())}});
  }
  const Lanes Laid(Loop);
  json::Array Slices;
  for (const Slice &S : Laid.Slices)
    Slices.push_back(json::Array{S.Lane, S.Begin, S.End, S.Step,
                                 S.Stalled ? stallLabel(*S.Stalled) : ""});
  return json::Object{{"code", std::move(Code)},
                      {"lanes", json::Array(Laid.Names)},
                      {"slices", std::move(Slices)}};
}

void writePage(Builds All, raw_ostream &OS) {
  json::Array Inputs;
  for (const Build &B : All) {
    json::Array Kernels;
    for (const KernelReport &Report : B.Reports) {
      json::Object Fields = toJson(Report);
      Fields["title"] = readableName(*Report.Subject);
      Fields["timelines"] =
          json::Array(map_range(Report.timelines(), timelineOf));
      Kernels.push_back(std::move(Fields));
    }
    Inputs.push_back(json::Object{{"path", printable(B.Path)},
                                  {"kernels", std::move(Kernels)}});
  }
  std::string Data;
  raw_string_ostream(Data) << json::Value(std::move(Inputs));
  const auto [Before, After] = PageTemplate.split("%DATA%");
  OS << Before;
  // With no '<' in it, nothing in the data can end its element.
  for (const char C : Data)
    OS << (C == '<' ? "\\u003c" : StringRef(&C, 1));
  OS << After;
}

} // namespace coexec
