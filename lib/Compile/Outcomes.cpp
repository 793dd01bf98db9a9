//===- Outcomes.cpp - The judge's verdicts, as a report has them ----------===//

#include "coexec/Compile/Outcomes.h"
#include "coexec/Analyze/Report.h"
#include "coexec/Compile/Screening.h"
#include "coexec/Object/Interface.h"
#include "coexec/Object/Metadata.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {

static ModelFigures reportOf(const Figures &F, const Contestant &Code) {
  const uint64_t Hazards = count_if(Code.violations(), [](const auto &V) {
    return V.MissingWaitStates != 0;
  });
  return {roundToParts(F.LoopCycles),
          F.LoopMatrixCycles,
          roundToParts(F.KernelCycles),
          F.KernelMatrixCycles,
          F.VectorRegisters,
          F.ScratchBytes,
          F.Waves.waves(),
          F.Waves.Groups,
          Hazards,
          Code.hasMatrixWork()};
}

// The judge has timed a kernel with its callees, but verified each alone.
KernelOutcome outcomeOf(const Contestant &Kernel, const JudgedObject &Ours,
                        const JudgedObject &Theirs, const ObjectVerdict &All,
                        const Intent &Asked) {
  const std::string &Name = Kernel.code().Name;
  KernelOutcome Out{Name, {All.Objection, /*IsUnsafe=*/true}};
  const auto Found = All.Functions.find(Name);
  if (Found == All.Functions.end() || !Kernel.code().Untimed.empty())
    return Out;
  const Verdict &Own = Found->second;
  const bool IsWorse = !Own.takesOurs() && !Own.IsTie;
  KernelVerdict &Judged =
      Out.Judged = {Own.Objection, Own.IsUnsafe,
                    IsWorse ? Own.Objection : Own.Cost, Own.Mended, Own.Gain};
  Out.Theirs = reportOf(Own.Theirs, *Theirs.find(Name));
  Out.Ours = reportOf(Own.Ours, Kernel);
  Out.OursUnscaled = reportOf(figuresOf(Kernel), Kernel);
  Out.Violations = Kernel.violations().vec();
  for (const std::string &Symbol : Asked.of(Name).Reached) {
    // The back end may have inlined it.
    auto Callee = All.Functions.find(Symbol + OwnCopySuffix.str());
    if (Callee == All.Functions.end())
      Callee = All.Functions.find(Symbol);
    if (Symbol == Name || Callee == All.Functions.end())
      continue;
    append_range(*Out.Violations, Ours.find(Callee->first)->violations());
    if (Callee->second.IsUnsafe)
      Judged = {Callee->second.Objection, true, Judged.Cost, "", Own.Gain};
    else if (!Judged.IsUnsafe && !Callee->second.Mended.empty())
      Judged = {"", false, Judged.Cost, Callee->second.Mended, Own.Gain};
  }
  return Out;
}

void summariseKernels(CompileReport &Report) {
  const auto Weight = [](const KernelOutcome &K) {
    return std::tuple(K.TakesOurs, K.TakesOurs && !K.Judged.Mended.empty(),
                      K.Judged.IsUnsafe, K.Judged.Gain);
  };
  const KernelOutcome &Deciding =
      *std::ranges::max_element(Report.Kernels, {}, Weight);
  Report.IsWorthCompiling = true;
  Report.TakesOurs = Deciding.TakesOurs;
  Report.Mends = Deciding.TakesOurs && !Deciding.Judged.Mended.empty();
  Report.Reason = Deciding.Reason;
  if (Report.Kernels.size() == 1)
    return;
  Report.Reason =
      formatv("it wins for {0} of {1} kernels; for '{2}', {3}",
              count_if(Report.Kernels, std::mem_fn(&KernelOutcome::TakesOurs)),
              Report.Kernels.size(), Deciding.Name, Deciding.Reason);
  if (!Report.TakesOurs)
    Report.Reason =
        formatv("none of {0} kernels wins; for '{1}', {2}",
                Report.Kernels.size(), Deciding.Name, Deciding.Reason);
}

Expected<std::vector<KernelOutcome>> judgeKernels(Module &M, StringRef Ours,
                                                  StringRef Rival) {
  Intent Asked;
  std::vector<KernelMetadata> Kernels;
  if (Error E = Intent::read(M, Rival).moveInto(Asked))
    return E;
  if (Error E = readKernelMetadata(Rival).moveInto(Kernels))
    return E;
  const auto IsTuned = [&](const KernelMetadata &K) {
    return Asked.of(K.Symbol).Tuned.has_value();
  };
  if (any_of(Kernels, IsTuned))
    erase_if(Kernels, std::not_fn(IsTuned));
  StringSet<> Wanted;
  for (const KernelMetadata &K : Kernels) {
    Wanted.insert(K.Symbol);
    Wanted.insert_range(Asked.of(K.Symbol).Reached);
  }
  const auto IsWanted = [&](StringRef Name) {
    Name.consume_back(OwnCopySuffix);
    return Wanted.contains(Name);
  };
  JudgedObject Mine;
  JudgedObject Theirs;
  std::string Unreadable =
      toString(Asked.decode(Rival, IsWanted).moveInto(Theirs));
  if (Ours == Rival)
    Mine = Theirs;
  else if (Unreadable.empty())
    Unreadable = toString(Asked.decode(Ours, IsWanted).moveInto(Mine));
  const ObjectVerdict All =
      Unreadable.empty() ? compareObjects(Mine, Theirs) : ObjectVerdict();
  std::vector<KernelOutcome> Outcomes;
  for (const KernelMetadata &K : Kernels) {
    const Contestant *Kernel = Mine.find(K.Symbol);
    const Contestant *Other = Theirs.find(K.Symbol);
    if (Kernel && Other && Other->code().Untimed.empty()) {
      Outcomes.push_back(outcomeOf(*Kernel, Mine, Theirs, All, Asked));
      continue;
    }
    // A GPU can still compare what the judge cannot read of the rival either.
    const std::string Fault = toString(checkSameInterface(Ours, Rival));
    const std::string Cause =
        Unreadable.empty() ? toString(checkReadable(Theirs)) : Unreadable;
    Outcomes.push_back(
        {K.Symbol,
         {Fault.empty() ? Cause : Fault,
          !Fault.empty() || (Other && Other->code().Untimed.empty())}});
  }
  return Outcomes;
}

} // namespace coexec
