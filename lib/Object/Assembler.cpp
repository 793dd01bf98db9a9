//===- Assembler.cpp - From text to a code object -------------------------===//

#include "coexec/Object/Assembler.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Object/AssemblyText.h"
#include "coexec/Object/Encodings.h"
#include "coexec/Object/McTarget.h"
#include "coexec/Support/System/Confinement.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/MC/MCAsmBackend.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCObjectWriter.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include <set>

using namespace llvm;

namespace coexec {
namespace {

/// A reply from the assembler's process is an object, which starts with ELF's
/// magic, or else has one error on each line.
constexpr StringRef ObjectMagic = "\177ELF";

/// Stops macros and repetitions that go on for too long.
class CountingEmitter final : public MCCodeEmitter {
public:
  CountingEmitter(MCCodeEmitter *Inner, size_t Limit)
      : Inner(Inner), Left(Limit) {}

  void encodeInstruction(const MCInst &Inst, SmallVectorImpl<char> &Bytes,
                         SmallVectorImpl<MCFixup> &Fixups,
                         const MCSubtargetInfo &Subtarget) const override {
    if (Left-- == 0)
      reportFatalUsageError("it expands to more instructions than the limit "
                            "of " +
                            Twine(MaxKernelInstructions));
    Inner->encodeInstruction(Inst, Bytes, Fixups, Subtarget);
  }

private:
  std::unique_ptr<MCCodeEmitter> Inner;
  mutable size_t Left;
};

/// A pasted loop may branch to blocks that were not pasted. Those labels are
/// defined at its end.
void defineMissingLabels(MCContext &Context, MCStreamer &Out, StringRef Text) {
  const StringSet<> Targets = findBranchTargets(Text);
  Out.switchSection(Context.getObjectFileInfo()->getTextSection());
  for (const auto &Entry : Context.getSymbols()) {
    MCSymbol *Label = Entry.getValue().Symbol;
    if (Label && !Label->isVariable() && Label->isUndefined() &&
        (Targets.contains(Label->getName()) || Label->getName().contains("BB")))
      Out.emitLabel(Label);
  }
}

void addError(const SMDiagnostic &D, void *Errors) {
  if (D.getKind() != SourceMgr::DK_Error)
    return;
  constexpr size_t LongestQuote = 80; // Keeps the error to one line.
  raw_string_ostream OS(*static_cast<std::string *>(Errors));
  if (D.getLineNo() > 0 && D.getFilename() == AssembledFileName)
    OS << "line " << D.getLineNo() << ": ";
  OS << D.getMessage().split('\n').first;
  if (const StringRef Quote = D.getLineContents().trim(); !Quote.empty())
    (OS << ": '").write_escaped(Quote.take_front(LongestQuote)) << "'";
  OS << '\n';
}

std::string runAssembler(const McTarget &Mc, StringRef Text) {
  if (Error E = checkMetadata(Text))
    return toString(std::move(E));
  std::string Errors;
  SourceMgr Sources;
  Sources.AddNewSourceBuffer(
      MemoryBuffer::getMemBuffer(Text, AssembledFileName), SMLoc());
  Sources.setDiagHandler(addError, &Errors);
  MCContext Context =
      compat::makeContext(*Mc.Syntax, *Mc.Registers, *Mc.Subtarget, &Sources);
  Context.setDiagnosticHandler(
      [&](const SMDiagnostic &D, auto &&...) { addError(D, &Errors); });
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
      std::make_unique<CountingEmitter>(
          Mc.Target->createMCCodeEmitter(*Mc.Opcodes, Context),
          Text.count('\n') + MaxKernelInstructions),
      *Mc.Subtarget));
  const std::unique_ptr<MCAsmParser> Parser(
      createMCAsmParser(Sources, Context, *Out, *Mc.Syntax));
  const std::unique_ptr<MCTargetAsmParser> TargetParser(
      compat::makeTargetParser(*Mc.Target, *Mc.Subtarget, *Parser, *Mc.Opcodes,
                               Mc.Options));
  Parser->setTargetParser(*TargetParser);
  if (!Parser->Run(/*NoInitialTextSection=*/false, /*NoFinalize=*/true)) {
    defineMissingLabels(Context, *Out, Text);
    Out->finish();
  }
  return Errors.empty() ? std::string(Object) : Errors;
}

/// Macros, repetitions, fills and included files can make any amount of work
/// from a few lines, and LLVM has no limit on them.
Expected<std::string> runWithinLimits(const McTarget &Mc, StringRef Text) {
  const unsigned Mebibytes = Text.size() >> 20;
  Expected<std::string> Reply =
      runConfined({256 + 16 * uint64_t{Mebibytes}, 5 + Mebibytes},
                  [&] { return runAssembler(Mc, Text); });
  if (!Reply)
    return createStringError("it cannot be assembled: " +
                             toString(Reply.takeError()));
  return Reply;
}

/// A fill makes code without passing the emitter.
Error checkCodeSize(StringRef Object, size_t TextSize) {
  auto File = object::ObjectFile::createELFObjectFile({Object, ""});
  if (!File)
    return File.takeError();
  uint64_t Bytes = 0;
  for (const object::SectionRef &Section : (*File)->sections())
    Bytes += Section.isText() ? Section.getSize() : 0;
  if (Bytes <= TextSize + 8 * MaxKernelInstructions)
    return Error::success();
  return createStringError(
      "it expands to more instructions than the limit of " +
      Twine(MaxKernelInstructions));
}

/// Returns \p Text without the lines that \p Errors are at, if each is an
/// instruction or an unknown directive.
std::optional<std::string> leaveOutUnknown(StringRef Text, StringRef Errors,
                                           Assembly &Result) {
  std::map<unsigned, StringRef> Messages;
  for (StringRef Message : split(Errors.rtrim(), '\n')) {
    unsigned Number = 0;
    if (!Message.consume_front("line ") || Message.consumeInteger(10, Number))
      return std::nullopt;
    Messages.emplace(Number, Message);
  }
  std::string Rest;
  std::set<StringRef> Ignored;
  unsigned Number = 0;
  for (const StringRef Line : split(Text, '\n')) {
    const auto Found = Messages.find(++Number);
    const StringRef Word = getToken(Line).first;
    if (Found == Messages.end()) {
      Rest += Line;
    } else if (Found->second.starts_with(": unknown directive")) {
      // Those of AMD's tell the linker and the loader about resources.
      if (!Word.contains("amd") && Ignored.insert(Word).second)
        Result.Caveats.push_back(
            formatv("the unknown directive {0} is ignored", Word));
    } else if (Word.contains('_') && isLower(Word.front()) &&
               !Word.contains(':')) {
      Rest += ".long " + utostr(ReservedEncoding + Result.Unknown.size());
      Result.Unknown.emplace_back(Line.split(';').first.trim());
    } else {
      return std::nullopt;
    }
    Rest += '\n';
  }
  return Rest;
}

/// The assembler may have worked under another GPU's name.
void markAsCodeFor(const Gpu &G, std::string &Object) {
  static_assert(ELF::EF_AMDGPU_MACH == 0xff, "it is the flags' first byte");
  Object[offsetof(ELF::Elf64_Ehdr, e_flags)] = static_cast<char>(G.ElfMachine);
}

std::string featuresFor(StringRef Text, const TargetId &Target) {
  std::string Features = Target.features();
  // Assembly writes a 16-bit operand as v0.l or as v0, and no directive says
  // which. The assembler accepts only the one that real-true16 selects.
  if (findGpu(Target.Processor)->NamesRegisterHalves)
    Features += namesRegisterHalf(Text) ? ",+real-true16" : ",-real-true16";
  return StringRef(Features).ltrim(',').str();
}

} // namespace

void Assembly::annotate(Kernel &K) const {
  append_range(K.Caveats, Caveats);
  for (const unsigned Index : K.Untimed) {
    StringRef Data = K.Lines[Index].Text;
    if (uint32_t Word = 0; Data.consume_front(".long ") &&
                           !Data.getAsInteger(0, Word) &&
                           Word - ReservedEncoding < Unknown.size())
      K.Lines[Index].Text = Unknown[Word - ReservedEncoding];
  }
}

Expected<Assembly> assemble(std::string Text, const TargetId &Target) {
  const bool MayBeNewer = !targetNamedBy(Text).empty();
  if (Error E = dropNeedlessDirectives(Text))
    return E;
  const McTarget Mc(Target.Processor, featuresFor(Text, Target));
  Assembly Result;
  std::string &Reply = Result.Object;
  if (Error E = runWithinLimits(Mc, Text).moveInto(Reply))
    return E;
  if (MayBeNewer && !Reply.starts_with(ObjectMagic))
    if (const auto Rest = leaveOutUnknown(Text, Reply, Result))
      if (Error E = runWithinLimits(Mc, *Rest).moveInto(Reply))
        return E;
  if (!Reply.starts_with(ObjectMagic))
    return createStringError(Reply.empty()
                                 ? "it does not assemble"
                                 : StringRef(Reply).split('\n').first);
  if (Error E = checkCodeSize(Reply, Text.size()))
    return E;
  markAsCodeFor(*findGpu(Target.Processor), Reply);
  return Result;
}

} // namespace coexec
