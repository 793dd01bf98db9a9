//===- Diagnostics.cpp - Remarks, warnings and errors ---------------------===//

#include "coexec/Plugin/Host/Diagnostics.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"

using namespace llvm;

namespace coexec {
namespace {

void diagnose(const Function &F, const Twine &Message,
              DiagnosticSeverity Severity) {
  F.getContext().diagnose(DiagnosticInfoGeneric(
      "coexec: in function '" + F.getName() + "': " + Message, Severity));
}

constexpr const char *PassName = "coexec";

/// Where the function itself calls what was inlined, and not a library's line.
DiagnosticLocation ownLineOf(const MachineBasicBlock &MBB) {
  for (const MachineInstr &MI : MBB) {
    const DILocation *Place =
        MI.isDebugInstr() ? nullptr : MI.getDebugLoc().get();
    while (Place && Place->getInlinedAt())
      Place = Place->getInlinedAt();
    if (Place && Place->getLine() != 0)
      return DebugLoc(Place);
  }
  return MBB.getParent()->getFunction().getSubprogram();
}

template <typename Kind>
void emit(MachineBasicBlock &MBB, const DiagnosticLocation &Where,
          StringRef Name, function_ref<void(Remark &)> Write) {
  MachineOptimizationRemarkEmitter(*MBB.getParent(), nullptr).emit([&] {
    Kind R(PassName, Name, Where, &MBB);
    R << MBB.getParent()->getName() << ": ";
    Write(R);
    return R;
  });
}

} // namespace

bool wantsRemarks(const MachineFunction &MF) {
  const LLVMContext &Context = MF.getFunction().getContext();
  return Context.getLLVMRemarkStreamer() ||
         Context.getDiagHandlerPtr()->isPassedOptRemarkEnabled(PassName);
}

void emitVerdict(MachineFunction &MF, StringRef Name,
                 function_ref<void(Remark &)> Write) {
  emit<MachineOptimizationRemark>(MF.front(), MF.getFunction().getSubprogram(),
                                  Name, Write);
}

void emitRemark(MachineBasicBlock &MBB, StringRef Name,
                function_ref<void(Remark &)> Write) {
  emit<MachineOptimizationRemark>(MBB, ownLineOf(MBB), Name, Write);
}

void emitDetail(MachineBasicBlock &MBB, StringRef Name,
                function_ref<void(Remark &)> Write) {
  emit<MachineOptimizationRemarkAnalysis>(MBB, ownLineOf(MBB), Name, Write);
}

void warn(const Function &F, const Twine &Message) {
  diagnose(F, Message, DS_Warning);
}

void fail(const Function &F, const Twine &Message) {
  diagnose(F, Message, DS_Error);
}

} // namespace coexec
