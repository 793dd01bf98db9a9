//===- SourceFiles.cpp - The text of the lines that code names ------------===//

#include "coexec/Analyze/SourceFiles.h"
#include "coexec/Object/SourceLines.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr StringRef Extensions[] = {
    ".c",   ".cc",  ".cl",  ".cpp", ".cu",  ".cuh",  ".cxx", ".h", ".hh",
    ".hip", ".hpp", ".hxx", ".inc", ".inl", ".mlir", ".py",  ".s"};

std::vector<std::string>
readLines(StringRef Path, const std::optional<MD5::MD5Result> &Checksum) {
  constexpr unsigned MaxMebibytes = 16;
  constexpr size_t LongestLine = 200;
  std::vector<std::string> Lines;
  if (!sys::fs::is_regular_file(Path) ||
      !is_contained(Extensions, extensionOf(realPath(Path))))
    return Lines;
  const std::optional<std::string> Bytes =
      expectedToOptional(readFile(Path, MaxMebibytes));
  if (!Bytes ||
      (Checksum && MD5::hash(arrayRefFromStringRef(*Bytes)) != *Checksum))
    return Lines;
  const std::string Text = normaliseText(*Bytes);
  for (const StringRef Line : split(Text, '\n'))
    Lines.emplace_back(Line.trim().take_front(LongestLine));
  return Lines;
}

} // namespace

void SourceFiles::addThoseOf(StringRef CodeObject) {
  const auto File = expectedToOptional(
      object::ObjectFile::createELFObjectFile({CodeObject, ""}));
  if (!File)
    return;
  const std::unique_ptr<DWARFContext> Debug = readDebugInfo(**File);
  for (const std::unique_ptr<DWARFUnit> &Unit : Debug->compile_units()) {
    const DWARFDebugLine::LineTable *Table =
        Debug->getLineTableForUnit(Unit.get());
    if (!Table)
      continue;
    const DWARFDebugLine::Prologue &Header = Table->Prologue;
    // Files count from 0 since DWARF 5, and from 1 before.
    for (size_t Index = 0; Index <= Header.FileNames.size(); ++Index)
      if (std::string Path; Table->getFileNameByIndex(
              Index, Unit->getCompilationDir(),
              DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath, Path))
        add(Path, Header.ContentTypes.HasMD5
                      ? std::optional(Header.getFileNameEntry(Index).Checksum)
                      : std::nullopt);
  }
}

void SourceFiles::add(StringRef Path, std::optional<MD5::MD5Result> Checksum) {
  const auto [Entry, IsNew] = Sources.try_emplace(sys::path::filename(Path),
                                                  Source{Path.str(), Checksum});
  std::string &Known = Entry->second.Path;
  if (!IsNew && Known != Path && !sys::fs::equivalent(Known, Path))
    Known.clear();
}

StringRef SourceFiles::line(StringRef BaseName, unsigned Number) {
  const auto Found = Sources.find(BaseName);
  if (Found == Sources.end())
    return "";
  Source &File = Found->second;
  if (!std::exchange(File.IsRead, true))
    File.Lines = readLines(File.Path, File.Checksum);
  return Number - 1 < File.Lines.size() ? StringRef(File.Lines[Number - 1])
                                        : "";
}

} // namespace coexec
