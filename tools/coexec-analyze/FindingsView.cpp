//===- FindingsView.cpp - What --verify found -----------------------------===//

#include "Views.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr int FormatVersion = 1;

/// Hand-written kernels are close by design, in thousands of places.
constexpr unsigned CloseOnesShown = 3;

bool isWrong(const verify::Finding &F) {
  return F.Is == verify::Severity::Wrong;
}

std::string describe(const Kernel &K, const verify::Finding &F) {
  return printable(F.describe([&](unsigned Index) {
    const Listing &Line = K.Lines[Index];
    return "'" + Line.Text + "'" +
           (Index == F.Index ? "" : " at " + Line.place());
  }));
}

void printKernel(StringRef Path, const Kernel &K,
                 ArrayRef<verify::Finding> Findings, raw_ostream &OS) {
  const size_t Wrong = count_if(Findings, isWrong);
  const size_t Close = Findings.size() - Wrong;
  OS << formatv("{0}: {1} on {2}: {3} violation{4}", printable(Path),
                readableName(K), K.target(),
                Wrong == 0 ? "no" : std::to_string(Wrong),
                Wrong == 1 ? "" : "s");
  if (Close != 0)
    OS << formatv(", {0} place{1} closer than LLVM would pad", Close,
                  Close == 1 ? "" : "s");
  OS << '\n';
  unsigned Notes = 0;
  for (const verify::Finding &F : Findings)
    if (isWrong(F) || ++Notes <= CloseOnesShown)
      OS << formatv("  {0}: {1}: {2} [{3}]\n",
                    printable(K.Lines[F.Index].place()),
                    isWrong(F) ? "error" : "note", describe(K, F),
                    verify::nameOf(F.Broken));
  if (Close > CloseOnesShown)
    OS << formatv("  --json lists all {0} notes.\n", Close);
  for (const std::string &Caveat : findCaveats(K))
    OS << "  Note: " << printable(Caveat) << ".\n";
}

json::Object findingToJson(const Kernel &K, const verify::Finding &F) {
  json::Object Fields{{"rule", verify::nameOf(F.Broken)},
                      {"message", describe(K, F)},
                      {"instruction", toJson(K.Lines[F.Index])}};
  if (F.Cause)
    Fields["cause"] = toJson(K.Lines[*F.Cause]);
  return Fields;
}

} // namespace

void printFindings(Builds All, raw_ostream &OS) {
  for (const Build &B : All) {
    for (const auto &[K, Findings] : zip_equal(B.Read.Kernels, B.Findings))
      printKernel(B.Path == "-" ? "<stdin>" : B.Path, K, Findings, OS);
    printSkipped(B, OS);
  }
}

void writeFindingsJson(Builds All, raw_ostream &OS) {
  json::Array Kernels;
  for (const auto &[Input, B] : enumerate(All)) {
    for (const auto &[K, Findings] : zip_equal(B.Read.Kernels, B.Findings)) {
      json::Array Violations;
      json::Array Notes;
      for (const verify::Finding &F : Findings)
        (isWrong(F) ? Violations : Notes).push_back(findingToJson(K, F));
      Kernels.push_back(json::Object{
          {"input", Input},
          {"name", printable(K.Name)},
          {"gpu", K.Model.Name},
          {"target", K.target()},
          {"violations", std::move(Violations)},
          {"notes", std::move(Notes)},
          {"caveats", json::Array(map_range(findCaveats(K), printable))}});
    }
  }
  OS << formatv("{0:1}\n",
                json::Value(json::Object{{"version", FormatVersion},
                                         {"kernels", std::move(Kernels)},
                                         {"skipped", skippedToJson(All)}}));
}

} // namespace coexec
