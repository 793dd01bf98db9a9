//===- Summary.cpp - What --exec says as it ends --------------------------===//

#include "Summary.h"
#include "coexec/Support/KernelName.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Interception.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace coexec {

/// Of a kernel, or of a whole compile in which none was judged.
struct SummaryEntry {
  std::string Subject;
  std::string Kernel = {};
  bool TakesOurs = false;
  std::string Reason = {};
  std::optional<double> Gain = {};

  void fields(auto &&Field) {
    Field("subject", Subject);
    Field("kernel", Kernel);
    Field("takes_ours", TakesOurs);
    Field("reason", Reason);
    Field("gain", Gain);
  }
};

/// One line of the file.
struct SummaryRecord {
  std::vector<SummaryEntry> Entries;
  std::vector<SummaryEntry> Violations;

  void fields(auto &&Field) {
    Field("entries", Entries);
    Field("violations", Violations);
  }
};

namespace {

constexpr size_t MostKernels = 12, MostReasons = 8, MostWarnings = 4;
constexpr size_t LongestReason = 240;

std::string pathIn(StringRef Directory) {
  return (Directory + "/outcomes").str();
}

/// Negative if there is none. A process may outlive --exec, and by then anyone
/// can have put something else at the path.
int openOutcomes() {
  const char *Path = std::getenv(OutcomesVariable);
  const int File =
      Path ? open(Path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK) : -1;
  struct stat Status;
  if (File < 0 || (fstat(File, &Status) == 0 && S_ISREG(Status.st_mode) &&
                   Status.st_uid == geteuid()))
    return File;
  close(File);
  return -1;
}

/// Reasons that differ only in their figures, or in the kernel that they name,
/// are said once.
std::string gistOf(const SummaryEntry &V) {
  std::string Gist;
  for (StringRef Rest = V.Reason; !Rest.empty(); Rest = Rest.drop_front()) {
    if (!V.Kernel.empty())
      Rest.consume_front("'" + V.Kernel + "'");
    if (Rest.empty())
      break;
    if (!isDigit(Rest.front()))
      Gist += Rest.front();
  }
  return Gist;
}

class Printer {
public:
  Printer(ArrayRef<SummaryEntry> All, bool IsWhole, raw_ostream &OS)
      : IsWhole(IsWhole), OS(OS) {
    std::vector<std::string> Symbols;
    for (const SummaryEntry &V : All)
      if (!V.Kernel.empty())
        Symbols.push_back(V.Kernel);
    sort(Symbols);
    Symbols.erase(llvm::unique(Symbols), Symbols.end());
    Names = shortNamesOf(Symbols);
  }

  /// \p Taken has the best first.
  void printGains(ArrayRef<SummaryEntry> Taken) {
    const size_t Shown = shown(Taken.size(), MostKernels);
    for (const SummaryEntry &V : Taken.take_front(Shown)) {
      OS << "  " << gainOf(V) << "  " << nameOf(V);
      // Speed alone does not explain these.
      if (V.Gain.value_or(0) <= 1)
        OS << ": " << reasonOf(V);
      OS << '\n';
    }
    if (Shown < Taken.size())
      OS << "  and " << Taken.size() - Shown << " more, from "
         << gainOf(Taken[Shown]) << " down to " << gainOf(Taken.back()) << '\n';
  }

  void printReasons(ArrayRef<SummaryEntry> Entries, size_t Most) {
    std::map<std::pair<bool, std::string>, std::vector<const SummaryEntry *>>
        ByGist;
    for (const SummaryEntry &V : Entries)
      ByGist[{V.Kernel.empty(), gistOf(V)}].push_back(&V);
    auto Groups = to_vector(make_second_range(ByGist));
    sort(Groups, [](const auto &A, const auto &B) {
      return A.size() != B.size() ? A.size() > B.size() : A[0] < B[0];
    });
    const size_t Shown = shown(Groups.size(), Most);
    for (const auto &Group : ArrayRef(Groups).take_front(Shown))
      for (const SummaryEntry *V :
           ArrayRef(Group).take_front(shown(Group.size(), 1))) {
        OS << "  ";
        if (!IsWhole && Group.size() > 1)
          OS << counted(Group.size(), V->Kernel.empty() ? "compile" : "kernel")
             << ", such as ";
        OS << nameOf(*V) << ": " << reasonOf(*V) << '\n';
      }
    if (Shown < Groups.size())
      OS << "  and " << counted(Groups.size() - Shown, "rarer reason") << '\n';
  }

  bool hasLeftOut() const { return HasLeftOut; }

private:
  size_t shown(size_t Count, size_t Most) {
    HasLeftOut |= !IsWhole && Count > Most;
    return IsWhole ? Count : std::min(Count, Most);
  }

  static std::string gainOf(const SummaryEntry &V) {
    return V.Gain ? formatv("{0:F2}", *V.Gain).str() : "   ?";
  }

  std::string nameOf(const SummaryEntry &V) const {
    return printable(V.Kernel.empty()
                         ? V.Subject
                         : Names.at(V.Kernel) + " (" + V.Subject + ")");
  }

  std::string reasonOf(const SummaryEntry &V) {
    const std::string Line = join(split(V.Reason, '\n'), " ");
    const size_t Shown = shown(Line.size(), LongestReason);
    return printable(Line.substr(0, Shown)) +
           (Shown < Line.size() ? "..." : "");
  }

  ShortNames Names;
  bool IsWhole;
  bool HasLeftOut = false;
  raw_ostream &OS;
};

/// Compiles end in any order, and the summary should not show that.
void putInOrder(std::vector<SummaryEntry> &Entries) {
  const auto Rank = [](const SummaryEntry &V) {
    return std::tuple(!V.TakesOurs, V.TakesOurs ? -V.Gain.value_or(0) : 0,
                      StringRef(V.Subject), StringRef(V.Kernel),
                      StringRef(V.Reason));
  };
  sort(Entries, [&](const SummaryEntry &A, const SummaryEntry &B) {
    return Rank(A) < Rank(B);
  });
}

} // namespace

Error startSummary(StringRef Directory) {
  const std::string Path = pathIn(Directory);
  setenv(OutcomesVariable, Path.c_str(), /*replace=*/1);
  // writeFile() would catch signals that the command is meant to ignore.
  const int File = creat(Path.c_str(), S_IRUSR | S_IWUSR);
  if (File < 0)
    return createFileError(Path, errnoAsErrorCode());
  close(File);
  return Error::success();
}

bool isSummarised() {
  const int File = openOutcomes();
  return File >= 0 && close(File) == 0;
}

void addToSummary(StringRef Subject, const CompileReport &Report) {
  SummaryRecord New;
  for (const KernelOutcome &K : Report.Kernels)
    New.Entries.push_back(
        {Subject.str(), K.Name, K.TakesOurs, K.Reason, K.Judged.Gain});
  if (Report.Kernels.empty())
    New.Entries.push_back({Subject.str(), "", Report.TakesOurs, Report.Reason});
  if (!Report.Violation.empty())
    New.Violations.push_back({Subject.str(), "", false, Report.Violation});
  const int File = openOutcomes();
  if (File < 0)
    return;
  // Where there are no locks, a single write still appends in one piece. The
  // first line end closes any line that a full disk has cut short.
  flock(File, LOCK_EX);
  const std::string Line = "\n" + toJsonText(New) + "\n";
  if (write(File, Line.data(), Line.size()) != ssize_t(Line.size()))
    errs() << "coexec-cc: " << Subject << ": " << Report.describe() << '\n';
  close(File);
}

void printSummary(StringRef Directory, bool IsWhole, raw_ostream &OS) {
  const std::optional<std::string> Text =
      expectedToOptional(readFile(pathIn(Directory), /*MaxMebibytes=*/2048));
  if (!Text) {
    OS << "coexec-cc: there is no summary, since its temporary file is gone\n";
    return;
  }
  SummaryRecord All;
  size_t Compiles = 0;
  for (const StringRef Line : split(*Text, '\n'))
    if (const auto One =
            expectedToOptional(decodeJsonText<SummaryRecord>(Line, ""))) {
      ++Compiles;
      append_range(All.Entries, One->Entries);
      append_range(All.Violations, One->Violations);
    }
  if (Compiles == 0) {
    OS << "coexec-cc: no HIP compile ran. What was up to date stays as it was "
          "built, and a cache's hits are not seen.\n";
    return;
  }
  putInOrder(All.Entries);
  putInOrder(All.Violations);
  const ArrayRef<SummaryEntry> Taken =
      ArrayRef(All.Entries).take_while([](const SummaryEntry &V) {
        return V.TakesOurs;
      });
  const ArrayRef<SummaryEntry> Others =
      ArrayRef(All.Entries).drop_front(Taken.size());
  Printer Out(All.Entries, IsWhole, OS);
  OS << "coexec-cc: in " << counted(Compiles, "compile") << " for a GPU, "
     << (Taken.empty() ? "no kernel" : counted(Taken.size(), "kernel"))
     << " got CoExec's code" << (Taken.empty() ? ":" : ". Modelled gains:")
     << '\n';
  Out.printGains(Taken);
  if (!Taken.empty() && !Others.empty())
    OS << "Why the others did not:\n";
  Out.printReasons(Others, MostReasons);
  if (!All.Violations.empty())
    OS << "Warning: the verifier rejects the output of:\n";
  Out.printReasons(All.Violations, MostWarnings);
  if (Out.hasLeftOut())
    OS << "--verbose lists them all.\n";
}

} // namespace coexec
