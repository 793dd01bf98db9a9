//===- IrDigest.cpp - Tells whether a kernel is the same code -------------===//
//
// LLVM's StructuralHash will not do: it leaves out flags, attributes and
// callees' bodies, and changes between releases.
//
//===----------------------------------------------------------------------===//

#include "coexec/Support/IrDigest.h"
#include "coexec/Support/Digest.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include <map>
#include <set>

using namespace llvm;

namespace coexec {
namespace {

/// Not those that choose a schedule, nor those that a code generator's flags or
/// upgrades add. An entry names its GPU by itself.
bool describesCode(StringRef Attribute) {
  return !Attribute.starts_with("coexec-") &&
         !Attribute.starts_with("amdgpu-no-") &&
         !is_contained({"amdgpu-sched-strategy", "amdgpu-post-sched-strategy",
                        "amdgpu-expert-scheduling-mode", "amdgpu-agpr-alloc",
                        "frame-pointer", "target-cpu", "target-features"},
                       Attribute);
}

/// The first two are part of a target ID. Triton gives the third as a flag, so
/// the tuner does not see it.
bool isGivenOutsideIr(StringRef Feature) {
  return is_contained({"", "xnack", "sramecc", "real-true16"},
                      Feature.ltrim("+-"));
}

/// All of debug information's nodes are of other classes than MDTuple.
bool isDebugInfo(const Metadata *M) {
  return isa_and_present<MDNode>(M) && !isa<MDTuple>(M);
}

/// Writes a text in which values have numbers, in the order of their first
/// mention, in place of names.
class Describer {
public:
  explicit Describer(Function &Kernel) {
    Kernel.getContext().getMDKindNames(MetadataKinds);
    Kernel.getContext().getSyncScopeNames(Scopes);
    addValue(&Kernel);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
    for (size_t Next = 0; Next < Globals.size(); ++Next)
      addGlobal(*Globals[Next]);
  }

  IrDigest result() const { return {digestOf(Text), Functions}; }

private:
  void add(const auto &...Words) { ((Out << Words << ' '), ...); }

  /// Returns whether this is its first mention.
  bool addNumber(const void *Object) {
    const auto [Entry, IsNew] = Numbers.try_emplace(Object, Numbers.size());
    add('#', Entry->second);
    return IsNew;
  }

  void addType(Type *T) {
    if (!T->isAggregateType() && !T->isFunctionTy())
      return add(*T);
    if (!addNumber(T))
      return;
    if (T->isArrayTy())
      add(T->getArrayNumElements());
    add(T->isStructTy() && cast<StructType>(T)->isPacked() ? "<{" : "{");
    for (Type *Part : T->subtypes())
      addType(Part);
    add('}');
  }

  void addValue(Value *V) {
    if (const auto *Wrapped = dyn_cast<MetadataAsValue>(V))
      return addMetadata(Wrapped->getMetadata());
    if (!addNumber(V))
      return;
    addType(V->getType());
    if (auto *Global = dyn_cast<GlobalValue>(V)) {
      Globals.push_back(Global);
    } else if (const auto *Assembly = dyn_cast<InlineAsm>(V)) {
      add(Assembly->getAsmString(), Assembly->getConstraintString(),
          Assembly->hasSideEffects());
    } else if (const auto *Data = dyn_cast<ConstantDataSequential>(V)) {
      add(toHex(Data->getRawDataValues()));
    } else if (isa<ConstantData>(V)) {
      V->printAsOperand(Out, /*PrintType=*/false);
    } else if (auto *Composite = dyn_cast<Constant>(V)) {
      addOperation(*Composite);
    }
  }

  void addOperation(User &Operation) {
    if (isa<Operator>(Operation))
      add(Instruction::getOpcodeName(Operator::getOpcode(&Operation)));
    if (isa<FPMathOperator>(Operation))
      add(cast<FPMathOperator>(Operation).getFastMathFlags());
    else
      add(Operation.getRawSubclassOptionalData());
    if (const auto *Address = dyn_cast<GEPOperator>(&Operation))
      addType(Address->getSourceElementType());
    add('(');
    for (Value *Operand : Operation.operands())
      addValue(Operand);
    add(')');
  }

  /// The names of alias scopes come from those of functions and arguments, so
  /// \p IsScope leaves them out.
  void addMetadata(const Metadata *M, bool IsScope = false) {
    if (const auto *Word = dyn_cast_if_present<MDString>(M))
      return add(Word->getString());
    if (const auto *Wrapped = dyn_cast_if_present<ValueAsMetadata>(M))
      return addValue(Wrapped->getValue());
    const auto *List = dyn_cast_if_present<MDTuple>(M);
    if (!List || !addNumber(List))
      return;
    for (const Metadata *Part : List->operands())
      if (!IsScope || !isa_and_present<MDString>(Part))
        addMetadata(Part, IsScope);
    add(';');
  }

  void addAttachments(const auto &Owner) {
    SmallVector<std::pair<unsigned, MDNode *>> Attached;
    Owner.getAllMetadata(Attached);
    std::map<StringRef, const MDNode *> ByKind;
    for (const auto &[Kind, Node] : Attached)
      ByKind[MetadataKinds[Kind]] = Node;
    for (const auto &[Kind, Node] : ByKind) {
      // Under -g every loop has a node, if only to say where it is.
      const bool IsOnlyPlace =
          Kind == "llvm.loop" &&
          all_of(drop_begin(Node->operands()), isDebugInfo);
      if (isDebugInfo(Node) || IsOnlyPlace || Kind == "srcloc" ||
          Kind == "annotation" || Kind == "guid")
        continue;
      add(Kind);
      addMetadata(Node, Kind == "alias.scope" || Kind == "noalias");
    }
  }

  /// What an instruction has besides its operands and flags.
  void addParticulars(Instruction &I) {
    if (const std::optional<SyncScope::ID> Scope = getAtomicSyncScopeID(&I))
      add(Scopes[*Scope]);
    add(I.isVolatile());
    if (const auto *Load = dyn_cast<LoadInst>(&I)) {
      add(Load->getAlign().value(), toIRString(Load->getOrdering()));
    } else if (const auto *Store = dyn_cast<StoreInst>(&I)) {
      add(Store->getAlign().value(), toIRString(Store->getOrdering()));
    } else if (const auto *Fence = dyn_cast<FenceInst>(&I)) {
      add(toIRString(Fence->getOrdering()));
    } else if (const auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
      add(AtomicRMWInst::getOperationName(Update->getOperation()),
          toIRString(Update->getOrdering()));
    } else if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I)) {
      add(toIRString(Swap->getSuccessOrdering()),
          toIRString(Swap->getFailureOrdering()));
    } else if (const auto *Comparison = dyn_cast<CmpInst>(&I)) {
      add(CmpInst::getPredicateName(Comparison->getPredicate()));
    } else if (const auto *Slot = dyn_cast<AllocaInst>(&I)) {
      add(Slot->getAlign().value());
      addType(Slot->getAllocatedType());
    } else if (const auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I)) {
      interleaveComma(Shuffle->getShuffleMask(), Out);
    } else if (const auto *Extract = dyn_cast<ExtractValueInst>(&I)) {
      interleaveComma(Extract->indices(), Out);
    } else if (const auto *Insert = dyn_cast<InsertValueInst>(&I)) {
      interleaveComma(Insert->indices(), Out);
    } else if (const auto *Phi = dyn_cast<PHINode>(&I)) {
      for (BasicBlock *From : Phi->blocks())
        addValue(From);
    } else if (const auto *Choice = dyn_cast<SwitchInst>(&I)) {
      for (const auto &Case : Choice->cases())
        add(Case.getCaseValue()->getValue());
    }
  }

  void addAttributes(const Function &F) {
    for (const Attribute A : F.getAttributes().getFnAttrs())
      if (A.isStringAttribute()
              ? describesCode(A.getKindAsString())
              : is_contained({"minsize", "optnone", "optsize", "strictfp",
                              "denormal_fpenv"},
                             Attribute::getNameFromAttrKind(A.getKindAsEnum())))
        add(A.getAsString());
    const std::set<StringRef> Features = [&] {
      const auto List =
          split(F.getFnAttribute("target-features").getValueAsString(), ',');
      return std::set<StringRef>(List.begin(), List.end());
    }();
    for (const StringRef Feature : Features)
      if (!isGivenOutsideIr(Feature))
        add(Feature);
  }

  void addFunction(Function &F) {
    Functions.push_back(&F);
    add(F.getCallingConv());
    addType(F.getFunctionType());
    addAttributes(F);
    addAttachments(F);
    for (Argument &Parameter : F.args()) {
      addValue(&Parameter);
      for (const Attribute A :
           F.getAttributes().getParamAttrs(Parameter.getArgNo()))
        if (A.isTypeAttribute())
          addType(A.getValueAsType());
        else
          add(A.getAsString());
    }
    for (BasicBlock &Block : F) {
      addValue(&Block);
      for (Instruction &I : Block) {
        if (isa<PseudoProbeInst>(I))
          continue;
        addValue(&I);
        addOperation(I);
        addParticulars(I);
        addAttachments(I);
      }
    }
  }

  void addGlobal(GlobalValue &Global) {
    if (auto *Variable = dyn_cast<GlobalVariable>(&Global)) {
      addType(Variable->getValueType());
      add(Variable->getAlign().valueOrOne().value(), Variable->isConstant());
      if (Variable->hasInitializer())
        addValue(Variable->getInitializer());
    } else if (auto *Alias = dyn_cast<GlobalAlias>(&Global)) {
      addValue(Alias->getAliasee());
    } else if (isa<Function>(Global) && !Global.isDeclaration()) {
      addFunction(cast<Function>(Global));
    } else {
      add(Global.getName());
    }
  }

  std::string Text;
  raw_string_ostream Out{Text};
  DenseMap<const void *, unsigned> Numbers;
  std::vector<GlobalValue *> Globals;
  std::vector<Function *> Functions;
  SmallVector<StringRef> MetadataKinds;
  SmallVector<StringRef> Scopes;
};

} // namespace

IrDigest digestIr(Function &Kernel) { return Describer(Kernel).result(); }

} // namespace coexec
