//===- Handover.cpp - The compiler's stages, as we can use them -----------===//

#include "coexec/Launch/Handover.h"
#include "coexec/Compile/Splicing/ElfImage.h"
#include "coexec/Launch/Competition.h"
#include "coexec/Launch/Jobs.h"
#include "coexec/Object/Input.h"
#include "coexec/Support/System/Files.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace coexec::launch {
namespace {

/// ROCm's -g adds this, so that a callee saves the registers that its debugger
/// unwinds by. It changes no result, so an LLVM that lacks it may do without.
constexpr StringRef SavesForDebugger = "-amdgpu-spill-cfi-saved-regs";

/// The bytes of the sections that a GPU is given.
Expected<std::string> readLoadedBytes(StringRef Path) {
  Expected<std::string> Object = readFile(Path, MaxBinaryBytes >> 20);
  if (!Object)
    return Object;
  Expected<ElfImage> Image = ElfImage::read(*Object);
  if (!Image)
    return Image.takeError();
  std::string Bytes;
  for (const ElfImage::Section &S : Image->Sections)
    if ((S.Header.sh_flags & ELF::SHF_ALLOC) != 0 &&
        S.Name != ".note.gnu.build-id")
      Bytes += S.Contents;
  return Bytes;
}

Expected<bool> changeCode(ArrayRef<std::string> Flags, const JobRun &Theirs,
                          const std::string &Directory) {
  const std::string Output = Directory + "/without-flags";
  Expected<JobRun> Run = runWhole(
      writingTo(withoutFlags(Theirs.BackEnd, Flags), Output), Directory);
  if (!Run)
    return Run.takeError();
  if (Run->Code != 0)
    return true;
  std::string With;
  std::string Without;
  if (Error E = joinErrors(
          readLoadedBytes(valueOf(Theirs.BackEnd, "-o")).moveInto(With),
          readLoadedBytes(Output).moveInto(Without)))
    return E;
  return With != Without;
}

/// Whether our LLVM takes \p Flags. It fails if it cannot be asked.
Expected<bool> areKnown(const CommandLine &Flags) {
  Error Fault = checkFlags(Flags);
  if (mayPass(Fault))
    return Fault;
  return !errorToBool(std::move(Fault));
}

bool hasUnreadableMetadata(StringRef Bitcode) {
  LLVMContext Context;
  Expected<std::unique_ptr<Module>> M =
      getLazyBitcodeModule(MemoryBufferRef(Bitcode, ""), Context);
  if (!M)
    return errorToBool(M.takeError());
  return (*M)->getModuleFlag("Debug Info Version") &&
         errorToBool((*M)->materializeAll());
}

/// The start of a command that runs the lld of \p Job's compiler.
CommandLine linkerOf(const CommandLine &Job) {
  if (!isDeviceLink(Job))
    return {pathFrom(realPath(Job.front()), "ld.lld")};
  const StringRef Flavour = valueOf(Job, "-flavor");
  return Flavour.empty() ? CommandLine{Job.front()}
                         : CommandLine{Job.front(), "-flavor", Flavour.str()};
}

} // namespace

Expected<CommandLine> findOurFlags(const BackEndJob &Translated,
                                   const JobRun &Theirs,
                                   const std::string &Directory) {
  CommandLine Ours = Translated.Flags;
  CommandLine Unknown = Translated.Unknown;
  bool AreAllKnown = false;
  if (Error E = areKnown(Translated.ForLlvm).moveInto(AreAllKnown))
    return E;
  for (const std::string &Flag : Translated.ForLlvm) {
    bool IsKnown = true;
    if (Error E =
            AreAllKnown ? Error::success() : areKnown({Flag}).moveInto(IsKnown))
      return E;
    if (IsKnown || Flag != SavesForDebugger)
      (IsKnown ? Ours : Unknown).push_back(Flag);
  }
  // The saved IR has lost the order of its uses, so lld may make other code of
  // it than it did the first time.
  if (!Unknown.empty() && isDeviceLink(Theirs.BackEnd))
    if (Error E = outputOf(Theirs.BackEnd, "", Forever).takeError())
      return E;
  // All go at once, and one at a time only to find which it is that matters.
  for (ArrayRef<std::string> Left = Unknown; !Left.empty();
       Left = Left.drop_back()) {
    bool Matter = false;
    if (Error E = changeCode(Left, Theirs, Directory).moveInto(Matter))
      return E;
    if (!Matter && Left.size() == Unknown.size())
      break;
    if (!Matter || Left.size() == 1)
      return createStringError("'" + Unknown[Matter ? 0 : Left.size()] +
                               "' changes the compiler's code, and our back "
                               "end has no such flag");
  }
  return Ours;
}

Error makeBitcodeReadable(const std::string &Path, const CommandLine &Job) {
  Expected<FileContents> Bitcode = openFile(Path, MaxBinaryBytes >> 20);
  if (!Bitcode)
    return createFileError(Path, Bitcode.takeError());
  if (!hasUnreadableMetadata((*Bitcode)->getBuffer()))
    return Error::success();
  // With -r, lld takes no symbol for unused.
  CommandLine Command = linkerOf(Job);
  const std::string Stripped = Path + ".lines";
  Command.insert(Command.end(),
                 {"-r", "--lto-newpm-passes=strip-nonlinetable-debuginfo",
                  "--lto-emit-llvm", Path, "-o", Stripped});
  if (Error E = outputOf(Command, "", Forever).takeError())
    return E;
  return copyOutput(Stripped, Path);
}

Error joinObjects(const CommandLine &Objects, const std::string &Joined,
                  const CommandLine &Job) {
  if (Objects.size() == 1)
    return copyOutput(Objects.front(), Joined);
  CommandLine Command = linkerOf(Job);
  append_range(Command, Objects);
  Command.insert(Command.end(), {"-r", "-o", Joined});
  return outputOf(Command, "", Forever).takeError();
}

} // namespace coexec::launch
