//===- Variables.cpp - Finds a source's variables in a recording ----------===//

#include "coexec/Tune/Recording/Variables.h"
#include "coexec/Support/KernelName.h"

using namespace llvm;

namespace coexec::tune {
namespace {

/// Empty if it has none.
StringRef unitIdOf(StringRef Symbol) {
  return withoutUnitId(Symbol) == Symbol ? "" : Symbol.rsplit('.').second;
}

} // namespace

const RecordedBuffer *findRecordedVariable(ArrayRef<RecordedBuffer> Buffers,
                                           StringRef Kernel, StringRef Symbol) {
  const StringRef Unit = unitIdOf(Kernel);
  SmallVector<const RecordedBuffer *> Namesakes;
  for (const RecordedBuffer &B : Buffers) {
    if (B.Kind != MemoryKind::Variable)
      continue;
    if (B.Symbol == Symbol)
      return &B;
    if (withoutUnitId(B.Symbol) == Symbol &&
        (Unit.empty() || unitIdOf(B.Symbol) == Unit))
      Namesakes.push_back(&B);
  }
  const bool AreAlike = all_of(Namesakes, [&](const RecordedBuffer *B) {
    return B->Pieces == Namesakes.front()->Pieces;
  });
  return !Namesakes.empty() && AreAlike ? Namesakes.front() : nullptr;
}

} // namespace coexec::tune
