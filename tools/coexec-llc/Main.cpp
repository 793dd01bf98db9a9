//===- Main.cpp - LLVM's AMDGPU back end, with the scheduler linked in ----===//
//
// It makes the code that llc makes with the plugin loaded, for compilers that
// cannot load a plugin:
//
//   coexec-llc -O3 -mcpu=gfx950 -amdgpu-sched-strategy=coexec kernel.bc
//
// With -rival, it writes the better of that code and another compiler's.
//
//===----------------------------------------------------------------------===//

#include "RivalOptions.h"
#include "coexec/Compile/Intent.h"
#include "coexec/Compile/Producers.h"
#include "coexec/Plugin/Host/Entry.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Tool.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LLVMRemarkStreamer.h"
#include "llvm/InitializePasses.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/TargetSelect.h"
#include <sysexits.h>

using namespace coexec;
using namespace llvm;

namespace {

constexpr uint64_t MaxIrMebibytes = 2048;

/// llc's own flags. Those of code generation, such as -mcpu, come with LLVM.
struct Flags {
  cl::OptionCategory Category{"Options"};
  cl::opt<std::string> Input{cl::Positional, cl::init("-"), cl::cat(Category),
                             cl::desc("<IR or bitcode>")};
  cl::opt<std::string> Output{"o", cl::cat(Category), cl::value_desc("file"),
                              cl::desc("Where to write; - is standard output")};
  cl::opt<char> Level{"O", cl::Prefix, cl::init('2'), cl::cat(Category),
                      cl::desc("Optimisation level, 0 to 3 (default 2)")};
  cl::opt<std::string> TargetTriple{
      "mtriple", cl::cat(Category),
      cl::desc("Overrides the module's target triple")};
  cl::opt<bool> Comments{"asm-verbose", cl::init(true), cl::cat(Category),
                         cl::desc("Comment the assembly (default true)")};
  cl::opt<bool> Encodings{
      "show-mc-encoding", cl::cat(Category),
      cl::desc("Show each instruction's bytes in the assembly")};
  cl::opt<std::string> RemarksFile{"pass-remarks-output", cl::cat(Category),
                                   cl::value_desc("file"),
                                   cl::desc("Where to save remarks")};
  cl::opt<std::string> RemarksFilter{
      "pass-remarks-filter", cl::cat(Category), cl::value_desc("regex"),
      cl::desc("The passes whose remarks to save")};
  cl::opt<std::string> RemarksFormat{"pass-remarks-format", cl::init("yaml"),
                                     cl::cat(Category),
                                     cl::desc("yaml or bitstream")};
  cl::opt<std::string> Producer{
      "producer", cl::cat(Category), cl::value_desc("version line"),
      cl::desc(
          "The compiler that wrote the IR, whose back end we stand in for")};
  cl::opt<bool> AllowUnaudited{
      "allow-unaudited", cl::cat(Category),
      cl::desc("Stand in even if that may lose the producer's workarounds")};
  cl::opt<bool> ListAudited{
      "list-audited", cl::cat(Category),
      cl::desc("Print the producers and GPUs that have passed the audit")};
  cl::opt<bool> ListFeatures{
      "list-features", cl::cat(Category),
      cl::desc("Print each modelled GPU's subtarget features")};
  cl::opt<bool> CheckFlags{
      "check-flags", cl::cat(Category),
      cl::desc("Compile nothing, and fail if a flag or a setting is wrong")};
  RivalOptions Versus{Category};
};

/// Left to itself, LLVM exits at the first error, and hides any others.
struct ErrorPrinter final : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &Message) override {
    if (Message.getSeverity() != DS_Error)
      return false;
    DiagnosticPrinterRawOStream Out(errs());
    Out << "error: ";
    Message.print(Out);
    Out << '\n';
    return true;
  }
};

/// LLVM gives up in this way on IR that it has no instructions for, and would
/// then print a stack as if it had crashed.
void reportFatalError(void *, const char *Reason, bool) {
  exitWithError(StringRef(Reason).rtrim());
}

void initializeBackEnd() {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser();
  // Our hooks, and flags such as -print-after, look passes up by name.
  PassRegistry &Registry = *PassRegistry::getPassRegistry();
  initializeCore(Registry);
  initializeCodeGen(Registry);
  initializeScalarOpts(Registry);
  initializeTransformUtils(Registry);
  initializeVectorization(Registry);
}

/// LLVM has thousands of flags. --help shows ours, and the usual ones.
void trimHelp(cl::OptionCategory &Shown) {
  constexpr StringRef Usual[] = {"amdgpu-sched-strategy", "filetype", "mattr",
                                 "mcpu", "pass-remarks"};
  cl::HideUnrelatedOptions(Shown);
  for (const auto &[Name, Flag] : cl::getRegisteredOptions())
    if (Name.starts_with("coexec-") || is_contained(Usual, Name))
      Flag->setHiddenFlag(cl::NotHidden);
}

std::string outputPath(const Flags &Given) {
  if (!Given.Output.empty())
    return Given.Output;
  if (Given.Input == "-")
    return "-";
  StringRef Stem = Given.Input;
  if (!Stem.consume_back(".ll"))
    Stem.consume_back(".bc");
  return (Stem +
          (codegen::getFileType() == CodeGenFileType::ObjectFile ? ".o" : ".s"))
      .str();
}

std::string generateAlone(const IrRequest &Request, LLVMContext &Context) {
  CompileInput Input{orExit(readProducersModule(Request, Context))};
  orExit(Input.prepare(Request));
  return orExit(Input.generateCode());
}

/// -o may name the rival, since the winner takes its place.
void checkInputIsKept(const Flags &Given) {
  if (Given.Input == "-" || isStream(Given.Input))
    return;
  for (const std::string &Output :
       {outputPath(Given), Given.RemarksFile.getValue(),
        Given.Versus.VerdictFile.getValue()})
    if (sys::fs::equivalent(Given.Input, Output))
      exitWithError("'" + Output + "' is the input, and would be overwritten");
}

void generate(const Flags &Given, const IrRequest &Request,
              LLVMContext &Context) {
  Expected<LLVMRemarkFileHandle> Remarks = setupLLVMOptimizationRemarks(
      Context, Given.RemarksFile, Given.RemarksFilter, Given.RemarksFormat,
      /*RemarksWithHotness=*/false);
  if (!Remarks)
    exitWithError(createFileError(Given.RemarksFile, Remarks.takeError()));
  const std::string Code = Given.Versus.Rival.empty()
                               ? generateAlone(Request, Context)
                               : Given.Versus.compete(Request, Context);
  if (*Remarks)
    (*Remarks)->keep();
  if (codegen::getFileType() != CodeGenFileType::Null)
    orExit(writeFile(outputPath(Given), Code));
}

void run(const Flags &Given) {
  const std::optional<CodeGenOptLevel> Level =
      CodeGenOpt::parseLevel(Given.Level);
  if (!Level)
    exitWithError("-O takes 0, 1, 2 or 3");
  Given.Versus.check();
  checkInputIsKept(Given);
  if (Given.Versus.ScreenOnly)
    return Given.Versus.screenRival();
  const std::string Ir = orExit(readFile(Given.Input, MaxIrMebibytes));
  const StringRef Path = Given.Input;
  IrRequest Request{{Ir, Path == "-" ? "<stdin>" : Path},
                    Given.TargetTriple,
                    *Level,
                    std::nullopt,
                    Given.AllowUnaudited,
                    Given.Comments,
                    Given.Encodings};
  if (Given.Producer.getNumOccurrences() != 0)
    Request.Producer = Given.Producer;
  LLVMContext Context;
  Context.setDiagnosticHandler(std::make_unique<ErrorPrinter>());
  return Given.Versus.Built.empty() ? generate(Given, Request, Context)
                                    : Given.Versus.judgeBuilt(Request, Context);
}

} // namespace

int main(int Count, char **Arguments) {
  const InitLLVM Init(Count, Arguments);
  const codegen::RegisterCodeGenFlags CodeGenFlags;
  Flags Given;
  initializeBackEnd();
  joinCodeGen();
  trimHelp(Given.Category);
  cl::SetVersionPrinter([](raw_ostream &OS) {
    OS << "coexec-llc " COEXEC_VERSION ", LLVM version " LLVM_VERSION_STRING
          "\n";
  });
  cl::ParseCommandLineOptions(
      Count, Arguments,
      "Compiles LLVM IR for an AMD GPU, as llc does with the plugin loaded.\n\n"
      "  coexec-llc -O3 -mcpu=gfx950 -amdgpu-sched-strategy=coexec "
      "kernel.ll\n");
  if (codegen::getMCPU() == "help" || codegen::getFeaturesStr() == "+help") {
    listHardware();
    return 0;
  }
  install_fatal_error_handler(reportFatalError);
  return runTool(
      "coexec-llc",
      [&] {
        if (Given.ListAudited)
          listAudited(outs());
        else if (Given.ListFeatures)
          listFeatures(outs());
        else if (Given.CheckFlags)
          orExit(checkSettingFlags());
        else
          run(Given);
        return 0;
      },
      Given.Versus.Rival.empty() ? 1 : EX_TEMPFAIL);
}
