//===- RivalOptions.cpp - coexec-llc against another's code ---------------===//

#include "RivalOptions.h"
#include "coexec/Compile/Outcomes.h"
#include "coexec/Compile/Screening.h"
#include "coexec/Support/System/Process.h"
#include "coexec/Support/System/Tool.h"
#include "llvm/CodeGen/CommandFlags.h"

using namespace llvm;

namespace coexec {
namespace {

std::string readObject(StringRef Path) {
  return orExit(readFile(Path, MaxBinaryBytes >> 20));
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
  Describe(Kernels, "symbol", "Compete only for the kernels that are so named");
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

void RivalOptions::check() const {
  const cl::Option *const Dependants[] = {&Built,
                                          &ScreenOnly,
                                          &VerdictFile,
                                          &OptIn,
                                          &Force,
                                          std::addressof(Link),
                                          std::addressof(Kernels),
                                          &Exchange};
  for (const cl::Option *Flag : Dependants)
    if (Rival.empty() && Flag->getNumOccurrences() != 0)
      exitWithError("-" + Flag->ArgStr + " needs -rival");
  if (!Rival.empty() && Built.empty() && !ScreenOnly && Exchange.empty() &&
      codegen::getFileType() != CodeGenFileType::ObjectFile)
    exitWithError("-rival needs -filetype=obj");
}

Expected<std::string> RivalOptions::finish(StringRef Code) const {
  if (!Exchange.empty()) {
    orExit(writeFile(Exchange, Code));
    orExit(writeFile("-", "\n"));
    if (std::getchar() == EOF)
      exitWithError("the caller has not assembled our code");
    return readObject(Exchange);
  }
  // Through standard streams, a full disk cannot pass for a linker's refusal.
  CommandLine Command(Link.begin(), Link.end());
  Command.insert(Command.end(), {"/dev/stdin", "-o", "-"});
  return outputOf(Command, Code, Forever);
}

void RivalOptions::publish(const CompileReport &Report) const {
  if (VerdictFile.empty() && Built.empty() && !ScreenOnly)
    errs() << "coexec-llc: " << printableLines(Report.describe()) << '\n';
  else
    orExit(writeFile(VerdictFile.empty() ? "-" : StringRef(VerdictFile),
                     toJsonText(Report) + "\n"));
}

std::string RivalOptions::compete(const IrRequest &Request,
                                  LLVMContext &Context) const {
  const auto Finish = [&](StringRef Code) { return finish(Code); };
  const std::string Theirs = readObject(Rival);
  Rivalry Against{Theirs, nullptr, OptIn, Force, Kernels};
  if (!Exchange.empty() || !Link.empty())
    Against.Finish = Finish;
  std::string Winner;
  publish(orExit(compile(Request, Context, Against, Winner)));
  return Winner;
}

void RivalOptions::screenRival() const {
  const std::string Theirs = readObject(Rival);
  const Screening Found = orExit(screen(Theirs, "", {}, Force));
  publish({.IsWorthCompiling = Found.Obstacle.empty(),
           .Reason = Found.Obstacle.str(),
           .Violation = Found.Rival.findViolation()});
}

void RivalOptions::judgeBuilt(const IrRequest &Request,
                              LLVMContext &Context) const {
  const std::string Ours = readObject(Built), Theirs = readObject(Rival);
  // A newer LLVM may have built both, and then the flags state the launch.
  std::unique_ptr<Module> M;
  if (errorToBool(readModule(Request, Context).moveInto(M)))
    M = std::make_unique<Module>("", Context);
  publish({.Kernels = orExit(judgeKernels(*M, Ours, Theirs))});
}

} // namespace coexec
