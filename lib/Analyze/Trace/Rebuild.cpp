//===- Rebuild.cpp - A kernel from a trace's own listing ------------------===//
//
// The listing may have gaps: code that never ran, and instructions such as
// s_wait_alu that get no hits. So branches get labels instead of distances,
// and a path into code that never ran ends the program.
//
//===----------------------------------------------------------------------===//

#include "coexec/Analyze/Trace/Rebuild.h"
#include "coexec/Object/Input.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr StringRef Symbol = "traced";
constexpr uint64_t BranchBytes = 4;
/// A longer gap at the start of a block is taken as code that never ran, rather
/// than a few instructions without hits.
constexpr uint64_t LongestUntracedRun = 16;

/// Keeps a trace from giving the assembler directives, labels or more lines.
bool looksLikeInstruction(StringRef Text) {
  const auto [Name, Operands] = Text.split(' ');
  return Name.contains('_') && isLower(Name.front()) &&
         all_of(Name, [](char C) { return isAlnum(C) || C == '_'; }) &&
         all_of(Operands, isPrint) && !Operands.starts_with(':') &&
         !Operands.starts_with('=') && !Operands.contains('"');
}

struct Assembly {
  std::string Text;
  /// The row on each line, counted from 1. Null for what we added.
  std::vector<const TraceRow *> RowOfLine = {nullptr};

  void add(const Twine &Line, const TraceRow *Row = nullptr) {
    Text += (Line + "\n").str();
    RowOfLine.push_back(Row);
  }
};

Expected<Assembly> writeAssembly(ArrayRef<TraceRow> Rows) {
  // The row that runs first from an address on, or one past the last.
  const auto RowAt = [&](uint64_t Address) -> size_t {
    const auto *Found = partition_point(
        Rows, [&](const TraceRow &Row) { return Row.Address < Address; });
    return Found != Rows.end() && Found->Address - Address <= LongestUntracedRun
               ? Found - Rows.begin()
               : Rows.size();
  };
  Assembly Out;
  Out.add(".type " + Symbol + ",@function");
  Out.add(Symbol + ":");
  for (const auto &[Index, Row] : enumerate(Rows)) {
    const std::string Text = plainInstruction(Row.Text);
    if (!looksLikeInstruction(Text))
      return createStringError("'" + StringRef(Text).take_front(80) +
                               "' at address " + Twine(Row.Address) +
                               " is not an instruction");
    Out.add(".Lrow" + Twine(Index) + ":");
    const std::optional<uint64_t> Target = branchTargetOf(Row);
    if (!Target) {
      Out.add(Text, &Row);
      continue;
    }
    Out.add(getToken(Text).first + " .Lrow" + Twine(RowAt(*Target)), &Row);
    if (RowAt(Row.Address + BranchBytes) != Index + 1)
      Out.add(opcodes::EndProgram.lower());
  }
  Out.add(".Lrow" + Twine(Rows.size()) + ":");
  Out.add(opcodes::EndProgram.lower());
  return Out;
}

/// \p Source is "path:line", and perhaps " -> " and where that was inlined.
void locate(StringRef Source, Listing &Line) {
  const auto Read = [](StringRef Frame, std::string &File, unsigned &Number) {
    const auto [Path, Digits] = Frame.rsplit(':');
    if (Path.empty() || Digits.getAsInteger(10, Number))
      Number = 0;
    File = Number == 0 ? "" : sys::path::filename(Path);
  };
  Read(Source.split(" -> ").first, Line.File, Line.Line);
  Read(Source.rsplit(" -> ").second, Line.CallerFile, Line.CallerLine);
}

/// Gives each instruction the counts, the offset and the source of its row.
void attachRows(const Assembly &Written, MeasuredKernel &M) {
  const uint64_t Start = M.Traced->Rows.front().Address;
  // How far the last instruction lies beyond its place in what we assembled.
  uint64_t Shift = 0;
  bool HasGaps = false;
  for (Listing &Line : M.Code.Lines) {
    const TraceRow *Row = Line.Line < Written.RowOfLine.size()
                              ? Written.RowOfLine[Line.Line]
                              : nullptr;
    M.Counts.push_back(Row ? Row->Counts : TraceCounts());
    if (Row)
      Shift = Row->Address - Start - Line.Offset;
    HasGaps |= Shift != 0;
    Line.Offset += Shift;
    if (Row && branchTargetOf(*Row))
      Line.Text = plainInstruction(Row->Text);
    locate(Row ? StringRef(Row->Source) : "", Line);
  }
  if (HasGaps)
    M.Notes.emplace_back(
        "the trace lists only instructions with hits, so any s_wait_alu or "
        "s_set_vgpr_msb is not modelled; give the code file too");
  const size_t Last = M.Code.Lines.size() - 2;
  if (M.Code.Final[Last].FallsThrough && M.Counts[Last].Hits != 0)
    M.Notes.emplace_back("the trace's listing stops before the kernel's end");
}

} // namespace

std::string plainInstruction(StringRef Text) {
  std::string Bare;
  while (!Text.empty()) {
    const auto [Before, Rest] = Text.split("/*");
    Bare += Before.rtrim();
    Text = Rest.split("*/").second;
  }
  SmallVector<StringRef> Words;
  SplitString(StringRef(Bare).split(';').first.split("//").first, Words, " \t");
  return join(Words, " ");
}

std::optional<uint64_t> branchTargetOf(const TraceRow &Row) {
  const std::string Text = plainInstruction(Row.Text);
  const auto [Name, Operand] = StringRef(Text).split(' ');
  int64_t Words = 0;
  if (!OpcodeRef::ofMnemonic(Name).is(OpcodeTrait::Branch) ||
      Operand.getAsInteger(0, Words))
    return std::nullopt;
  // The operand is printed without its sign.
  return Row.Address + BranchBytes + 4 * int64_t{static_cast<int16_t>(Words)};
}

Expected<MeasuredKernel> rebuildKernel(const TracedKernel &Traced,
                                       StringRef GpuName, StringRef ModelFile) {
  if (Traced.Rows.size() > MaxKernelInstructions)
    return createStringError("it has more instructions than the limit of " +
                             Twine(MaxKernelInstructions));
  Expected<Assembly> Written = writeAssembly(Traced.Rows);
  if (!Written)
    return Written.takeError();
  Expected<KernelFile> Kernels = readKernels(
      {Written->Text, Symbol}, {GpuName.str(), "", ModelFile.str()});
  if (!Kernels) {
    // The user has never seen the lines that we wrote.
    const std::string Message = toString(Kernels.takeError());
    const auto [Place, Reason] = StringRef(Message).split(": ");
    return createStringError(
        Place.starts_with("line ") || Place.starts_with(Symbol)
            ? ("as code for " + GpuName + ", " + Reason).str()
            : Message);
  }
  MeasuredKernel M{std::move(Kernels->Kernels.front()), {}, &Traced, {}};
  M.Code.Name = Traced.Name.empty() ? "(unnamed)" : Traced.Name;
  M.Notes.emplace_back(
      "the code is the trace's listing, which gives no LDS or scratch size");
  attachRows(*Written, M);
  return M;
}

} // namespace coexec
