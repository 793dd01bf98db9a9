//===- Summary.cpp - What was and was not recorded ------------------------===//

#include "Summary.h"
#include "../Options.h"
#include "ReachedMemory.h"
#include "coexec/Support/KernelName.h"
#include "coexec/Support/TargetId.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr size_t MostKernelsShown = 12;

std::string launches(uint64_t Count) { return counted(Count, "launch", "es"); }

size_t shapesOf(const RecordedKernel &K) {
  return count_if(K.Launches,
                  [](const RecordedLaunch &L) { return !L.Memory.empty(); });
}

/// The kernels of which one thing is said.
struct Affected {
  std::string describe() const {
    return Kernels.size() == 1 ? Kernels.front()
                               : formatv("{0} kernels, such as {1}",
                                         Kernels.size(), Kernels.front());
  }

  std::vector<std::string> Kernels;
  uint64_t Launches = 0;
};

void printGaps(ArrayRef<const RecordedKernel *> Kernels,
               const ShortNames &Names, const RecordingIndex &Index,
               const RecordTotals &Totals, raw_ostream &OS) {
  std::map<std::string, Affected> Omitted, Caveats;
  for (const RecordedKernel *K : Kernels) {
    for (const Omission &O : K->Omissions) {
      Omitted[O.Reason].Kernels.push_back(Names.at(K->Symbol));
      Omitted[O.Reason].Launches += O.Count;
    }
    std::set<std::string> Own;
    for (const RecordedLaunch &L : K->Launches)
      if (!L.Memory.empty())
        Own.insert(L.Caveats.begin(), L.Caveats.end());
    for (const std::string &Caveat : Own)
      Caveats[Caveat].Kernels.push_back(Names.at(K->Symbol));
  }
  if (!Caveats.empty())
    OS << "Recorded in part:\n";
  for (const auto &[Caveat, Those] : Caveats)
    OS << "  " << Those.describe() << ": " << Caveat << '\n';

  if (!Omitted.empty() || !Index.Omissions.empty() || Totals.PlainLaunches ||
      Totals.UnwantedLaunches)
    OS << "Not recorded:\n";
  for (const auto &[Reason, Those] : Omitted)
    OS << "  " << launches(Those.Launches) << " of " << Those.describe() << ": "
       << Reason << '\n';
  for (const Omission &O : Index.Omissions)
    OS << "  " << counted(O.Count, "time") << ", " << O.Reason << '\n';
  if (Totals.UnwantedLaunches)
    OS << "  " << launches(Totals.UnwantedLaunches)
       << " of kernels that --kernel leaves out\n";
  if (Totals.PlainLaunches)
    OS << "  " << launches(Totals.PlainLaunches)
       << " of kernels without matrix instructions\n";
}

} // namespace

std::string summarise(const RecordingIndex &Index, const RecordTotals &Totals) {
  if (Index.Kernels.empty() && Index.Omissions.empty() &&
      Totals.PlainLaunches + Totals.UnwantedLaunches == 0)
    return "coexec-tune: recorded nothing, since no launch of a HIP kernel was "
           "seen.\n";
  std::vector<const RecordedKernel *> Kernels;
  std::set<std::string> Symbols;
  size_t Shapes = 0;
  for (const RecordedKernel &K : Index.Kernels) {
    Kernels.push_back(&K);
    Symbols.insert(K.Symbol);
    Shapes += shapesOf(K);
  }
  sort(Kernels, [](const RecordedKernel *A, const RecordedKernel *B) {
    return std::tie(B->Count, A->Symbol, A) < std::tie(A->Count, B->Symbol, B);
  });
  const std::vector AllSymbols(Symbols.begin(), Symbols.end());
  const ShortNames Names = shortNamesOf(AllSymbols);

  std::string Text;
  raw_string_ostream OS(Text);
  OS << formatv("coexec-tune: recorded {0} of {1} in '{2}' ({3}).\n",
                counted(Shapes, "shape"),
                counted(Kernels.size(), "matrix kernel"), Totals.Folder,
                describeBytes(Totals.StoredBytes));
  if (!Kernels.empty())
    OS << "  launches  shapes  kernel\n";
  for (const RecordedKernel *K : ArrayRef(Kernels).take_front(MostKernelsShown))
    OS << formatv("{0,10}{1,8}  {2} for {3}\n", K->Count, shapesOf(*K),
                  Names.at(K->Symbol), processorOf(K->Target));
  if (Kernels.size() > MostKernelsShown)
    OS << formatv("  and {0} more, which {1} lists\n",
                  Kernels.size() - MostKernelsShown, RecordingIndexName);
  printGaps(Kernels, Names, Index, Totals, OS);
  for (const std::string &Name : Totals.KernelNames)
    if (findKernels(AllSymbols, Name).empty())
      OS << "No launch of a matrix kernel '" << Name
         << "' was seen, though --kernel names it.\n";
  if (!Kernels.empty())
    OS << "To tune them: coexec-tune run BUILD-FOLDER "
       << quotedForShell(Totals.Folder) << '\n';
  return printableLines(Text);
}

} // namespace coexec::tune
