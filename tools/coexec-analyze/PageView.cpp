//===- PageView.cpp - One self-contained HTML page ------------------------===//

#include "PageTemplate.h"
#include "Views.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace coexec {
namespace {

/// A browser opens so much at once. It holds some dozens of large kernels.
constexpr uint64_t MaxPageBytes = 16 << 20;

/// For inlined code, it adds the text of the line that calls it.
void addSource(const Listing &Line, SourceFiles &Sources, json::Object &Texts) {
  const StringRef Text = Line.CallerLine != 0
                             ? Sources.line(Line.CallerFile, Line.CallerLine)
                             : Sources.line(Line.File, Line.Line);
  if (!Text.empty())
    Texts[printable(Line.place())] = printable(Text);
}

/// Its rows are lists, since a json::Object takes kilobytes.
json::Value timelineOf(const KernelReport &Report, const LoopReport &Loop,
                       SourceFiles &Sources) {
  json::Array Code;
  json::Object Texts;
  for (unsigned Step = 0; Step < Loop.Body.size(); ++Step) {
    const Listing &Line = Loop.line(Step);
    Code.push_back(json::Array{Line.Offset, printable(Line.Text),
                               printable(Line.place()),
                               nameOf(Loop.op(Step).unit())});
    addSource(Line, Sources, Texts);
  }
  const Lanes Laid(Report, Loop);
  json::Array Slices;
  for (const Slice &S : Laid.Slices)
    Slices.push_back(json::Array{S.Lane, S.Begin, S.End, S.Step,
                                 S.Stalled ? stallLabel(*S.Stalled) : ""});
  return json::Object{{"code", std::move(Code)},
                      {"sources", std::move(Texts)},
                      {"lanes", json::Array(Laid.Names)},
                      {"slices", std::move(Slices)}};
}

json::Value kernelOf(const KernelReport &Report, SourceFiles &Sources) {
  json::Object Fields = toJson(Report);
  Fields["title"] = printable(demangle(Report.Subject->Name));
  json::Array Timelines;
  for (const LoopReport &Loop : Report.timelines())
    Timelines.push_back(timelineOf(Report, Loop, Sources));
  Fields["timelines"] = std::move(Timelines);
  return Fields;
}

bool hasMatrixWork(const Kernel &K) {
  return any_of(K.Code,
                [](const Instruction &I) { return I.Op.Is == Kind::Matrix; });
}

/// With no '<' in it, nothing in the data can end its element.
std::string escaped(const json::Value &Value) {
  std::string Plain;
  raw_string_ostream(Plain) << Value;
  std::string Text;
  for (const char C : Plain)
    Text += C == '<' ? "\\u003c" : StringRef(&C, 1);
  return Text;
}

/// Writes kernels until it has \p Budget bytes, those with matrix work first.
void writeKernels(const Build &B, Build::KernelFilter IsWanted, uint64_t Budget,
                  StringSet<> &Written, json::OStream &Out) {
  uint64_t Bytes = 0;
  for (const bool WantsMatrixWork : {true, false}) {
    if (Bytes >= Budget)
      break;
    B.forEachReport(
        [&](const Kernel &K) {
          return Bytes < Budget && hasMatrixWork(K) == WantsMatrixWork &&
                 IsWanted(K);
        },
        [&](const KernelReport &Report, SourceFiles &Sources) {
          const std::string Text = escaped(kernelOf(Report, Sources));
          Out.rawValue(Text);
          Bytes += Text.size();
          Written.insert(Report.Subject->Name);
        });
  }
}

} // namespace

void writePage(Builds All, raw_ostream &OS) {
  const auto [Before, After] = PageTemplate.split("%DATA%");
  OS << Before;
  StringSet<> Written;
  json::OStream Out(OS);
  Out.arrayBegin();
  for (const Build &B : All) {
    // The second build is shown only beside the first. It has more room, so
    // that longer code does not leave the last kernels without their partners.
    const bool IsFirst = &B == All.begin();
    const auto IsWanted = [&](const Kernel &K) {
      return IsFirst || B.KernelCount == 1 || Written.contains(K.Name);
    };
    Out.object([&] {
      Out.attributeBegin("path");
      Out.rawValue(escaped(printable(B.Path)));
      Out.attributeEnd();
      Out.attribute("count", B.KernelCount);
      Out.attributeArray("kernels", [&] {
        writeKernels(B, IsWanted,
                     IsFirst ? MaxPageBytes / All.size() : MaxPageBytes,
                     Written, Out);
      });
    });
  }
  Out.arrayEnd();
  OS << After;
}

} // namespace coexec
