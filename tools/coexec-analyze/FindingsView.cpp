//===- FindingsView.cpp - What --verify found -----------------------------===//

#include "Views.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr int FormatVersion = 1;

/// Hand-written kernels are close by design, in thousands of places.
constexpr unsigned NotesShownOfEachKind = 3;

struct NoteKind {
  verify::Severity Is;
  StringRef Name;    ///< In JSON.
  StringRef Summary; ///< Follows "3 places".
};

constexpr NoteKind NoteKinds[] = {
    {verify::Severity::FirstStepping, "first_stepping",
     "unsafe on the A0 stepping only"},
    {verify::Severity::Unknown, "unknown", "that cannot be judged"},
    {verify::Severity::Close, "close", "closer than LLVM would pad"}};

bool isWrong(const verify::Finding &F) {
  return F.Is == verify::Severity::Wrong;
}

std::string describe(const Kernel &K, const verify::Finding &F) {
  const std::string Sentence = F.describe([&](unsigned Index) {
    const Listing &Line = K.Lines[Index];
    return "'" + Line.Text + "'" +
           (Index == F.Index ? "" : " at " + Line.place());
  });
  return printable(F.Is == verify::Severity::FirstStepping
                       ? "on the A0 stepping, " + Sentence
                       : Sentence);
}

void printKernel(StringRef Path, const Kernel &K,
                 ArrayRef<verify::Finding> Findings, raw_ostream &OS) {
  const size_t Wrong = count_if(Findings, isWrong);
  OS << formatv("{0}: {1} on {2}: {3}", printable(Path), readableName(K),
                K.target(),
                Wrong == 0 ? "no violations" : counted(Wrong, "violation"));
  bool HidesNotes = false;
  for (const NoteKind &Kind : NoteKinds) {
    const size_t Places = count_if(
        Findings, [&](const verify::Finding &F) { return F.Is == Kind.Is; });
    if (Places != 0)
      OS << ", " << counted(Places, "place") << ' ' << Kind.Summary;
    HidesNotes |= Places > NotesShownOfEachKind;
  }
  OS << '\n';
  std::map<verify::Severity, unsigned> Seen;
  for (const verify::Finding &F : Findings)
    if (isWrong(F) || ++Seen[F.Is] <= NotesShownOfEachKind)
      OS << formatv("  {0}: {1}: {2} [{3}]\n",
                    printable(K.Lines[F.Index].place()),
                    isWrong(F) ? "error" : "note", describe(K, F),
                    verify::nameOf(F.Broken));
  if (HidesNotes)
    OS << formatv("  --json lists all {0} notes.\n", Findings.size() - Wrong);
  for (const std::string &Caveat : findCaveats(K))
    OS << "  Note: " << printable(Caveat) << ".\n";
}

json::Object findingToJson(const Kernel &K, const verify::Finding &F) {
  json::Object Fields{{"rule", verify::nameOf(F.Broken)},
                      {"message", describe(K, F)},
                      {"instruction", toJson(K.Lines[F.Index])}};
  if (F.Cause)
    Fields["cause"] = toJson(K.Lines[*F.Cause]);
  for (const NoteKind &Kind : NoteKinds)
    if (F.Is == Kind.Is)
      Fields["kind"] = Kind.Name;
  return Fields;
}

json::Object kernelToJson(size_t Input, const Kernel &K,
                          ArrayRef<verify::Finding> Findings) {
  json::Array Violations;
  json::Array Notes;
  for (const verify::Finding &F : Findings)
    (isWrong(F) ? Violations : Notes).push_back(findingToJson(K, F));
  return json::Object{
      {"input", Input},
      {"name", printable(K.Name)},
      {"gpu", K.Model.Name},
      {"target", K.target()},
      {"violations", std::move(Violations)},
      {"notes", std::move(Notes)},
      {"caveats", json::Array(map_range(findCaveats(K), printable))}};
}

} // namespace

bool printFindings(Builds All, raw_ostream &OS) {
  bool IsRight = true;
  for (const Build &B : All) {
    B.forEachKernel([&](const Kernel &K) {
      const std::vector<verify::Finding> Findings = verify::verify(K.Final);
      IsRight &= none_of(Findings, isWrong);
      printKernel(B.Path == "-" ? "<stdin>" : B.Path, K, Findings, OS);
    });
    printSkipped(B, OS);
  }
  return IsRight;
}

bool writeFindingsJson(Builds All, raw_ostream &OS) {
  bool IsRight = true;
  json::OStream Out(OS, /*IndentSize=*/1);
  Out.object([&] {
    Out.attributeArray("kernels", [&] {
      for (size_t Input = 0; Input < All.size(); ++Input)
        All[Input].forEachKernel([&](const Kernel &K) {
          const std::vector<verify::Finding> Findings = verify::verify(K.Final);
          IsRight &= none_of(Findings, isWrong);
          Out.value(kernelToJson(Input, K, Findings));
        });
    });
    Out.attribute("skipped", skippedToJson(All));
    Out.attribute("version", FormatVersion);
  });
  OS << '\n';
  return IsRight;
}

} // namespace coexec
