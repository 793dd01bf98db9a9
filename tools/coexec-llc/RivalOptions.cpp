//===- RivalOptions.cpp - coexec-llc against another's code ---------------===//

#include "RivalOptions.h"
#include "coexec/Compile/Screening.h"
#include "coexec/Support/System/Process.h"
#include "llvm/CodeGen/CommandFlags.h"

using namespace llvm;

namespace coexec {
namespace {

Expected<std::string> readObject(StringRef Path) {
  return readFile(Path, MaxBinaryBytes >> 20);
}

} // namespace

RivalOptions::RivalOptions(cl::OptionCategory &Category) {
  const auto Describe = [&](cl::Option &Flag, StringRef Value, StringRef Help) {
    Flag.addCategory(Category);
    Flag.setValueStr(Value);
    Flag.setDescription(Help);
  };
  Describe(Rival, "object",
           "The producer's own code, which is written unless ours is better");
  Describe(VerdictFile, "file",
           "Where to say, as JSON, whose code won and why");
  Describe(OptIn, "", "Compete only for marked or tuned kernels");
  Describe(Force, "", "Take our code wherever it is safe");
  Describe(
      Link, "word",
      "A word of the command that links our object as the rival was linked");
  Describe(Exchange, "file",
           "Write our assembly there and print an empty line; after a line of "
           "input, read its code object from there");
  Describe(Built, "object",
           "Compile nothing, and judge each kernel of this build");
  Describe(ScreenOnly, "",
           "Read no IR, and say whether the rival is worth a compile");
}

Error RivalOptions::check() const {
  const cl::Option *const Dependants[] = {
      &Built, &ScreenOnly,          &VerdictFile, &OptIn,
      &Force, std::addressof(Link), &Exchange};
  for (const cl::Option *Flag : Dependants)
    if (Rival.empty() && Flag->getNumOccurrences() != 0)
      return createStringError("-" + Flag->ArgStr + " needs -rival");
  if (!Rival.empty() && Built.empty() && !ScreenOnly && Exchange.empty() &&
      codegen::getFileType() != CodeGenFileType::ObjectFile)
    return createStringError("-rival needs -filetype=obj");
  return Error::success();
}

Expected<std::string> RivalOptions::finish(std::string Code) const {
  if (!Exchange.empty()) {
    if (Error E = writeFile(Exchange, Code))
      return E;
    if (Error E = writeFile("-", "\n"))
      return E;
    if (std::getchar() == EOF)
      return createStringError("the caller has not assembled our code");
    return readObject(Exchange);
  }
  if (Link.empty())
    return Code;
  // Through standard streams, a full disk cannot pass for a linker's refusal.
  CommandLine Command(Link.begin(), Link.end());
  Command.insert(Command.end(), {"/dev/stdin", "-o", "-"});
  return outputOf(Command, Code, Forever);
}

Error RivalOptions::publish(const CompileReport &Report) const {
  if (VerdictFile.empty() && Built.empty() && !ScreenOnly) {
    errs() << "coexec-llc: " << printableLines(Report.describe()) << '\n';
    return Error::success();
  }
  return writeFile(VerdictFile.empty() ? "-" : StringRef(VerdictFile),
                   toJsonText(Report) + "\n");
}

Expected<std::string> RivalOptions::compete(const CompileInput &Input) const {
  std::string Theirs;
  std::string Winner;
  if (Error E = readObject(Rival).moveInto(Theirs))
    return E;
  const auto Finish = [&](std::string Code) { return finish(std::move(Code)); };
  Expected<CompileReport> Report =
      compile(Input, {Theirs, Finish, OptIn, Force}, Winner);
  if (Error E = Report ? publish(*Report) : Report.takeError())
    return E;
  return Winner;
}

Error RivalOptions::screenRival() const {
  std::string Theirs;
  if (Error E = readObject(Rival).moveInto(Theirs))
    return E;
  Expected<Screening> Found = screen(Theirs, "", {}, Force);
  if (!Found)
    return Found.takeError();
  return publish({.IsWorthCompiling = Found->Obstacle.empty(),
                  .Reason = Found->Obstacle.str(),
                  .Violation = Found->Rival.findViolation()});
}

Error RivalOptions::judgeBuilt(const IrRequest &Request,
                               LLVMContext &Context) const {
  std::string Ours;
  std::string Theirs;
  if (Error E = joinErrors(readObject(Built).moveInto(Ours),
                           readObject(Rival).moveInto(Theirs)))
    return E;
  // A newer LLVM may have built both, and then the flags state the launch.
  std::unique_ptr<Module> M;
  if (errorToBool(readModule(Request, Context).moveInto(M)))
    M = std::make_unique<Module>("", Context);
  CompileReport Report;
  if (Error E = judgeKernels(*M, Ours, Theirs).moveInto(Report.Kernels))
    return E;
  return publish(Report);
}

} // namespace coexec
