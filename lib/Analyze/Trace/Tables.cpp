//===- Tables.cpp - A trace's sums, as CSV or JSON ------------------------===//

#include "coexec/Analyze/Trace/TraceFiles.h"
#include "coexec/Support/JsonFile.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

struct NumberColumn {
  StringRef Heading; ///< In the CSV.
  unsigned Position; ///< In a row of code.json.
  uint64_t &(*In)(TraceRow &);
};

template <uint64_t TraceRow::*Field> uint64_t &field(TraceRow &Row) {
  return Row.*Field;
}
template <uint64_t TraceCounts::*Field> uint64_t &field(TraceRow &Row) {
  return Row.Counts.*Field;
}

constexpr NumberColumn NumberColumns[] = {
    {"CodeObj", 4, field<&TraceRow::CodeObject>},
    {"Vaddr", 5, field<&TraceRow::Address>},
    {"Hitcount", 6, field<&TraceCounts::Hits>},
    {"Latency", 7, field<&TraceCounts::Latency>},
    {"Stall", 8, field<&TraceCounts::Stall>},
    {"Idle", 9, field<&TraceCounts::Idle>}};

/// An older rocprofv3 wrote all but the last two.
constexpr ArrayRef<NumberColumn> OlderColumns(NumberColumns, 4);

using Cells = SmallVector<std::string, 8>;

/// Splits text into records as RFC 4180 describes.
class CsvRecords {
public:
  CsvRecords(StringRef Text, char Separator, size_t LinesBefore)
      : Rest(Text), Separator(Separator), NextLine(LinesBefore + 1) {}

  bool atEnd() const { return Rest.empty(); }
  /// An error in the record that was read last.
  Error error(const Twine &Message) const {
    return createStringError("line " + Twine(Line) + ": " + Message);
  }

  Expected<Cells> next() {
    Line = NextLine;
    Cells Record(1);
    bool InQuotes = false;
    while (!Rest.empty()) {
      const char C = Rest.front();
      Rest = Rest.drop_front();
      NextLine += C == '\n';
      if (C == '"' && !(InQuotes && Rest.consume_front("\"")))
        InQuotes = !InQuotes;
      else if (C == Separator && !InQuotes)
        Record.emplace_back();
      else if (C == '\n' && !InQuotes)
        break;
      else
        Record.back() += C;
      if (Record.size() > MaxColumns)
        return error("it has more than " + Twine(MaxColumns) + " columns");
    }
    if (InQuotes)
      return error("a quotation mark is never closed");
    for (std::string &Cell : Record)
      Cell = StringRef(Cell).trim().str();
    return Record;
  }

private:
  static constexpr size_t MaxColumns = 1 << 14;

  StringRef Rest;
  char Separator;
  size_t Line = 0;
  size_t NextLine;
};

/// The records from the header on. A spreadsheet may have put a title above it,
/// and another separator in it.
Expected<CsvRecords> findHeader(StringRef Text) {
  constexpr size_t MaxLinesAbove = 16;
  for (size_t Above = 0; Above <= MaxLinesAbove; ++Above) {
    const auto [Line, Below] = Text.split('\n');
    const size_t Separator = Line.find_first_of(",;\t|");
    if (Line.contains_insensitive("Hitcount") && Separator != StringRef::npos)
      return CsvRecords(Text, Line[Separator], Above);
    Text = Below;
  }
  return createStringError("it is not a thread trace's stats_*.csv, which has "
                           "the columns Instruction and Hitcount");
}

Expected<std::vector<TraceRow>> readRecords(CsvRecords Records) {
  Cells Header;
  if (Error E = Records.next().moveInto(Header))
    return std::move(E);
  const auto ColumnOf = [&](StringRef Heading) -> size_t {
    const auto Matches = [&](StringRef Cell) {
      return Cell.equals_insensitive(Heading);
    };
    return count_if(Header, Matches) == 1
               ? find_if(Header, Matches) - Header.begin()
               : StringRef::npos;
  };
  const size_t Text = ColumnOf("Instruction"), Source = ColumnOf("Source");
  if (Text == StringRef::npos)
    return Records.error("it must have one column Instruction");
  if (ColumnOf("Stall") == StringRef::npos &&
      ColumnOf("Idle") == StringRef::npos)
    return Records.error(
        "it lacks Stall and Idle, as an older rocprofv3's table "
        "does; give the trace's folder, with its code.json and wave files");
  SmallVector<size_t> Numbers;
  for (const NumberColumn &Column : NumberColumns)
    if (Numbers.emplace_back(ColumnOf(Column.Heading)) == StringRef::npos)
      return Records.error("it must have one column " + Column.Heading);
  const size_t Required = std::max(Text, *max_element(Numbers)) + 1;

  std::vector<TraceRow> Rows;
  while (!Records.atEnd()) {
    Cells Record;
    if (Error E = Records.next().moveInto(Record))
      return std::move(E);
    if (all_of(Record, [](StringRef Cell) { return Cell.empty(); }))
      continue;
    if (Record.size() < Required || Record.size() > Header.size())
      return Records.error(formatv("it has {0} columns, but the header has {1}",
                                   Record.size(), Header.size()));
    TraceRow &Row = Rows.emplace_back();
    Row.Text = Record[Text];
    Row.Source = Source < Record.size() ? Record[Source] : "";
    for (const auto &[Column, At] : zip_equal(NumberColumns, Numbers))
      if (const StringRef Cell = Record[At];
          Cell.getAsInteger(10, Column.In(Row)))
        return Records.error(Column.Heading + " is '" + Cell.take_front(40) +
                             "', but must be a whole number in plain digits");
  }
  return Rows;
}

/// [text, unused, number, source, code object, address, hits, latency], and
/// then stall and idle time unless an older rocprofv3 wrote it.
std::optional<TraceRow> rowOf(const json::Value &Value) {
  const json::Array *Fields = Value.getAsArray();
  if (!Fields)
    return std::nullopt;
  TraceRow Row;
  Row.HasStalls = Fields->size() != OlderColumns.back().Position + 1;
  const ArrayRef<NumberColumn> Columns =
      Row.HasStalls ? NumberColumns : OlderColumns;
  if (Fields->size() <= Columns.back().Position || !(*Fields)[0].getAsString())
    return std::nullopt;
  Row.Text = (*Fields)[0].getAsString()->trim();
  Row.Number = (*Fields)[2].getAsUINT64();
  Row.Source = (*Fields)[3].getAsString().value_or("");
  for (const NumberColumn &Column : Columns) {
    const std::optional<uint64_t> Number =
        (*Fields)[Column.Position].getAsUINT64();
    if (!Number)
      return std::nullopt;
    Column.In(Row) = *Number;
  }
  return Row;
}

} // namespace

Expected<std::vector<TraceRow>> readStatsCsv(StringRef Path) {
  Expected<FileContents> File = openFile(Path, MaxTableMebibytes);
  if (!File)
    return File.takeError();
  const std::string Text = normaliseText((*File)->getBuffer());
  Expected<CsvRecords> Records = findHeader(Text);
  if (!Records)
    return Records.takeError();
  return readRecords(*Records);
}

Expected<std::vector<TraceRow>> readCodeJson(StringRef Path) {
  Expected<json::Value> Document = readJsonFile(Path, MaxTableMebibytes);
  if (!Document)
    return Document.takeError();
  const json::Object *Top = Document->getAsObject();
  const json::Value *Code = Top ? Top->get("code") : nullptr;
  std::vector<TraceRow> Rows;
  // That is what rocprofv3 writes if it traced no wave.
  if (Code && Code->getAsNull())
    return Rows;
  if (!Code || !Code->getAsArray())
    return createStringError("it has no list \"code\", so it is not from a "
                             "thread trace by rocprofv3");
  for (const json::Value &Value : *Code->getAsArray()) {
    std::optional<TraceRow> Row = rowOf(Value);
    if (!Row || (!Rows.empty() && Row->HasStalls != Rows.front().HasStalls))
      return createStringError("row " + Twine(Rows.size() + 1) +
                               " is not an instruction with its address and "
                               "counts, as rocprofv3 writes them");
    Rows.push_back(std::move(*Row));
  }
  return Rows;
}

} // namespace coexec
