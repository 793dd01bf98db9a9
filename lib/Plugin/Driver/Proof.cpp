//===- Proof.cpp - What one compile has to prove --------------------------===//

#include "coexec/Plugin/Driver/Proof.h"
#include "coexec/Validate/Validate.h"

using namespace llvm;

namespace coexec {

Recording
recordSource(const MachineFunction &MF,
             function_ref<bool(const MachineBasicBlock &)> HoldsOneTrip) {
  validate::Program Source = validate::record(MF, validate::readingOf(MF));
  if (HoldsOneTrip)
    for (const MachineBasicBlock &MBB : MF)
      Source.Blocks[MBB.getNumber()].HoldsOneTrip = HoldsOneTrip(MBB);
  return std::make_shared<validate::Program>(std::move(Source));
}

void Proof::end(const MachineFunction &MF) {
  if (const Recording Source = std::move(Open))
    Stretches.emplace_back(Source, std::make_shared<validate::Program>(
                                       validate::record(MF, Source->How)));
}

std::string Proof::check(AAResults &Aliases) const {
  for (const auto &[Source, Target] : Stretches)
    if (const std::string Why = validate::validate(*Source, *Target, Aliases);
        !Why.empty())
      return (Source->How.IsLowered ? "in the order after allocation, " : "") +
             Why;
  return "";
}

static StringRef metadataOf(ProofNote Note) {
  return Note == ProofNote::Holds ? "coexec.proven" : "coexec.dropped";
}

void addNote(Function &F, ProofNote Note) {
  F.setMetadata(metadataOf(Note), MDNode::get(F.getContext(), {}));
}

bool hasNote(const Function &F, ProofNote Note) {
  return F.hasMetadata(metadataOf(Note));
}

StringRef describe(ProofNote Note) {
  return Note == ProofNote::Holds
             ? "the proof holds"
             : "a faster plan was dropped, since it could not be proven";
}

} // namespace coexec
