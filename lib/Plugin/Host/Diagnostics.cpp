//===- Diagnostics.cpp - Remarks, warnings and errors ---------------------===//

#include "coexec/Plugin/Host/Diagnostics.h"
#include "llvm/IR/DiagnosticInfo.h"

using namespace llvm;

namespace coexec {
namespace {

void diagnose(const Function &F, const Twine &Message,
              DiagnosticSeverity Severity) {
  F.getContext().diagnose(DiagnosticInfoGeneric(
      "coexec: in function '" + F.getName() + "': " + Message, Severity));
}

} // namespace

void emitRemark(MachineBasicBlock &MBB, StringRef Name,
                function_ref<void(Remark &)> Write) {
  MachineOptimizationRemarkEmitter(*MBB.getParent(), nullptr).emit([&] {
    const auto Located = find_if(MBB, [](const MachineInstr &MI) {
      return !MI.isDebugInstr() && MI.getDebugLoc() &&
             MI.getDebugLoc().getLine() != 0;
    });
    Remark R("coexec", Name,
             Located == MBB.end() ? DebugLoc() : Located->getDebugLoc(), &MBB);
    R << MBB.getParent()->getName() << ": ";
    Write(R);
    return R;
  });
}

void warn(const Function &F, const Twine &Message) {
  diagnose(F, Message, DS_Warning);
}

void fail(const Function &F, const Twine &Message) {
  diagnose(F, Message, DS_Error);
}

} // namespace coexec
