//===- Input.cpp - A module, and the GPU that it is for -------------------===//

#include "coexec/Compile/Input.h"
#include "coexec/Compile/Preparation.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Model/Gpu.h"
#include "coexec/Plugin/Options/Requests.h"
#include "coexec/Support/Assert.h"
#include "coexec/Support/TargetId.h"
#include "coexec/Support/Text.h"
#include "coexec/Support/Triples.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/IR/AutoUpgrade.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace coexec {
namespace {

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

/// Left to itself, LLVM's reader verifies a module that has debug information,
/// and aborts if it is not valid.
std::unique_ptr<Module> parseUnverified(MemoryBufferRef Contents,
                                        SMDiagnostic &Fault,
                                        LLVMContext &Context,
                                        const ParserCallbacks &Callbacks) {
  compat::setDebugInfoUpgrades(Context, false);
  std::unique_ptr<Module> M = parseIR(Contents, Fault, Context, Callbacks);
  compat::setDebugInfoUpgrades(Context, true);
  return M;
}

Error verify(Module &M) {
  std::string Complaints;
  raw_string_ostream Out(Complaints);
  bool HasBrokenDebugInfo = false;
  if (verifyModule(M, &Out, &HasBrokenDebugInfo)) {
    // An intrinsic whose arguments have changed gets one for each call.
    const auto [First, Rest] = StringRef(Complaints).split('\n');
    return createStringError("the IR is not valid: " + First + " " +
                             Rest.split('\n').first.trim());
  }
  if (HasBrokenDebugInfo ||
      getDebugMetadataVersionFromModule(M) != DEBUG_METADATA_VERSION)
    UpgradeDebugInfo(M);
  return Error::success();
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

/// Follows LLVM's flags, and applies them to \p M's functions.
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

} // namespace

Expected<std::unique_ptr<Module>> readModule(const IrRequest &Request,
                                             LLVMContext &Context) {
  const StringRef Path = Request.Ir.getBufferIdentifier();
  // An empty module is valid, but an empty file is what a failed step leaves.
  if (Request.Ir.getBufferSize() == 0)
    return createFileError(Path, createStringError("it is empty"));
  std::string Decoded;
  const StringRef Contents = decodeText(Request.Ir.getBuffer(), Decoded);

  // The parser takes default alignments from the layout, so it cannot wait.
  Triple Chosen;
  const auto ChooseLayout = [&](StringRef Own, StringRef) {
    const StringRef Named = Request.Triple.empty() ? Own : Request.Triple;
    Chosen = Triple(Triple::normalize(Named.empty() ? DefaultTriple : Named));
    return Chosen.isAMDGCN() ? std::optional(Chosen.computeDataLayout())
                             : std::nullopt;
  };
  SMDiagnostic Fault;
  std::unique_ptr<Module> M =
      parseUnverified(MemoryBufferRef(Contents, Path), Fault, Context,
                      ParserCallbacks(ChooseLayout));
  if (!M) {
    std::string Complaint;
    raw_string_ostream Out(Complaint);
    Fault.print(nullptr, Out, /*ShowColors=*/false, /*ShowKindLabel=*/false);
    return createStringError(StringRef(Complaint).rtrim());
  }
  if (!Chosen.isAMDGCN())
    return createFileError(Path, isAmdGpuTriple(Chosen.str())
                                     ? unknown("target", Chosen.str())
                                     : createStringError("the target '" +
                                                         Chosen.str() +
                                                         "' is no AMD GPU"));
  M->setTargetTriple(Chosen);
  if (Error E = verify(*M))
    return createFileError(Path, std::move(E));
  return M;
}

static Error checkProducerOf(const IrRequest &Request, StringRef Gpu) {
  return Request.Producer
             ? checkProducer(*Request.Producer, Request.AllowUnaudited, Gpu)
             : Error::success();
}

Expected<std::unique_ptr<Module>> readProducersModule(const IrRequest &Request,
                                                      LLVMContext &Context) {
  // This comes first, since it says more than an error in a newer LLVM's IR.
  if (Error E = checkProducerOf(Request, ""))
    return E;
  Expected<std::unique_ptr<Module>> M = readModule(Request, Context);
  // A tuned entry is bound to the IR as its producer wrote it.
  if (M)
    recordIrDigests(**M);
  return M;
}

Error CompileInput::prepare(const IrRequest &Request) {
  const StringRef Path = Request.Ir.getBufferIdentifier();
  if (Error E = refuseUnknownIntrinsics(*Ir))
    return createFileError(Path, std::move(E));
  const Preparation Theirs = preparationFor(Request.Producer.value_or(""));
  upgradeAttributes(*Ir, Theirs);
  if (Error E = makeTargetMachine(*Ir, Request.Level).moveInto(Machine))
    return createFileError(Path, std::move(E));
  Machine->Options.MCOptions.AsmVerbose = Request.CommentsAssembly;
  Machine->Options.MCOptions.ShowMCEncoding = Request.ShowsEncodings;
  if (Error E = checkProducerOf(Request, Machine->getTargetCPU()))
    return E;
  if (Request.Producer)
    prepareToStandIn(*Ir, *Machine, Theirs);
  return Error::success();
}

Expected<std::string> CompileInput::generateCode() const {
  SmallString<0> Code;
  {
    // The assembly printer flushes its stream as the pipeline is destroyed.
    raw_svector_ostream Out(Code);
    legacy::PassManager Passes;
    Passes.add(new TargetLibraryInfoWrapperPass(Ir->getTargetTriple()));
    if (Machine->addPassesToEmitFile(Passes, Out, nullptr,
                                     codegen::getFileType()))
      return createStringError("LLVM cannot write this -filetype");
    Passes.run(*Ir);
  }
  if (Ir->getContext().getDiagHandlerPtr()->HasErrors)
    return createStringError("code generation failed, so nothing was written");
  return std::string(Code);
}

void listHardware() {
  // LLVM prints the lists as it looks the name up.
  const std::unique_ptr<MCSubtargetInfo> Unused(
      amdgpu().createMCSubtargetInfo(Triple(DefaultTriple), "help", ""));
}

void listFeatures(raw_ostream &OS) {
  const Triple Chosen(DefaultTriple);
  const std::unique_ptr<MCSubtargetInfo> Known(
      amdgpu().createMCSubtargetInfo(Chosen, "", ""));
  for (const Gpu &G : allGpus()) {
    if (!Known->isCPUStringValid(G.Name))
      continue;
    const std::unique_ptr<MCSubtargetInfo> STI(
        amdgpu().createMCSubtargetInfo(Chosen, G.Name, ""));
    OS << G.Name;
    for (const SubtargetFeatureKV &Feature : STI->getAllProcessorFeatures())
      if (STI->hasFeature(Feature.Value))
        OS << ' ' << compat::nameOf(Feature);
    OS << '\n';
  }
}

} // namespace coexec
