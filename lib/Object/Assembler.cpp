//===- Assembler.cpp - From text to a code object -------------------------===//

#include "coexec/Object/Assembler.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Model/Targets.h"
#include "coexec/Object/Input.h"
#include "coexec/Object/McTarget.h"
#include "coexec/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCAsmBackend.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCObjectWriter.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;

namespace coexec {
namespace {

Error errorAt(size_t Line, const Twine &Message) {
  return createStringError("line " + Twine(Line) + ": " + Message);
}

/// Returns the target ID that the text names, such as "gfx942:xnack-", if any.
/// Refuses directives that would expand past the limits. A count of .fill is in
/// units of up to 8 bytes, so data counts get a sixteenth of the byte limit.
Expected<StringRef> scanDirectives(StringRef Text) {
  StringRef TargetId;
  size_t Number = 0;
  for (const StringRef Line : split(Text, '\n')) {
    ++Number;
    const auto [Directive, Rest] = getToken(Line);
    StringRef Argument = Rest.ltrim();
    uint64_t Count = 0;
    if (Directive == ".amdgcn_target") {
      TargetId = Argument.split('"').second.split('"').first;
      TargetId = TargetId.substr(TargetId.find("gfx"));
    } else if (is_contained({".rept", ".rep", ".fill", ".zero", ".space",
                             ".skip", ".org"},
                            Directive) &&
               !Argument.consumeInteger(0, Count) &&
               Count > (Directive.starts_with(".rep") ? MaxKernelInstructions
                                                      : MaxBinaryBytes / 16)) {
      return errorAt(Number, Directive + " " + Twine(Count) +
                                 " is too large to analyse");
    }
  }
  return TargetId;
}

/// A pasted loop has debug directives but not the tables that they refer to.
void blankOrphanedDebugDirectives(std::string &Text) {
  if (StringRef(Text).contains(".debug_info"))
    return;
  for (const StringRef Line : split(Text, '\n'))
    if (const StringRef Directive = getToken(Line).first;
        Directive == ".loc" || Directive == ".file" ||
        Directive.starts_with(".cfi_"))
      Text[Directive.data() - Text.data()] = ';';
}

/// The assembler would print its error for broken YAML straight to standard
/// error, so find that error first.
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
  return First ? errorAt(Before.count('\n') + First->getLineNo(),
                         "in the metadata: " + First->getMessage())
               : Error::success();
}

/// A pasted loop may branch to blocks that were not pasted. Those labels are
/// defined at its end.
void defineMissingLabels(MCContext &Context, MCStreamer &Out) {
  Out.switchSection(Context.getObjectFileInfo()->getTextSection());
  for (const auto &Entry : Context.getSymbols()) {
    MCSymbol *Label = Entry.getValue().Symbol;
    if (Label && !Label->isVariable() && Label->isUndefined() &&
        Label->getName().contains("BB"))
      Out.emitLabel(Label);
  }
}

Expected<SmallString<0>> assembleFor(const McTarget &Mc, StringRef Text) {
  std::string FirstError;
  const auto KeepFirst = [](const SMDiagnostic &D, void *Kept) {
    std::string &First = *static_cast<std::string *>(Kept);
    if (D.getKind() != SourceMgr::DK_Error || !First.empty())
      return;
    constexpr size_t LongestQuote = 80; // Keeps the error to one line.
    raw_string_ostream OS(First);
    if (D.getLineNo() > 0)
      OS << "line " << D.getLineNo() << ": ";
    OS << D.getMessage();
    if (const StringRef Quote = D.getLineContents().trim(); !Quote.empty())
      (OS << ": '").write_escaped(Quote.take_front(LongestQuote)) << "'";
  };
  SourceMgr Sources;
  Sources.AddNewSourceBuffer(
      MemoryBuffer::getMemBuffer(Text, AssembledFileName), SMLoc());
  Sources.setDiagHandler(KeepFirst, &FirstError);
  MCContext Context =
      compat::makeContext(*Mc.Syntax, *Mc.Registers, *Mc.Subtarget, &Sources);
  Context.setDiagnosticHandler(
      [&](const SMDiagnostic &D, auto &&...) { KeepFirst(D, &FirstError); });
  const std::unique_ptr<MCObjectFileInfo> Sections(
      Mc.Target->createMCObjectFileInfo(Context, /*PIC=*/true));
  Context.setObjectFileInfo(Sections.get());
  Context.setGenDwarfForAssembly(true);
  Context.setMainFileName(AssembledFileName);
  Context.setGenDwarfRootFile(AssembledFileName, Text);

  SmallString<0> Object;
  raw_svector_ostream OS(Object);
  std::unique_ptr<MCAsmBackend> Backend(
      Mc.Target->createMCAsmBackend(*Mc.Subtarget, *Mc.Registers, Mc.Options));
  std::unique_ptr<MCObjectWriter> Writer = Backend->createObjectWriter(OS);
  const std::unique_ptr<MCStreamer> Out(Mc.Target->createMCObjectStreamer(
      Mc.Triple, Context, std::move(Backend), std::move(Writer),
      std::unique_ptr<MCCodeEmitter>(
          Mc.Target->createMCCodeEmitter(*Mc.Opcodes, Context)),
      *Mc.Subtarget));
  const std::unique_ptr<MCAsmParser> Parser(
      createMCAsmParser(Sources, Context, *Out, *Mc.Syntax));
  const std::unique_ptr<MCTargetAsmParser> TargetParser(
      compat::makeTargetParser(*Mc.Target, *Mc.Subtarget, *Parser, *Mc.Opcodes,
                               Mc.Options));
  Parser->setTargetParser(*TargetParser);
  if (!Parser->Run(/*NoInitialTextSection=*/false, /*NoFinalize=*/true)) {
    defineMissingLabels(Context, *Out);
    Out->finish();
  }
  if (!FirstError.empty() || Object.empty())
    return createStringError(FirstError.empty() ? "it does not assemble"
                                                : FirstError);
  return Object;
}

/// Whether \p Text has a word such as v0.l or v[1].h.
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

} // namespace

Expected<SmallString<0>> assemble(MemoryBufferRef Text, StringRef GpuName) {
  if (Text.getBufferSize() > MaxAssemblyBytes)
    return createStringError(
        "it is larger than the limit of 64 MiB for assembly");
  std::string Plain = normaliseText(Text.getBuffer()) + '\n';
  if (StringRef(Plain).contains('\0'))
    return createStringError(
        "it is neither assembly, a code object nor an offload bundle");
  blankOrphanedDebugDirectives(Plain);
  if (Error E = checkMetadata(Plain))
    return std::move(E);
  Expected<StringRef> TargetId = scanDirectives(Plain);
  if (!TargetId)
    return TargetId.takeError();
  const auto [Named, Settings] = TargetId->split(':');
  if (Named.empty() && GpuName.empty())
    return createStringError(
        "it names no AMD GPU; if it is assembly for one, pass --mcpu");
  if (!Named.empty() && !GpuName.empty() && !runsOn(Named, GpuName))
    return createStringError("it is for " + Named + ", not " + GpuName);
  const StringRef Chosen = Named.empty() ? GpuName : Named;
  if (!findGpu(Chosen))
    return createStringError("there is no model of '" + Chosen + "'");

  SmallVector<std::string> Features;
  for (const StringRef Setting : split(Settings, ':'))
    if (is_contained({"xnack", "sramecc"}, Setting.rtrim("+-")))
      Features.push_back((Setting.take_back() + Setting.drop_back()).str());
  // Assembly writes a 16-bit operand as v0.l or as v0, and no directive says
  // which. The assembler accepts only the one that real-true16 selects.
  if (findGpu(Chosen)->NamesRegisterHalves)
    Features.emplace_back(namesRegisterHalf(Plain) ? "+real-true16"
                                                   : "-real-true16");
  return assembleFor(McTarget(Chosen, join(Features, ",")), Plain);
}

} // namespace coexec
