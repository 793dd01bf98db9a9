//===- AssemblyText.cpp - Fits assembly to our assembler ------------------===//

#include "coexec/Object/AssemblyText.h"
#include "coexec/Model/OpcodeTable.h"
#include "coexec/Object/Input.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;

namespace coexec {
namespace {

bool namesTarget(StringRef Directive) {
  return Directive == ".amdgcn_target" || Directive == ".amd_amdgpu_isa";
}

bool isNeedless(StringRef Directive, bool HasDebugTables) {
  // The fields of a descriptor that we read, or that the assembler insists on.
  if (Directive.consume_front(".amdhsa_"))
    return !is_contained({"kernel", "accum_offset", "group_segment_fixed_size",
                          "next_free_sgpr", "next_free_vgpr",
                          "private_segment_fixed_size", "tg_split",
                          "wavefront_size32"},
                         Directive);
  // A pasted loop has these, but not the tables that they refer to.
  if (Directive == ".loc" || Directive == ".file")
    return !HasDebugTables;
  return namesTarget(Directive) || Directive.starts_with(".cfi_") ||
         Directive == ".prefalign";
}

/// A count of .fill is in units of up to 8 bytes.
Error checkCount(StringRef Directive, StringRef Argument, size_t Line) {
  uint64_t Count = 0;
  if (!is_contained(
          {".rept", ".rep", ".fill", ".zero", ".space", ".skip", ".org"},
          Directive) ||
      Argument.consumeInteger(0, Count) ||
      Count <= (Directive.starts_with(".rep") ? MaxKernelInstructions
                                              : MaxBinaryBytes / 16))
    return Error::success();
  return errorAtLine(Line, Directive + " " + Twine(Count) +
                               " is too large to analyse");
}

} // namespace

Error errorAtLine(size_t Line, const Twine &Message) {
  return createStringError("line " + Twine(Line) + ": " + Message);
}

StringRef targetNamedBy(StringRef Text) {
  for (const StringRef Line : split(Text, '\n')) {
    if (const auto [Directive, Rest] = getToken(Line); namesTarget(Directive)) {
      const StringRef Target = Rest.split('"').second.split('"').first;
      return Target.substr(Target.find("gfx"));
    }
  }
  return "";
}

StringSet<> findBranchTargets(StringRef Text) {
  const NamePatterns Branches(patternsOf(OpcodeTrait::Branch));
  StringSet<> Targets;
  for (const StringRef Line : split(Text, '\n'))
    if (const auto [Mnemonic, Rest] = getToken(Line);
        Branches.match(Mnemonic.upper()))
      Targets.insert(getToken(Rest, " \t;/").first);
  return Targets;
}

Error dropNeedlessDirectives(std::string &Text) {
  const bool HasDebugTables = StringRef(Text).contains(".debug_info");
  size_t Number = 0;
  for (const StringRef Line : split(Text, '\n')) {
    const auto [Directive, Rest] = getToken(Line);
    if (Error E = checkCount(Directive, Rest.ltrim(), ++Number))
      return E;
    if (isNeedless(Directive, HasDebugTables))
      Text[Directive.data() - Text.data()] = ';';
  }
  return Error::success();
}

Error checkMetadata(StringRef Text) {
  const auto [Before, Rest] = Text.split(".amdgpu_metadata");
  std::optional<SMDiagnostic> First;
  SourceMgr Sources;
  Sources.setDiagHandler(
      [](const SMDiagnostic &D, void *Kept) {
        auto &Slot = *static_cast<std::optional<SMDiagnostic> *>(Kept);
        Slot = Slot.value_or(D);
      },
      &First);
  const std::string Yaml =
      Rest.split(".end_amdgpu_metadata").first.rtrim().str();
  yaml::Stream(Yaml, Sources).validate();
  return First ? errorAtLine(Before.count('\n') + First->getLineNo(),
                             "in the metadata: " + First->getMessage())
               : Error::success();
}

bool namesRegisterHalf(StringRef Text) {
  const auto IsInName = [](char C) { return isAlnum(C) || C == '_'; };
  for (size_t Dot = Text.find('.'); Dot != StringRef::npos;
       Dot = Text.find('.', Dot + 1)) {
    const StringRef Half = Text.substr(Dot + 1).take_while(IsInName);
    StringRef Before = Text.take_front(Dot).rtrim("[]0123456789");
    if ((Half == "l" || Half == "h") && Before.size() != Dot &&
        Before.consume_back("v") &&
        (Before.empty() || !IsInName(Before.back())))
      return true;
  }
  return false;
}

} // namespace coexec
