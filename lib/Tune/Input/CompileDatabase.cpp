//===- CompileDatabase.cpp - A project's HIP commands ---------------------===//

#include "coexec/Tune/Input/CompileDatabase.h"
#include "coexec/Support/JsonFile.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Tune/Input/SideFiles.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace coexec::tune {
namespace {

/// A project of 100,000 sources stays below it.
constexpr uint64_t MaxMebibytes = 512;

struct Entry {
  std::string Directory;
  std::string File;
  std::optional<std::string> Command;
  std::optional<CommandLine> Arguments;
};

bool fromJSON(const json::Value &Value, Entry &E, json::Path Where) {
  json::ObjectMapper Fields(Value, Where);
  if (!Fields || !Fields.map("directory", E.Directory) ||
      !Fields.map("file", E.File) || !Fields.map("command", E.Command) ||
      !Fields.map("arguments", E.Arguments))
    return false;
  if (!E.Command && !E.Arguments)
    Where.report("expected a command or arguments");
  return E.Command || E.Arguments;
}

std::string within(StringRef Directory, StringRef Path) {
  SmallString<256> Whole(Path);
  sys::path::make_absolute(Directory, Whole);
  sys::path::remove_dots(Whole, /*remove_dot_dot=*/true);
  return std::string(Whole);
}

Expected<CommandLine> wordsOf(const Entry &E, StringRef Directory) {
  BumpPtrAllocator Storage;
  StringSaver Saver(Storage);
  SmallVector<const char *> Words;
  if (!E.Arguments)
    cl::TokenizeGNUCommandLine(E.Command.value_or(""), Saver, Words);
  else
    for (const std::string &Word : *E.Arguments)
      Words.push_back(Word.c_str());
  if (Error Failure = cl::ExpansionContext(Storage, cl::TokenizeGNUCommandLine)
                          .setCurrentDir(Directory)
                          .expandResponseFiles(Words))
    return Failure;
  return withoutSideFiles(CommandLine(Words.begin(), Words.end()));
}

bool isLauncher(StringRef Program) {
  return is_contained({"ccache", "sccache", "distcc", "icecc", "coexec-cc"},
                      sys::path::filename(Program));
}

/// Takes a command apart, from its first word to its last.
class CommandReader {
public:
  CommandReader(ArrayRef<std::string> Words, ProjectCommand &Into)
      : Words(Words), Into(Into) {}

  /// Returns whether it compiles HIP.
  bool run() {
    while (!Words.empty() && (isLauncher(next()) || next().starts_with('-')))
      takeOurOption(take());
    if (Words.empty())
      return false;
    const StringRef Compiler = take();
    Into.Compiler = Compiler.contains('/') ? within(Into.Directory, Compiler)
                                           : Compiler.str();
    while (!Words.empty())
      if (!takeLanguage() && !takeGpus() && !takeOurs() && !takeOutputs())
        Into.Flags.emplace_back(take());
    if (!Language.empty())
      return Language == "hip";
    const StringRef Extension = sys::path::extension(Into.Source);
    return Extension == ".hip" ||
           (Extension != ".c" &&
            (!Into.Gpus.empty() ||
             sys::path::filename(Compiler).starts_with("hipcc")));
  }

private:
  StringRef next(size_t Ahead = 0) const {
    return Ahead < Words.size() ? StringRef(Words[Ahead]) : "";
  }

  /// Returns the last of them.
  StringRef take(size_t Count = 1) {
    const StringRef Last = next(Count - 1);
    Words = Words.drop_front(std::min(Count, Words.size()));
    return Last;
  }

  /// The value of "FLAG VALUE" or of "FLAG" + \p Joint + "VALUE".
  std::optional<StringRef> takeValue(StringRef Flag, StringRef Joint) {
    if (next() == Flag)
      return take(2);
    if (next().starts_with((Flag + Joint).str()))
      return take().drop_front(Flag.size() + Joint.size());
    return std::nullopt;
  }

  bool takeLanguage() {
    const std::optional<StringRef> Given = takeValue("-x", "");
    Language = Given && *Given != "none" ? *Given : Language;
    return Given.has_value();
  }

  bool takeGpus() {
    if (const auto List = takeValue("--no-offload-arch", "=")) {
      erase_if(Into.Gpus, [&](StringRef Gpu) {
        return *List == "all" || is_contained(split(*List, ','), Gpu);
      });
      return true;
    }
    for (const StringRef Flag :
         {"--offload-arch", "--cuda-gpu-arch", "--amdgpu-target"}) {
      if (const std::optional<StringRef> List = takeValue(Flag, "=")) {
        for (const StringRef Gpu : split(*List, ','))
          if (Gpu.starts_with("gfx") && !is_contained(Into.Gpus, Gpu))
            Into.Gpus.emplace_back(Gpu);
        return true;
      }
    }
    return false;
  }

  /// Stock must be compiled without these, and earlier winners must not decide
  /// for the candidates.
  bool takeOurOption(StringRef Option) {
    const auto [Name, Value] = Option.ltrim('-').split('=');
    if (!Option.starts_with('-') || !Name.starts_with("coexec-"))
      return Name == "amdgpu-sched-strategy" && Value == "coexec";
    if (Name != "coexec-tuned")
      Into.Settings[Name.str()] =
          Name == "coexec-model" ? within(Into.Directory, Value) : Value.str();
    return true;
  }

  bool takeOurs() {
    const auto LoadsPlugin = [](StringRef Flag) {
      return Flag.contains("plugin=") && Flag.contains("libCoExec");
    };
    size_t Count = 0;
    if (LoadsPlugin(next()) || (next().starts_with("-mllvm=") &&
                                takeOurOption(next().split('=').second)))
      Count = 1;
    else if ((next().starts_with("-X") && LoadsPlugin(next(1))) ||
             (next() == "-mllvm" && takeOurOption(next(1))))
      Count = 2;
    else if (next() == "-Xclang" && next(1) == "-mllvm" &&
             takeOurOption(next(3)))
      Count = 4;
    // The word after one of these is not the driver's, whatever it looks like.
    else if (next() == "-mllvm" || next().starts_with("-X"))
      Into.Flags.insert(Into.Flags.end(), {take().str(), take().str()});
    else
      return false;
    if (Count != 0)
      take(Count);
    return true;
  }

  /// A compile for the tuner ends in one code object, outside the project.
  bool takeOutputs() {
    const StringRef Word = next();
    if (Word == "-o") {
      take(2);
      return true;
    }
    // These leave code generation to the linker, and so does their stand-in.
    const bool Defers = Word == "-fgpu-rdc" || Word == "--offload-new-driver";
    if (Defers)
      Into.Flags.emplace_back("-foffload-lto");
    const bool IsDropped =
        Defers ||
        is_contained({"-c", "-S", "--", "--hip-link", "--offload-compress",
                      "--gpu-bundle-output"},
                     Word) ||
        (Word.starts_with("-o") && !Word.starts_with("-offload")) ||
        (!Word.starts_with('-') && within(Into.Directory, Word) == Into.Source);
    if (IsDropped)
      take();
    return IsDropped;
  }

  ArrayRef<std::string> Words;
  ProjectCommand &Into;
  StringRef Language;
};

} // namespace

Expected<std::vector<ProjectCommand>> parseCompileDatabase(StringRef Text,
                                                           StringRef Path) {
  Expected<json::Value> Document = parseJson(Text);
  if (!Document)
    return Document.takeError();
  if (!Document->getAsArray())
    return createStringError("it is not a list of compile commands");
  std::vector<Entry> Entries;
  if (json::Path::Root Root("commands"); !fromJSON(*Document, Entries, Root))
    return Root.getError();
  const std::string Home = absolutePath(pathFrom(Path, "."));
  std::vector<ProjectCommand> Commands;
  StringSet<> Seen;
  for (const Entry &E : Entries) {
    ProjectCommand Command;
    Command.Directory = within(Home, E.Directory);
    Command.Source = within(Command.Directory, E.File);
    Expected<CommandLine> Words = wordsOf(E, Command.Directory);
    if (!Words)
      return createFileError(E.File, Words.takeError());
    if (CommandReader(*Words, Command).run() &&
        Seen.insert(join_items('\n', Command.Source, Command.Directory,
                               join(Command.Flags, "\n"),
                               join(Command.Gpus, ",")))
            .second)
      Commands.push_back(std::move(Command));
  }
  return Commands;
}

Expected<std::vector<ProjectCommand>> readCompileDatabase(StringRef Path) {
  Expected<FileContents> File = openFile(Path, MaxMebibytes);
  auto Commands = File ? parseCompileDatabase((*File)->getBuffer(), Path)
                       : File.takeError();
  if (!Commands)
    return createFileError(Path, Commands.takeError());
  if (Commands->empty())
    return createStringError("'" + Path + "' has no command that compiles HIP");
  return Commands;
}

} // namespace coexec::tune
