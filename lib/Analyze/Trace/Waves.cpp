//===- Waves.cpp - What a trace tells of its waves ------------------------===//

#include "coexec/Analyze/Trace/TraceFiles.h"
#include "coexec/Model/Opcodes.h"
#include "coexec/Support/JsonFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <cmath>
#include <map>
#include <unordered_map>

using namespace llvm;

namespace coexec {
namespace {

constexpr unsigned MaxIndexMebibytes = 64;
/// Further wave files would add time, but hardly change a mean.
constexpr uint64_t EnoughBytes = uint64_t{128} << 20;
constexpr unsigned EnoughFiles = 512;
constexpr size_t EnoughBarriers = 256;

struct Wave {
  /// Both are 0 if filenames.json does not list it.
  double Begin = 0;
  double End = 0;
  /// The rest is known only from its own file.
  TracedKernel *Runs = nullptr;
  /// When it reached and passed each of its workgroup's first barriers.
  std::vector<int64_t> Signals;
  std::vector<int64_t> Releases;
};

/// The waves of one SIMD, by file name.
using SimdWaves = std::map<std::string, Wave>;
/// By the start of their names, such as "se0_sm1".
using AllWaves = std::map<std::string, SimdWaves>;

bool isWaveFile(StringRef Name) {
  return Name.starts_with("se") && Name.contains("_sl") &&
         Name.contains("_wv") && Name.ends_with(".json");
}

Wave &waveNamed(StringRef Name, AllWaves &All) {
  return All[Name.split("_sl").first.str()][Name.str()];
}

/// Objects nest by shader engine, SIMD, slot and wave, around [name, begin,
/// end]. Returns whether \p Value is like that.
bool listWaves(const json::Value &Value, AllWaves &All) {
  if (const json::Object *Level = Value.getAsObject())
    return all_of(*Level, [&](const auto &Entry) {
      return listWaves(Entry.second, All);
    });
  const json::Array *Fields = Value.getAsArray();
  if (!Fields || Fields->size() < 3)
    return Value.getAsNull().has_value();
  const std::optional<StringRef> Name = (*Fields)[0].getAsString();
  const std::optional<int64_t> Begin = (*Fields)[1].getAsInteger(),
                               End = (*Fields)[2].getAsInteger();
  if (!Name || !Begin || !End)
    return false;
  Wave &W = waveNamed(*Name, All);
  W.Begin = static_cast<double>(*Begin);
  W.End = static_cast<double>(std::max(*Begin, *End));
  return true;
}

Error readIndex(StringRef Path, ThreadTrace &Trace, AllWaves &All) {
  Expected<json::Value> Document = readJsonFile(Path, MaxIndexMebibytes);
  if (!Document)
    return Document.takeError();
  const json::Object *Top = Document->getAsObject();
  const json::Value *Names = Top ? Top->get("wave_filenames") : nullptr;
  if (!Names || !listWaves(*Names, All))
    return createStringError(
        "it does not list waves as rocprofv3 does, under \"wave_filenames\"");
  Trace.Generation = Top->getInteger("gfxip").value_or(0);
  return Error::success();
}

/// A row that wave files can name.
struct Numbered {
  TracedKernel *Owner = nullptr;
  TraceCounts *Counts = nullptr;
  bool Signals = false;
  bool Waits = false;
  /// Sums over its issues in the wave files.
  double Issues = 0;
  double ClocksAfterStall = 0;
  double IdleClocks = 0;
};
using RowsByNumber = std::unordered_map<uint64_t, Numbered>;

RowsByNumber numberRows(ThreadTrace &Trace) {
  RowsByNumber Rows;
  for (TracedKernel &K : Trace.Kernels) {
    for (TraceRow &Row : K.Rows) {
      const auto [Name, Rest] = getToken(Row.Text);
      // Of the split barriers, number -1 is the workgroup's.
      const bool OfGroup = is_contained({"-1", "0xffff"}, Rest.trim());
      const Kind Is = OpcodeRef::ofMnemonic(Name)->Is;
      if (Row.Number)
        Rows[*Row.Number] = {
            &K, &Row.Counts,
            Is == Kind::Barrier || (OfGroup && Is == Kind::Signal),
            Is == Kind::Barrier || (OfGroup && Is == Kind::BarrierWait)};
    }
  }
  return Rows;
}

Error readStamps(StringRef Path, size_t Enough, RowsByNumber &Rows, Wave &W) {
  std::optional<int64_t> Before;
  int64_t AllDone = 0;
  size_t Known = 0, Unknown = 0;
  if (Error E = readWaveFile(Path, Enough, [&](const WaveIssue &Issue) {
        // The decoder gives row 0 to what it cannot place.
        const auto Found = Rows.find(Issue.Row);
        if (Found == Rows.end()) {
          Unknown += Issue.Row != 0;
          return;
        }
        Numbered &Row = Found->second;
        if (Known++ == 0)
          W.Runs = Row.Owner;
        if (Before) {
          ++Row.Counts->Stamps;
          Row.Counts->StampedClocks +=
              static_cast<double>(std::max<int64_t>(0, Issue.Issued - *Before));
          Row.IdleClocks += static_cast<double>(
              std::max<int64_t>(0, Issue.Arrived - AllDone));
        }
        ++Row.Issues;
        Row.ClocksAfterStall += static_cast<double>(Issue.Done - Issue.Issued);
        AllDone = std::max(AllDone, Issue.Done);
        Before = Issue.Issued;
        if (Row.Signals && W.Signals.size() < EnoughBarriers)
          W.Signals.push_back(Issue.Arrived);
        if (Row.Waits && W.Releases.size() < EnoughBarriers)
          W.Releases.push_back(Issue.Issued);
      }))
    return E;
  if (Unknown > Known)
    return createStringError("it names instructions that code.json lacks, so "
                             "it is from another trace");
  if (W.Runs)
    ++W.Runs->WaveFiles;
  return Error::success();
}

/// For a table that has only latencies. Those cover all traced waves, and the
/// wave files perhaps a few. So a stall is what is left of the latency after
/// the time to issue, which differs little between waves.
void deriveStalls(const RowsByNumber &Rows, TracedKernel &K) {
  constexpr double Most = 1e18;
  double Hits = 0, Unseen = 0;
  for (TraceRow &Row : K.Rows) {
    TraceCounts &Counts = Row.Counts;
    const auto Own = static_cast<double>(Counts.Hits);
    Hits += Own;
    const auto Found = Row.Number ? Rows.find(*Row.Number) : Rows.end();
    if (Found == Rows.end() || Found->second.Issues == 0) {
      Unseen += Own;
      continue;
    }
    const Numbered &Seen = Found->second;
    const auto ForAllHits = [&](double Clocks) -> uint64_t {
      return std::llround(std::min(Most, Clocks * Own / Seen.Issues));
    };
    Counts.Stall = Counts.Latency -
                   std::min(Counts.Latency, ForAllHits(Seen.ClocksAfterStall));
    Counts.Idle = ForAllHits(Seen.IdleClocks);
  }
  K.HitsWithoutStalls = Unseen / Hits;
}

/// The count of waves on a SIMD that the waves of \p K spend most time in. With
/// \p IsAlone, every wave is one of them.
std::optional<unsigned> usualWaves(const AllWaves &All, const TracedKernel &K,
                                   bool IsAlone) {
  std::map<int, double> TimeWith;
  for (const SimdWaves &Simd : make_second_range(All)) {
    std::map<double, std::pair<int, int>> Changes;
    for (const Wave &W : make_second_range(Simd)) {
      for (const auto &[Time, Change] : {std::pair(W.Begin, 1), {W.End, -1}}) {
        Changes[Time].first += Change;
        Changes[Time].second += IsAlone || W.Runs == &K ? Change : 0;
      }
    }
    int Resident = 0, Own = 0;
    double Since = 0;
    for (const auto &[Time, Change] : Changes) {
      if (Own > 0)
        TimeWith[Resident] += Own * (Time - Since);
      Resident += Change.first;
      Own += Change.second;
      Since = Time;
    }
  }
  if (TimeWith.empty())
    return std::nullopt;
  return max_element(TimeWith, less_second())->first;
}

/// No wave passes a barrier before each of its workgroup has reached it. Waves
/// of two workgroups soon break that rule.
bool arePeers(const Wave &A, const Wave &B) {
  constexpr int64_t StampResolution = 4;
  const auto WaitsFor = [](const Wave &One, const Wave &Other) {
    return all_of(zip(One.Releases, Other.Signals), [](const auto &Times) {
      return std::get<0>(Times) + StampResolution >= std::get<1>(Times);
    });
  };
  return WaitsFor(A, B) && WaitsFor(B, A);
}

/// Empty unless the files of two waves that shared a SIMD are there.
std::optional<unsigned> wavesPerGroup(const AllWaves &All,
                                      const TracedKernel &K) {
  constexpr size_t FewestBarriers = 4;
  std::map<unsigned, unsigned> Votes;
  for (const SimdWaves &Simd : make_second_range(All)) {
    std::vector<const Wave *> Read;
    for (const Wave &W : make_second_range(Simd))
      if (W.Runs == &K &&
          std::min(W.Signals.size(), W.Releases.size()) >= FewestBarriers)
        Read.push_back(&W);
    for (const Wave *A : Read) {
      const auto Overlaps = [&](const Wave *B) {
        return A->Signals.front() < B->Releases.back() &&
               B->Signals.front() < A->Releases.back();
      };
      if (count_if(Read, Overlaps) > 1)
        ++Votes[count_if(
            Read, [&](const Wave *B) { return A == B || arePeers(*A, *B); })];
    }
  }
  if (Votes.empty())
    return std::nullopt;
  return max_element(Votes, less_second())->first;
}

} // namespace

Error readWaves(ThreadTrace &Trace) {
  RowsByNumber Rows = numberRows(Trace);
  const bool HasStalls = Trace.Kernels.front().Rows.front().HasStalls;
  AllWaves All;
  uint64_t BytesRead = 0;
  unsigned FilesRead = 0;
  for (const std::string &Path : Trace.Files) {
    const StringRef Name = sys::path::filename(Path);
    if (Name == "filenames.json") {
      if (Error E = readIndex(Path, Trace, All))
        return createFileError(Path, std::move(E));
    } else if (isWaveFile(Name) && !Rows.empty() && BytesRead < EnoughBytes &&
               FilesRead < EnoughFiles) {
      // On CDNA the sums give the times, and only the first barriers matter.
      const size_t Enough =
          Trace.Generation == 9 && HasStalls ? 200000 : SIZE_MAX;
      if (Error E = readStamps(Path, Enough, Rows, waveNamed(Name, All)))
        return createFileError(Path, std::move(E));
      if (uint64_t Size = 0; !sys::fs::file_size(Path, Size))
        BytesRead += Size;
      ++FilesRead;
    }
  }
  if (!HasStalls &&
      none_of(Trace.Kernels, std::mem_fn(&TracedKernel::WaveFiles)))
    return createFileError(
        Trace.Path,
        createStringError("an older rocprofv3 wrote it, which kept stalls only "
                          "in the wave files se*_wv*.json, and it has none"));
  for (TracedKernel &K : Trace.Kernels) {
    if (!HasStalls)
      deriveStalls(Rows, K);
    K.Waves = usualWaves(All, K, Trace.Kernels.size() == 1);
    K.WavesPerGroup = wavesPerGroup(All, K);
  }
  return Error::success();
}

} // namespace coexec
