//===- ThreadTrace.cpp - What rocprofv3 measured on a GPU -----------------===//

#include "coexec/Analyze/Trace/ThreadTrace.h"
#include "coexec/Analyze/Trace/TraceFiles.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace llvm;

namespace coexec {
namespace {

constexpr StringRef FolderPrefix = "ui_output_";
constexpr StringRef TablePrefix = "stats_";
constexpr StringRef CodeName = "code.json";

std::string within(StringRef Folder, const Twine &Name) {
  SmallString<256> Path(Folder);
  sys::path::append(Path, Name);
  return std::string(Path);
}

/// In order of name. A folder that cannot be read has none.
std::vector<std::string> entriesOf(StringRef Folder) {
  std::vector<std::string> Entries;
  std::error_code Failure;
  for (sys::fs::directory_iterator At(Folder.empty() ? "." : Folder, Failure),
       End;
       At != End && !Failure; At.increment(Failure))
    Entries.push_back(At->path());
  sort(Entries);
  return Entries;
}

/// The dispatches in the highest level of \p Root that has any. rocprofv3 puts
/// them under folders for the host and the pass.
Expected<std::vector<std::string>> findDispatches(StringRef Root) {
  constexpr unsigned MaxDepth = 6;
  constexpr size_t MaxEntries = 100000;
  std::vector<std::string> Level = {Root.str()};
  size_t Seen = 0;
  for (unsigned Depth = 0; Depth < MaxDepth; ++Depth) {
    std::vector<std::string> Folders, Tables, Below;
    for (const std::string &Parent : Level) {
      for (const std::string &Path : entriesOf(Parent)) {
        if (++Seen > MaxEntries)
          return createStringError("no thread trace is among its first " +
                                   Twine(MaxEntries) + " files");
        const StringRef Name = sys::path::filename(Path);
        if (sys::fs::is_directory(Path))
          (Name.starts_with(FolderPrefix) ? Folders : Below).push_back(Path);
        else if (Name.starts_with(TablePrefix) && Name.ends_with(".csv"))
          Tables.push_back(Path);
      }
    }
    if (!Folders.empty() || !Tables.empty())
      return Folders.empty() ? Tables : Folders;
    Level = std::move(Below);
  }
  return createStringError("it is not a thread trace by `rocprofv3 --att`: it "
                           "holds no code.json, ui_output_agent_* or "
                           "stats_*.csv");
}

/// The one folder or table that \p Path stands for.
Expected<std::string> findDispatch(StringRef Path) {
  sys::fs::file_status Status;
  if (const std::error_code Failure = sys::fs::status(Path, Status))
    return errorCodeToError(Failure);
  if (!sys::fs::is_directory(Status)) {
    if (!sys::fs::is_regular_file(Status))
      return createStringError("it is neither a folder nor a regular file");
    if (sys::path::filename(Path) != CodeName)
      return Path.str();
    return sys::path::has_parent_path(Path) ? sys::path::parent_path(Path).str()
                                            : ".";
  }
  if (sys::fs::exists(within(Path, CodeName)) ||
      sys::fs::exists(within(Path, "filenames.json")))
    return Path.str();
  Expected<std::vector<std::string>> Found = findDispatches(Path);
  if (!Found)
    return Found.takeError();
  if (Found->size() == 1)
    return Found->front();
  constexpr size_t Named = 8;
  const auto Relative = [&](StringRef Entry) {
    return Entry.drop_front(Path.size()).ltrim('/');
  };
  return createStringError(formatv(
      "it holds {0} traces, so name one: {1}{2}", Found->size(),
      join(map_range(ArrayRef(*Found).take_front(Named), Relative), ", "),
      Found->size() > Named ? ", ..." : ""));
}

Expected<std::vector<TracedKernel>> groupRows(std::vector<TraceRow> Rows) {
  // code.json is in order of first use, where it lacks a symbol's size.
  const auto Key = [](const TraceRow &Row) {
    return std::tuple(Row.CodeObject, Row.Address, !Row.isComment());
  };
  std::ranges::sort(Rows, {}, [&](const TraceRow &Row) {
    return std::pair(Key(Row), StringRef(Row.Text));
  });
  std::vector<TracedKernel> Kernels;
  for (const auto &[Index, Row] : enumerate(Rows)) {
    const TraceRow *Before = Index == 0 ? nullptr : &Rows[Index - 1];
    if (Row.isComment() || !Before || Before->CodeObject != Row.CodeObject)
      Kernels.emplace_back();
    if (Row.isComment())
      Kernels.back().Name = StringRef(Row.Text).drop_front().trim();
    else if (Before && Key(*Before) == Key(Row))
      return createStringError("it lists address " + Twine(Row.Address) +
                               " twice");
    else
      Kernels.back().Rows.push_back(Row);
  }
  erase_if(Kernels, [](const TracedKernel &K) {
    return all_of(K.Rows,
                  [](const TraceRow &Row) { return Row.Counts.Hits == 0; });
  });
  if (Kernels.empty())
    return createStringError(
        "it shows no wave; trace a larger launch, or another --att-target-cu");
  return Kernels;
}

/// From the names of the traced code objects in \p Folder, if they agree.
std::string findGpuName(StringRef Folder, ArrayRef<TracedKernel> Kernels) {
  const std::string Suffix = formatv("_code_object_id_{0}.out",
                                     Kernels.front().Rows.front().CodeObject);
  std::set<std::string> Names;
  for (const std::string &Path : entriesOf(Folder))
    if (StringRef Name = sys::path::filename(Path);
        Name.consume_back(Suffix) && Name.contains("gfx"))
      Names.emplace(Name.substr(Name.rfind("gfx")).take_while(isAlnum));
  return Names.size() == 1 ? *Names.begin() : "";
}

} // namespace

Expected<ThreadTrace> readThreadTrace(StringRef Path) {
  ThreadTrace Trace;
  if (Error E = findDispatch(Path).moveInto(Trace.Path))
    return createFileError(Path, std::move(E));
  // The folder and the table are named after each other.
  SmallString<256> Real;
  if (const std::error_code Failure = sys::fs::real_path(Trace.Path, Real))
    return createFileError(Trace.Path, Failure);
  const StringRef Parent = sys::path::parent_path(Real);
  std::string Folder = Trace.Path, Table = Trace.Path;
  const bool IsFolder = sys::fs::is_directory(Trace.Path);
  if (IsFolder)
    Table = within(Parent, TablePrefix + sys::path::filename(Real) + ".csv");
  else if (StringRef Name = sys::path::stem(Real);
           Name.consume_front(TablePrefix) && !Name.empty())
    Folder = within(Parent, Name);
  Trace.Files = entriesOf(Folder);
  Trace.Files.push_back(Table);
  erase_if(Trace.Files, [](const std::string &File) {
    return !sys::fs::is_regular_file(File);
  });

  const std::string Code = within(Folder, CodeName);
  const bool ReadsCode = IsFolder && sys::fs::is_regular_file(Code);
  if (!ReadsCode && !sys::fs::is_regular_file(Table))
    return createFileError(
        Folder, createStringError("it has no code.json, and no stats_*.csv "
                                  "lies beside it"));
  Expected<std::vector<TraceRow>> Rows =
      ReadsCode ? readCodeJson(Code) : readStatsCsv(Table);
  if (Error E = Rows ? groupRows(std::move(*Rows)).moveInto(Trace.Kernels)
                     : Rows.takeError())
    return createFileError(ReadsCode ? Code : Table, std::move(E));
  if (Error E = readWaves(Trace))
    return std::move(E);
  Trace.GpuName = findGpuName(Parent, Trace.Kernels);
  return Trace;
}

} // namespace coexec
