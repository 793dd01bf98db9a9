//===- ThreadsTest.cpp - The plugin inside a JIT --------------------------===//

#include "coexec/LlvmVersions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include <future>
#include <gtest/gtest.h>

using namespace llvm;

namespace {

/// With no effort, the kernel is not selected.
std::string compile(StringRef Effort) {
  LLVMContext Context;
  SMDiagnostic Diagnostic;
  const std::unique_ptr<Module> M =
      parseIRFile(COEXEC_TEST_DIR "/lit/Inputs/loop.ll", Diagnostic, Context);
  if (!Effort.empty()) {
    M->getFunction("kernel")->addFnAttr("amdgpu-sched-strategy", "coexec");
    M->getFunction("kernel")->addFnAttr("coexec-effort", Effort);
  }
  std::string Error;
  const std::unique_ptr<TargetMachine> TM(
      TargetRegistry::lookupTarget(M->getTargetTriple(), Error)
          ->createTargetMachine(M->getTargetTriple(), "gfx950", "", {}, {}));
  M->setDataLayout(TM->createDataLayout());
  SmallString<0> Assembly;
  raw_svector_ostream OS(Assembly);
  legacy::PassManager Passes;
  TM->addPassesToEmitFile(Passes, OS, nullptr, CodeGenFileType::AssemblyFile);
  Passes.run(*M);
  return Assembly.str().str();
}

TEST(Threads, ConcurrentCompilesWithDifferentSettingsMatchLoneOnes) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  cantFail(coexec::compat::loadPlugin(COEXEC_PLUGIN));

  const StringRef Efforts[] = {"", "fast", "default"};
  const std::string Alone[] = {compile(Efforts[0]), compile(Efforts[1]),
                               compile(Efforts[2])};
  EXPECT_NE(Alone[0], Alone[1]);
  EXPECT_NE(Alone[0], Alone[2]);
  std::array<std::future<std::string>, 12> Running;
  for (const auto &[Index, Result] : enumerate(Running))
    Result = std::async(std::launch::async, compile, Efforts[Index % 3]);
  for (const auto &[Index, Result] : enumerate(Running))
    EXPECT_EQ(Result.get(), Alone[Index % 3]);
}

} // namespace
