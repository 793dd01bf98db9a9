//===- Judge.cpp - Our object file, against the compiler's own ------------===//

#include "coexec/Launch/Judge.h"
#include "coexec/Analyze/Report.h"
#include "coexec/Launch/Interface.h"
#include "coexec/Model/Margin.h"
#include "coexec/Object/CodeObject.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::launch {
namespace {

Expected<std::vector<Kernel>> functionsOf(StringRef Object) {
  Expected<const Gpu *> Model = gpuOfCodeObject(Object);
  if (!Model)
    return Model.takeError();
  if (!*Model)
    return createStringError("there is no model of this GPU");
  std::vector<Kernel> Functions;
  if (Error E = readCodeObject(Object, **Model, "", Functions))
    return E;
  return Functions;
}

/// A source file with host code alone still makes an object for each GPU.
bool hasCode(StringRef Object) {
  const auto File = expectedToOptional(
      object::ObjectFile::createELFObjectFile(MemoryBufferRef(Object, "")));
  return File &&
         any_of((*File)->symbols(), [](const object::SymbolRef &Symbol) {
           return expectedToOptional(Symbol.getType()) ==
                  object::SymbolRef::ST_Function;
         });
}

/// The outermost loops in layout order, by which two builds' are paired.
std::vector<const LoopReport *> loopsOf(const KernelReport &Report) {
  std::vector<const LoopReport *> Loops = Report.outermost();
  sort(Loops, [](const LoopReport *A, const LoopReport *B) {
    return std::pair(A->MatrixCycles == 0, A->Body.front()) <
           std::pair(B->MatrixCycles == 0, B->Body.front());
  });
  return Loops;
}

/// The gain of the matrix loops, which is 1 if it is within the model's noise.
Expected<double> compareLoops(const KernelReport &Ours,
                              const KernelReport &Theirs) {
  const std::vector<const LoopReport *> OurLoops = loopsOf(Ours);
  const std::vector<const LoopReport *> TheirLoops = loopsOf(Theirs);
  if (OurLoops.size() != TheirLoops.size())
    return createStringError("its loops differ");
  double Before = 0;
  double After = 0;
  for (const auto &[Mine, Other] : zip_equal(OurLoops, TheirLoops)) {
    const bool IsMatrixLoop = Other->MatrixCycles != 0;
    if (IsMatrixLoop != (Mine->MatrixCycles != 0))
      return createStringError("its loops differ");
    // Either may have unrolled, so they are compared for the same matrix work.
    const double Scale =
        IsMatrixLoop ? Other->MatrixCycles / Mine->MatrixCycles : 1;
    for (const MemoryCondition C : MemoryConditions)
      if (const double Cycles = Scale * Mine->Range[C];
          isClearlyFaster(Other->Range[C], Cycles, Theirs.Waves))
        return createStringError(formatv("under {0} memory a loop takes {1:F0} "
                                         "modelled cycles, against {2:F0}",
                                         nameOf(C), Cycles, Other->Range[C])
                                     .str());
    if (IsMatrixLoop) {
      Before += Other->Range.geometricMean();
      After += Scale * Mine->Range.geometricMean();
    }
  }
  return Before != 0 && isClearlyFaster(After, Before, Theirs.Waves)
             ? Before / After
             : 1;
}

Expected<double> compareFunctions(const Kernel &Ours, const Kernel &Theirs) {
  for (const verify::Finding &F : verify::verify(Ours.Final))
    if (F.Is == verify::Severity::Wrong)
      return createStringError("the verifier rejects it, since " +
                               F.describe([&](unsigned Index) {
                                 return "'" + Ours.Lines[Index].Text + "'";
                               }));
  if (Ours.ScratchBytes > Theirs.ScratchBytes)
    return createStringError("it needs %u bytes of scratch, against %u",
                             Ours.ScratchBytes, Theirs.ScratchBytes);
  const KernelReport Mine = analyse(Ours, {});
  const KernelReport Other = analyse(Theirs, {});
  if (Mine.Waves.waves() < Other.Waves.waves())
    return createStringError("it fits %u waves, against %u", Mine.Waves.waves(),
                             Other.Waves.waves());
  return compareLoops(Mine, Other);
}

} // namespace

Expected<bool> hasMatrixWork(StringRef Object) {
  Expected<const Gpu *> Model = gpuOfCodeObject(Object);
  if (!Model)
    return Model.takeError();
  if (!*Model || !hasCode(Object))
    return false;
  Expected<std::vector<Kernel>> Functions = functionsOf(Object);
  if (!Functions)
    return Functions.takeError();
  return any_of(*Functions, [](const Kernel &K) {
    return any_of(K.Code,
                  [](const Instruction &I) { return I.Op.Is == Kind::Matrix; });
  });
}

Expected<double> judge(StringRef Ours, StringRef Theirs) {
  if (Error E = checkSameInterface(Ours, Theirs))
    return E;
  std::vector<Kernel> OurFunctions;
  std::vector<Kernel> TheirFunctions;
  if (Error E = functionsOf(Ours).moveInto(OurFunctions))
    return E;
  if (Error E = functionsOf(Theirs).moveInto(TheirFunctions))
    return E;
  StringMap<const Kernel *> Originals;
  for (const Kernel &K : TheirFunctions)
    Originals[K.Name] = &K;
  double Best = 1;
  for (const Kernel &K : OurFunctions) {
    const Kernel *Original = Originals.lookup(K.Name);
    Expected<double> Gain =
        Original ? compareFunctions(K, *Original)
                 : createStringError("the compiler has no such function");
    if (!Gain)
      return createStringError("in our code for '" + K.Name + "', " +
                               toString(Gain.takeError()));
    Best = std::max(Best, *Gain);
  }
  if (Best == 1)
    return createStringError("ours is not clearly faster under the model");
  return Best;
}

} // namespace coexec::launch
