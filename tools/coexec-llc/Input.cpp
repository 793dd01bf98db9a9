//===- Input.cpp - A module, and the GPU that it is for -------------------===//

#include "Input.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Support/Assert.h"
#include "coexec/Support/Files.h"
#include "coexec/Support/TargetId.h"
#include "coexec/Support/Text.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr uint64_t MaxInputMebibytes = 2048;
constexpr StringRef DefaultTriple = "amdgcn-amd-amdhsa";

const Target &amdgpu() {
  std::string Complaint;
  const Target *Found =
      TargetRegistry::lookupTarget(Triple(DefaultTriple), Complaint);
  COEXEC_ASSERT(Found, "the back end has been initialised");
  return *Found;
}

Error unknown(StringRef Kind, StringRef Name) {
  return createStringError("LLVM " LLVM_VERSION_STRING " has no " + Kind +
                           " '" + Name + "'");
}

Error refuseUnknownIntrinsics(const Module &M) {
  for (const Function &F : M)
    if (F.isIntrinsic() && !F.use_empty() &&
        F.getIntrinsicID() == Intrinsic::not_intrinsic)
      return unknown("intrinsic", F.getName());
  return Error::success();
}

bool knowsFeature(const MCSubtargetInfo &STI, StringRef Name) {
  return is_contained(
      map_range(STI.getAllProcessorFeatures(), compat::nameOf<>), Name);
}

/// The back end ignores an attribute that it does not know, though it may ask
/// for a workaround or a mode. LLVM has no list of them, so this is ours.
bool isKnownAttribute(StringRef Name, const MCSubtargetInfo &STI) {
  // clang-format off
  constexpr StringRef Known[] = {
      "32bit-address-high-bits", "agpr-alloc", "cluster-dims", "color-export",
      "depth-export", "dx10-clamp", "dynamic-vgpr-block-size",
      "expand-waitcnt-profiling", "expert-scheduling-mode",
      "flat-work-group-size", "gds-size", "git-ptr-high",
      "hard-clause-length-limit", "ieee", "implicitarg-num-bytes", "lds-size",
      "max-memory-cluster-dwords", "max-num-workgroups", "memory-bound",
      "num-sgpr", "num-vgpr", "post-ra-direction", "post-sched-strategy",
      "promote-alloca-to-vector-max-regs",
      "promote-alloca-to-vector-vgpr-ratio", "ps-wqm-outputs", "sched-strategy",
      "unroll-threshold", "wave-limiter", "wave-priority-threshold",
      "waves-per-eu"};
  // clang-format on
  // One that starts with "no-" only permits a saving, so it is safe to ignore.
  return !Name.consume_front("amdgpu-") || Name.starts_with("no-") ||
         is_contained(Known, Name) ||
         (Name == "tg-split" && !knowsFeature(STI, "tgsplit"));
}

Error refuseUnknownAttributes(const Module &M, const MCSubtargetInfo &STI) {
  for (const Function &F : M)
    for (const Attribute A : F.getAttributes().getFnAttrs())
      if (A.isStringAttribute() && !isKnownAttribute(A.getKindAsString(), STI))
        return createStringError("the attribute '" + A.getKindAsString() +
                                 "' is unknown");
  return Error::success();
}

/// LLVM's reader upgrades most of an older release's IR, but not this promise.
/// Without it, half of the registers are set aside for AGPRs that nothing uses.
void upgradeAttributes(Module &M) {
  for (Function &F : M)
    if (F.hasFnAttribute("amdgpu-no-agpr") &&
        !F.hasFnAttribute("amdgpu-agpr-alloc"))
      F.addFnAttr("amdgpu-agpr-alloc", "0");
}

/// The distinct values that \p M's definitions give an attribute.
SetVector<StringRef> valuesOf(StringRef Attribute, const Module &M) {
  SetVector<StringRef> Values;
  for (const Function &F : M)
    if (!F.isDeclaration() && F.hasFnAttribute(Attribute))
      Values.insert(F.getFnAttribute(Attribute).getValueAsString());
  return Values;
}

Error refuseUnknownTarget(const Module &M, StringRef Gpu, StringRef Features) {
  const std::unique_ptr<MCSubtargetInfo> Known(
      amdgpu().createMCSubtargetInfo(M.getTargetTriple(), "", ""));
  SetVector<StringRef> Gpus = valuesOf("target-cpu", M);
  Gpus.insert(Gpu);
  for (const StringRef Name : Gpus)
    if (!Known->isCPUStringValid(Name))
      return unknown("GPU", Name);

  SetVector<StringRef> FeatureLists = valuesOf("target-features", M);
  FeatureLists.insert(Features);
  for (const StringRef List : FeatureLists)
    for (const StringRef Feature : split(List, ','))
      if (const StringRef Name = Feature.ltrim("+-");
          !Name.empty() && !knowsFeature(*Known, Name))
        return unknown("target feature", Name);
  return refuseUnknownAttributes(M, *Known);
}

Expected<std::string> chooseGpu(const Module &M) {
  if (std::string Flag = codegen::getMCPU(); !Flag.empty())
    return Flag;
  const SetVector<StringRef> Named = valuesOf("target-cpu", M);
  if (Named.size() != 1)
    return createStringError("its functions name %zu GPUs, so give -mcpu",
                             Named.size());
  return Named.front().str();
}

} // namespace

Expected<std::unique_ptr<Module>>
readModule(StringRef Path, StringRef TripleFlag, LLVMContext &Context) {
  Expected<std::string> Bytes = readFile(Path, MaxInputMebibytes);
  if (!Bytes)
    return Bytes.takeError();
  // An empty module is valid, but an empty file is what a failed step leaves.
  if (Bytes->empty())
    return createFileError(Path, createStringError("it is empty"));
  std::string Decoded;
  const StringRef Contents = decodeText(*Bytes, Decoded);

  // The parser takes default alignments from the layout, so it cannot wait.
  Triple Chosen;
  const auto ChooseLayout = [&](StringRef Own, StringRef) {
    const StringRef Named = TripleFlag.empty() ? Own : TripleFlag;
    Chosen = Triple(Triple::normalize(Named.empty() ? DefaultTriple : Named));
    return Chosen.isAMDGCN() ? std::optional(Chosen.computeDataLayout())
                             : std::nullopt;
  };
  SMDiagnostic Fault;
  std::unique_ptr<Module> M =
      parseIR(MemoryBufferRef(Contents, Path == "-" ? "<stdin>" : Path), Fault,
              Context, ParserCallbacks(ChooseLayout));
  std::string Complaint;
  raw_string_ostream Out(Complaint);
  if (!M) {
    Fault.print(nullptr, Out, /*ShowColors=*/false, /*ShowKindLabel=*/false);
    return createStringError(StringRef(Complaint).rtrim());
  }
  if (!Chosen.isAMDGCN())
    return createFileError(
        Path,
        createStringError("the target '" + Chosen.str() + "' is no AMD GPU"));
  M->setTargetTriple(Chosen);
  upgradeAttributes(*M);
  if (Error E = refuseUnknownIntrinsics(*M))
    return createFileError(Path, std::move(E));
  if (verifyModule(*M, &Out))
    return createFileError(Path,
                           createStringError("the IR is not valid: " +
                                             StringRef(Complaint).rtrim()));
  return M;
}

Expected<std::unique_ptr<TargetMachine>>
makeTargetMachine(Module &M, CodeGenOptLevel Level) {
  const Triple &Chosen = M.getTargetTriple();
  Expected<std::string> Gpu = chooseGpu(M);
  if (!Gpu)
    return Gpu.takeError();
  std::string Features = codegen::getFeaturesStr();
  if (StringRef(*Gpu).contains(':')) {
    Expected<TargetId> Id = TargetId::parse(*Gpu);
    if (!Id)
      return Id.takeError();
    *Gpu = Id->Processor;
    Features = Id->features() + (Features.empty() ? "" : "," + Features);
  }
  if (Error E = refuseUnknownTarget(M, *Gpu, Features))
    return E;
  compat::applyCodeGenFlags(M, *Gpu, Features);
  const std::optional<CodeModel::Model> Flag = codegen::getExplicitCodeModel();
  return std::unique_ptr<TargetMachine>(amdgpu().createTargetMachine(
      Chosen, *Gpu, Features,
      codegen::InitTargetOptionsFromCodeGenFlags(Chosen),
      codegen::getExplicitRelocModel(), Flag ? Flag : M.getCodeModel(), Level));
}

void listHardware() {
  // LLVM prints the lists as it looks the name up.
  const std::unique_ptr<MCSubtargetInfo> Unused(
      amdgpu().createMCSubtargetInfo(Triple(DefaultTriple), "help", ""));
}

} // namespace coexec
