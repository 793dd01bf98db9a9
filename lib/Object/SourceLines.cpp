//===- SourceLines.cpp - Where each instruction comes from ----------------===//

#include "coexec/Object/SourceLines.h"
#include "coexec/Object/Assembler.h"
#include "llvm/DebugInfo/DWARF/DWARFCompileUnit.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr auto BaseName = DILineInfoSpecifier::FileLineInfoKind::BaseNameOnly;

/// The innermost frame in the file that was compiled is the user's line. A
/// kernel that lies wholly in headers has its own line instead.
void addCaller(const DIInliningInfo &Frames, StringRef MainFile,
               Listing &Line) {
  for (unsigned Index = 0; Index < Frames.getNumberOfFrames(); ++Index) {
    const DILineInfo &Frame = Frames.getFrame(Index);
    if (Index != 0 && Frame.Line != 0) {
      Line.CallerFile = sys::path::filename(Frame.FileName);
      Line.CallerLine = Frame.Line;
    }
    if (sys::path::filename(Frame.FileName) == MainFile && Frame.Line != 0)
      return;
  }
}

} // namespace

std::unique_ptr<DWARFContext> readDebugInfo(const object::ObjectFile &File) {
  const auto Ignore = [](Error E) { consumeError(std::move(E)); };
  return DWARFContext::create(File,
                              DWARFContext::ProcessDebugRelocations::Process,
                              nullptr, "", Ignore, Ignore);
}

/// For a unit without functions, LLVM would search all its entries again at
/// each address.
bool SourceLines::hasInlining(DWARFUnit &Unit) {
  const auto [Entry, IsNew] = Inlining.try_emplace(&Unit);
  if (IsNew)
    Entry->second = any_of(Unit.dies(), [](const DWARFDebugInfoEntry &Die) {
      return Die.getTag() == dwarf::DW_TAG_inlined_subroutine;
    });
  return Entry->second;
}

void SourceLines::locate(object::SectionedAddress Address, Listing &Line) {
  DWARFUnit *Unit = Debug->getCompileUnitForCodeAddress(Address.Address);
  const auto *Table = Unit ? Debug->getLineTableForUnit(Unit) : nullptr;
  DILineInfo Info;
  if (!Table ||
      !Table->getFileLineInfoForAddress(Address, /*Approximate=*/false, "",
                                        BaseName, Info) ||
      Info.Line == 0)
    return;
  Line.Line = Info.Line;
  if (Info.FileName == AssembledFileName)
    return;
  Line.File = Info.FileName;
  if (hasInlining(*Unit))
    addCaller(
        Debug->getInliningInfoForAddress(Address, {BaseName, DINameKind::None}),
        sys::path::filename(
            dwarf::toStringRef(Unit->getUnitDIE().find(dwarf::DW_AT_name))),
        Line);
}

} // namespace coexec
