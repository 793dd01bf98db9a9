//===- RunTimeIr.cpp - The IR of a compile at run time --------------------===//

#include "RunTimeIr.h"
#include "coexec/Object/CodeObject.h"
#include "coexec/Support/Digest.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Path.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace coexec {
namespace {

/// Clang ends this name with a hash of the source's path, which is temporary.
constexpr StringRef UnitIdPrefix = "__hip_cuid_";

Expected<CommandLine> takeCommandLine(Module &M) {
  GlobalVariable *Words = M.getNamedGlobal("llvm.cmdline");
  GlobalVariable *Marker = M.getNamedGlobal("llvm.embedded.module");
  const auto *Text = Words && Words->hasInitializer()
                         ? dyn_cast<ConstantDataArray>(Words->getInitializer())
                         : nullptr;
  if (!Text || !Marker)
    return createStringError("the compiler does not tell its flags");
  CommandLine Job = {"clang", "-cc1"};
  for (const StringRef Word : split(Text->getRawDataValues().drop_back(), '\0'))
    if (Word == "-emit-llvm-bc")
      Job.emplace_back("-emit-obj");
    // comgr adds the last two, so as to leak no memory and to keep macros.
    else if (!is_contained(
                 {"-cc1", "-emit-llvm-uselists", "-no-disable-free", "-dD"},
                 Word) &&
             !Word.starts_with("-fembed-bitcode"))
      Job.emplace_back(Word);
  removeFromUsedLists(M,
                      [&](Constant *C) { return C == Words || C == Marker; });
  for (GlobalVariable *Added : {Words, Marker}) {
    Added->removeDeadConstantUsers();
    if (!Added->use_empty())
      return createStringError("the source uses '" + Added->getName() + "'");
    Added->eraseFromParent();
  }
  return Job;
}

/// comgr writes the source to input/NAME in a new directory, whose path reaches
/// debug information and __FILE__. hipRTC makes up a name if there is none.
std::string digestWithoutPaths(const Module &M) {
  std::string Text;
  raw_string_ostream(Text) << M;
  const StringRef Source = M.getSourceFileName();
  const StringRef Name = sys::path::filename(Source);
  const StringRef Directory =
      sys::path::filename(Source.rsplit("/input/").first);
  if (Name.starts_with("CompileSource"))
    Text = join(split(Text, Name), "<source>");
  if (Directory.starts_with("comgr-"))
    Text = join(split(Text, Directory), "<comgr>");
  return digestOf(Text);
}

} // namespace

Expected<RunTimeRival> RunTimeRival::read(StringRef Object) {
  const auto File = expectedToOptional(
      object::ELF64LEObjectFile::create({Object, "the object"}));
  if (!File || File->getELFFile().getHeader().e_machine != ELF::EM_AMDGPU)
    return createStringError("the output is not machine code");
  TargetId Target;
  if (Error E = targetOfCodeObject(Object).moveInto(Target))
    return E;
  RunTimeRival Found;
  Found.Gpu = Target.Processor;
  for (const object::SectionRef &Section : File->sections()) {
    const StringRef Bytes =
        expectedToOptional(Section.getContents()).value_or("");
    Found.HasDebugInfo |= Section.isDebugSection();
    if (Section.isText())
      Found.Instructions += Bytes;
    else if (expectedToOptional(Section.getName()) == ".comment")
      // Those of the device libraries follow the compiler's own.
      for (const StringRef Line : split(Bytes, '\0'))
        if (Found.Version.empty() && Line.contains("clang version "))
          Found.Version = Line;
  }
  return Found;
}

Expected<RunTimeIr> RunTimeIr::read(StringRef Written) {
  if (Written.empty())
    return createStringError("the compiler does not write its IR");
  LLVMContext Context;
  std::unique_ptr<Module> M;
  RunTimeIr Found;
  if (Error E = parseBitcodeFile({Written, "IR"}, Context).moveInto(M))
    return createStringError("its IR cannot be read: " +
                             toString(std::move(E)));
  if (Error E = takeCommandLine(*M).moveInto(Found.Job))
    return E;
  for (GlobalVariable &G : M->globals())
    if (G.getName().starts_with(UnitIdPrefix))
      G.setName(UnitIdPrefix);
  Found.Digest = digestWithoutPaths(*M);
  raw_string_ostream OS(Found.Bitcode);
  WriteBitcodeToFile(*M, OS, /*ShouldPreserveUseListOrder=*/true);
  return Found;
}

} // namespace coexec
