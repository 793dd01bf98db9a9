//===- WaveFile.cpp - Each issue of one traced wave -----------------------===//
//
// A parsed document takes more than ten times the memory of its text. So only
// the list "instructions" is parsed, a slice of whole rows at a time.
//
//===----------------------------------------------------------------------===//

#include "coexec/Analyze/Trace/TraceFiles.h"
#include "coexec/Support/JsonFile.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/Text.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr size_t SliceBytes = 1 << 16;

Error damaged() {
  return createStringError("it is damaged or cut short; the trace can be read "
                           "without it, if you remove it");
}

/// The text between the brackets of the list, whose rows hold only numbers.
std::optional<StringRef> findRows(StringRef Text) {
  StringRef Rows = Text.split("\"instructions\"").second.ltrim();
  if (!Text.rtrim().ends_with('}') || !Rows.consume_front(":"))
    return std::nullopt;
  Rows = Rows.ltrim();
  if (Rows.starts_with("null"))
    return "";
  if (!Rows.consume_front("["))
    return std::nullopt;
  for (StringRef Rest = Rows.ltrim(); !Rest.empty();
       Rest = Rest.split(']').second.ltrim())
    if (Rest.starts_with(']'))
      return Rows.drop_back(Rest.size());
  return std::nullopt;
}

/// [time, category, stall, duration, row]
std::optional<WaveIssue> issueOf(const json::Value &Value) {
  // This is years on a GPU, and keeps sums and differences from overflowing.
  constexpr uint64_t Latest = uint64_t{1} << 60;
  const json::Array *Fields = Value.getAsArray();
  if (!Fields || Fields->size() < 5)
    return std::nullopt;
  const std::optional<uint64_t> Time = (*Fields)[0].getAsUINT64(),
                                Stall = (*Fields)[2].getAsUINT64(),
                                Duration = (*Fields)[3].getAsUINT64(),
                                Row = (*Fields)[4].getAsUINT64();
  if (!Time || !Stall || !Row || std::max(*Time, *Stall) > Latest)
    return std::nullopt;
  return WaveIssue{static_cast<int64_t>(*Time),
                   static_cast<int64_t>(*Time + *Stall),
                   static_cast<int64_t>(*Time + std::clamp(Duration.value_or(0),
                                                           *Stall, Latest)),
                   *Row};
}

} // namespace

Error readWaveFile(StringRef Path, size_t Enough,
                   function_ref<void(const WaveIssue &)> Listen) {
  Expected<FileContents> File = openFile(Path, MaxWaveFileMebibytes);
  if (!File)
    return File.takeError();
  std::string Decoded;
  std::optional<StringRef> Rest =
      findRows(decodeText((*File)->getBuffer(), Decoded));
  if (!Rest)
    return damaged();
  for (size_t Count = 0; Count < Enough && !Rest->ltrim().empty();) {
    const size_t End = Rest->take_front(SliceBytes).rfind(']');
    if (End == StringRef::npos)
      return damaged();
    const std::optional<json::Value> Slice = expectedToOptional(
        parseJson(("[" + Rest->take_front(End + 1) + "]").str()));
    if (!Slice)
      return damaged();
    for (const json::Value &Row : *Slice->getAsArray()) {
      const std::optional<WaveIssue> Issue = issueOf(Row);
      if (!Issue)
        return damaged();
      Listen(*Issue);
      ++Count;
    }
    Rest = Rest->drop_front(End + 1).ltrim();
    Rest->consume_front(",");
  }
  return Error::success();
}

} // namespace coexec
