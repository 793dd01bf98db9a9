//===- Resources.cpp - Registers, LDS and waves of a function -------------===//

#include "coexec/Plugin/Lowering/Resources.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Support/DynamicLds.h"
#include "coexec/Support/LaunchBound.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace coexec {
namespace {

/// The two numbers of an attribute such as "1,256"; 0 where it has none.
std::pair<unsigned, unsigned> rangeAttribute(const Function &F,
                                             StringRef Name) {
  const auto Parse = [](StringRef Text) {
    unsigned Value = 0;
    return Text.trim().getAsInteger(0, Value) ? 0 : Value;
  };
  const auto [Low, High] = F.getFnAttribute(Name).getValueAsString().split(',');
  return {Parse(Low), Parse(High)};
}

Launch launchOf(const Function &F, const Gpu &G, const Settings &Asked) {
  Launch L;
  const LaunchBound Bound = LaunchBound::of(F);
  L.boundGroupSize(Bound.Least, Bound.Most);
  L.MayAddLds = mayUseDynamicLds(F);
  L.LdsBytes = rangeAttribute(F, "amdgpu-lds-size").first;
  // LLVM ignores both bounds if the largest workgroup needs more than the
  // lower.
  const auto [LeastWaves, MostWaves] = rangeAttribute(F, "amdgpu-waves-per-eu");
  const Launch Largest{.GroupSize = Bound.Most};
  if (LeastWaves >= residencyOf(G, Largest, 1).WavesPerGroup)
    L.MaxWaves = MostWaves;
  return statedLaunchOf(Asked).narrow(L);
}

/// LLVM gives each function that it emits a symbol for each of its needs, which
/// covers its own callees. \p Suffix is such as ".num_vgpr".
std::optional<unsigned> emittedNeed(const Function &Callee, StringRef Suffix,
                                    const MachineFunction &Caller) {
  const StringRef Name = Caller.getTarget().getSymbol(&Callee)->getName();
  for (const StringRef Prefix : {"", ".L"}) {
    const MCSymbol *Need =
        Caller.getContext().lookupSymbol(Prefix + Name + Suffix);
    if (int64_t Count = 0; Need && Need->isVariable() &&
                           Need->getVariableValue()->evaluateAsAbsolute(Count))
      return Count;
  }
  return std::nullopt;
}

} // namespace

Callees calleesOf(const MachineFunction &MF) {
  constexpr std::pair<StringRef, unsigned RegisterCounts::*> Files[] = {
      {".num_vgpr", &RegisterCounts::Vgprs},
      {".num_agpr", &RegisterCounts::Agprs},
      {".numbered_sgpr", &RegisterCounts::Sgprs}};
  Callees Found;
  for (const MachineInstr &MI : instructionsOf(MF)) {
    if (!MI.isCall(MachineInstr::IgnoreBundle))
      continue;
    const Function *Callee = calleeOf(MI);
    for (const auto &[Suffix, File] : Files) {
      const auto Need =
          Callee ? emittedNeed(*Callee, Suffix, MF) : std::nullopt;
      Found.Needed.*File = std::max(Found.Needed.*File, Need.value_or(0));
      Found.HasUnknown |= !Need;
    }
  }
  return Found;
}

Resources resourcesOf(const MachineFunction &MF, InstructionSet &Isa,
                      const Settings &Asked, const Callees &Called) {
  RegisterCounts Counts = Called.Needed;
  for (const MachineInstr &MI : instructionsOf(MF)) {
    if (MI.isDebugInstr())
      continue;
    Instruction Named;
    for (const MachineOperand &MO : MI.operands())
      if (MO.isReg() && MO.getReg().isPhysical())
        Isa.addOperand(Named, MO.getReg(), Role::Read);
    Counts.add(Named);
  }
  const Gpu &G = Isa.gpu();
  Launch L = launchOf(MF.getFunction(), G, Asked);
  if (static_cast<int>(Counts.Sgprs) > G.SgprsForMaxWaves &&
      (L.MaxWaves == 0 || L.MaxWaves >= static_cast<unsigned>(G.MaxWaves)))
    L.MaxWaves = G.MaxWaves - 1;
  Resources Used(G, L, Counts.vector(), MF.getFrameInfo().getStackSize());
  Used.Agprs = Counts.Agprs;
  if (Called.HasUnknown && G.MaxAgprs != 0)
    Used.BesideUnknownCallee = Counts;
  return Used;
}

Resources allowance(Resources Stock, const Gpu &G, const Settings &Asked) {
  Stock.ScratchBytes = std::min<uint64_t>(Stock.ScratchBytes, Asked.MaxScratch);
  if (Asked.MinWaves <= Stock.Waves.waves())
    return Stock;
  const unsigned Registers = vectorRegisterLimit(G, Asked.MinWaves);
  // LDS or the launch bound may allow no more waves, whatever the registers.
  if (const Residency Waves = residencyOf(G, Stock.Launched, Registers);
      Waves.waves() > Stock.Waves.waves()) {
    Stock.Waves = Waves;
    Stock.VectorRegisters = Registers;
    Stock.RegisterLimit =
        std::min(Stock.RegisterLimit, vectorRegisterLimit(G, Waves.waves()));
  }
  return Stock;
}

Pressure availableRegisters(const MachineFunction &MF, unsigned Limit) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  const BitVector Reserved = TRI.getReservedRegs(MF);
  const auto Allocatable = [&](StringRef ClassName) {
    int16_t Count = 0;
    for (unsigned Id = 0; Id < TRI.getNumRegClasses(); ++Id)
      if (const auto *Class = TRI.getRegClass(Id);
          TRI.getRegClassName(Class) == ClassName)
        for (const MCPhysReg R : *Class)
          Count += Reserved[R] ? 0 : 1;
    return Count;
  };
  Pressure Room{Allocatable("VGPR_32"), Allocatable("AGPR_32"), 0,
                Allocatable("SGPR_32")};
  Room.Vector =
      static_cast<int16_t>(std::min<unsigned>(Room.Vgprs + Room.Agprs, Limit));
  return Room;
}

std::string registerCapOf(const Function &F, const Gpu &G, unsigned Limit) {
  if (const Attribute Own = F.getFnAttribute(RegisterCapName); Own.isValid())
    return Own.getValueAsString().str();
  // Where there are AGPRs, LLVM doubles the figure to cover both files.
  return std::to_string(std::min<unsigned>(Limit, G.MaxVgprs + G.MaxAgprs) /
                        (G.MaxAgprs != 0 ? 2 : 1));
}

std::optional<unsigned> agprShareOf(const Function &F, const Gpu &G,
                                    const Resources &Stock) {
  if (F.hasFnAttribute(AgprShareName) || Stock.BesideUnknownCallee ||
      G.MaxAgprs == 0 ||
      Stock.RegisterLimit > static_cast<unsigned>(G.MaxVgprs))
    return std::nullopt;
  // If stock's code uses both files, they share what it leaves spare.
  const unsigned Spare = Stock.RegisterLimit -
                         std::min(Stock.RegisterLimit, Stock.VectorRegisters);
  return Stock.Agprs == 0 ? 0 : Stock.Agprs + Spare / 2;
}

} // namespace coexec
