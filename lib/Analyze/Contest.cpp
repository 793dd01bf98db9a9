//===- Contest.cpp - Our code object, against another compiler's ----------===//

#include "coexec/Analyze/Contest.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Object/Interface.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace coexec {
namespace {

std::string inFunction(StringRef Name, const std::string &Violation) {
  return Violation.empty() ? "" : ("in '" + Name + "', " + Violation).str();
}

std::string findObstacle(const JudgedObject &Ours, const JudgedObject &Theirs) {
  if (Error E = checkSameInterface(Ours.Image, Theirs.Image))
    return toString(std::move(E));
  for (const JudgedObject *Object : {&Ours, &Theirs})
    if (!Object->SkippedKernels.empty())
      return Object->SkippedKernels.front();
  return "";
}

bool reaches(const JudgedObject &Object, const Contestant &Caller,
             function_ref<bool(const Contestant &)> IsSought) {
  SmallSetVector<const Contestant *, 4> Reached;
  Reached.insert(&Caller);
  // The set grows as it is walked.
  for (size_t Next = 0; Next != Reached.size(); ++Next)
    for (const auto &[Index, Callee] : Reached[Next]->code().Callees)
      if (const Contestant *F = Object.find(Callee->Name))
        Reached.insert(F);
  return any_of(make_pointee_range(Reached), IsSought);
}

/// For a function that only ours has, since the compiler has inlined it.
Verdict withoutRival(const Contestant &Ours, Criterion By) {
  Verdict Judged;
  Judged.Objection = toString(checkUnderstood(Ours.code()));
  if (const std::string Found = Ours.findViolation(); !Found.empty())
    Judged.Objection = "the verifier rejects it, since " + Found;
  Judged.IsUnsafe = !Judged.takesOurs();
  if (!Judged.IsUnsafe)
    (By == Criterion::Model ? Judged.Objection : Judged.Cost) =
        "the compiler has no such function";
  return Judged;
}

/// How the function is worse in ours; empty if it is not.
const std::string &shortfallOf(const Verdict &Judged) {
  return Judged.takesOurs() || Judged.IsTie ? Judged.Cost : Judged.Objection;
}

/// Makes one verdict of those of the functions.
void combine(ObjectVerdict &All, Criterion By) {
  const auto Weight = [](const auto &Entry) {
    const Verdict &Own = Entry.second;
    return std::tuple(Own.IsUnsafe, !shortfallOf(Own).empty(), !Own.IsTie,
                      Own.Theirs.KernelMatrixCycles != 0, Own.Gain);
  };
  const auto &[Name, Deciding] =
      *std::ranges::max_element(All.Functions, {}, Weight);
  static_cast<Verdict &>(All) = Deciding;
  std::string Shortfall = shortfallOf(Deciding);
  if (!Shortfall.empty())
    Shortfall.insert(0, All.Functions.size() == 1
                            ? "in our code, "
                            : "in our code for '" + Name + "', ");
  All.Mended.clear();
  for (const auto &[Symbol, Own] : All.Functions)
    if (All.Mended.empty() && !All.IsUnsafe)
      All.Mended = inFunction(Symbol, Own.Mended);
  const bool IsTaken =
      !All.IsUnsafe && (!All.Mended.empty() || By == Criterion::SafetyOnly ||
                        Deciding.takesOurs());
  All.Cost = IsTaken ? Shortfall : "";
  All.Objection = IsTaken ? "" : All.IsTie ? TieObjection.str() : Shortfall;
}

} // namespace

Expected<JudgedObject> JudgedObject::read(StringRef Image, StringRef ModelFile,
                                          LaunchFinder LaunchOf,
                                          NameFilter IsWanted) {
  Expected<const Gpu *> Table = gpuOfCodeObject(Image);
  if (!Table)
    return Table.takeError();
  if (!*Table)
    return createStringError("there is no model of this GPU");
  Expected<Gpu> Model = applyModelFile(**Table, ModelFile);
  KernelFile Read;
  if (Error E = Model ? readCodeObject(Image, *Model, Read, IsWanted, nullptr,
                                       Placing::ByOffset)
                      : Model.takeError())
    return E;
  JudgedObject Object{Image, {}, std::move(Read.SkippedKernels)};
  for (Kernel &K : Read.Kernels) {
    if (K.IsFragment)
      continue; // An object without functions may hold padding.
    const StatedLaunch Stated = LaunchOf(K.Name);
    Object.Functions.push_back(
        std::make_shared<Contestant>(std::move(K), Stated));
  }
  return Object;
}

const Contestant *JudgedObject::find(StringRef Symbol) const {
  const auto Found = find_if(
      Functions, [&](const auto &F) { return F->code().Name == Symbol; });
  return Found == Functions.end() ? nullptr : Found->get();
}

bool JudgedObject::hasMatrixWork() const {
  return any_of(Functions, std::mem_fn(&Contestant::hasMatrixWork));
}

bool JudgedObject::reachesMatrixWork(const Contestant &Caller) const {
  return reaches(*this, Caller, std::mem_fn(&Contestant::hasMatrixWork));
}

bool JudgedObject::reachesViolation(const Contestant &Caller) const {
  return reaches(*this, Caller, [](const Contestant &F) {
    return !F.findViolation().empty();
  });
}

std::string JudgedObject::findViolation(NameFilter IsWanted) const {
  for (const Contestant &F : make_pointee_range(Functions))
    if (!IsWanted || IsWanted(F.code().Name))
      if (const std::string Found = F.findViolation(); !Found.empty())
        return inFunction(F.code().Name, Found);
  return "";
}

FunctionVerdicts compareFunctions(const JudgedObject &Ours,
                                  const JudgedObject &Theirs, Criterion By,
                                  NameFilter IsWanted) {
  StringMap<const Contestant *> Rivals;
  for (const Contestant &F : make_pointee_range(Theirs.Functions))
    Rivals[F.code().Name] = &F;
  FunctionVerdicts All;
  for (const Contestant &F : make_pointee_range(Ours.Functions)) {
    const std::string &Name = F.code().Name;
    if (IsWanted && !IsWanted(Name))
      continue;
    StringRef Original = Name;
    Original.consume_back(OwnCopySuffix);
    const Contestant *Rival = Rivals.lookup(Original);
    All[Name] = Rival ? compare(F, *Rival, By) : withoutRival(F, By);
  }
  return All;
}

ObjectVerdict compareObjects(const JudgedObject &Ours,
                             const JudgedObject &Theirs, Criterion By,
                             NameFilter IsWanted) {
  ObjectVerdict All;
  All.Objection = findObstacle(Ours, Theirs);
  All.IsUnsafe = !All.takesOurs();
  if (!All.IsUnsafe)
    All.Functions = compareFunctions(Ours, Theirs, By, IsWanted);
  if (!All.Functions.empty())
    combine(All, By);
  else if (!All.IsUnsafe && By == Criterion::Model)
    All.Objection = TieObjection;
  All.Violation = (All.takesOurs() ? Ours : Theirs).findViolation(IsWanted);
  return All;
}

} // namespace coexec
