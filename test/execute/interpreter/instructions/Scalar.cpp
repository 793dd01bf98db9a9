//===- Scalar.cpp - Scalar arithmetic, branches, waits and modes ----------===//

#include "Operations.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace coexec::execute {
namespace {

/// These change only when an instruction issues or what a cache holds, or wait
/// for what takes no time here.
constexpr StringRef WithoutEffect[] = {"s_nop",
                                       "v_nop",
                                       "s_clause",
                                       "s_delay_alu",
                                       "s_wait_alu",
                                       "s_waitcnt_depctr",
                                       "s_wait_xcnt",
                                       "s_wait_expcnt",
                                       "s_wait_bvhcnt",
                                       "s_wait_samplecnt",
                                       "s_setprio",
                                       "s_setprio_inc_wg",
                                       "s_sleep",
                                       "s_set_inst_prefetch_distance",
                                       "s_dcache_wb",
                                       "s_dcache_inv",
                                       "buffer_gl0_inv",
                                       "buffer_gl1_inv",
                                       "global_prefetch_b8",
                                       "s_prefetch_inst_pc_rel"};

Action waitFor(std::vector<std::pair<Queue, unsigned>> Limits) {
  return [Limits = std::move(Limits)](Wave &W) {
    for (const auto &[In, Left] : Limits)
      W.wait(In, Left);
  };
}

Action bindWait(Instruction &I) {
  const unsigned Count = I.Immediate;
  if (I.Name == "s_waitcnt") {
    I.take("expcnt");
    const unsigned Shared = I.takeNumber("lgkmcnt", -1);
    return waitFor(
        {{Loads, I.takeNumber("vmcnt", -1)}, {Lds, Shared}, {Scalars, Shared}});
  }
  if (I.Name == "s_wait_loadcnt_dscnt" || I.Name == "s_wait_storecnt_dscnt")
    return waitFor(
        {{I.Name == "s_wait_loadcnt_dscnt" ? Loads : Stores, Count >> 8 & 63},
         {Lds, Count & 63}});
  const Queue In = StringSwitch<Queue>(I.Name)
                       .Case("s_wait_loadcnt", Loads)
                       .Cases({"s_wait_storecnt", "s_waitcnt_vscnt"}, Stores)
                       .Case("s_wait_dscnt", Lds)
                       .Case("s_wait_kmcnt", Scalars)
                       .Case("s_wait_asynccnt", Async)
                       .Case("s_wait_tensorcnt", Tensors)
                       .Default(Queues);
  return In == Queues ? Action() : waitFor({{In, Count}});
}

Action bindBranch(const Instruction &I, const Target &Gpu) {
  const int64_t Distance = 4 * SignExtend64<16>(I.Immediate);
  StringRef Name = I.Name;
  if (Name == "s_branch")
    return [=](Wave &W) { W.Pc += Distance; };
  if (Name.consume_front("s_cbranch_")) {
    const bool IfSet = Name.consume_back("nz") || Name.consume_back("1");
    const Operand Tested = Name.starts_with("scc")
                               ? Operand{.Kind = Operand::Scc}
                               : Gpu.laneMask(Name[0] == 'v' ? Vcc : Exec);
    if (!is_contained({"scc", "scc0", "vcc", "vccz", "exec", "execz"}, Name))
      return {};
    return [=](Wave &W) {
      W.Pc += (W.readScalar(Tested, 'l') != 0) == IfSet ? Distance : 0;
    };
  }
  const auto O = I.Operands;
  if (Name == "s_getpc_b64" || Name == "s_get_pc_i64")
    return [=](Wave &W) { W.writeScalar(O[0], W.Pc); };
  if (Name == "s_setpc_b64" || Name == "s_set_pc_i64")
    return [=](Wave &W) { W.Pc = W.readScalar(O[0], 'l'); };
  if (Name == "s_add_pc_i64")
    return [=](Wave &W) { W.Pc += SignExtend64<32>(W.readScalar(O[0], 'l')); };
  if (Name == "s_swappc_b64" || Name == "s_swap_pc_i64")
    return [=](Wave &W) {
      W.writeScalar(O[0], std::exchange(W.Pc, W.readScalar(O[1], 'l')));
    };
  return {};
}

Action bindBarrier(const Instruction &I) {
  const bool IsWhole = I.Name == "s_barrier";
  const bool Arrives = IsWhole || I.Name == "s_barrier_signal";
  const bool Waits = IsWhole || I.Name == "s_barrier_wait";
  // The workgroup's barrier is number -1.
  if (!IsWhole &&
      (!(Arrives || Waits) || (I.Operands[0].Bits & 0xffff) != 0xffff))
    return {};
  return [=](Wave &W) {
    if (Arrives) {
      ++W.Arrivals;
      W.FinishedAtSignal = W.Finished;
    }
    if ((Waits || W.Group.PausesAtSignal) && W.Arrivals > W.Passed)
      W.State = Wave::AtBarrier;
  };
}

/// The shader's clock ticks once for each instruction of the workgroup.
Action bindClock(const Instruction &I, unsigned FirstBit, uint64_t Mask) {
  return [=, Result = I.Operands.front()](Wave &W) {
    W.writeScalar(Result, W.Group.Instructions >> FirstBit & Mask);
  };
}

Action bindHardwareRegister(Instruction &I, const Target &Gpu) {
  const std::string Name = I.take("hwreg").value_or("");
  const auto Is = [&](StringRef End) {
    return StringRef(Name).split(',').first.ends_with(End);
  };
  const unsigned Offset = I.Immediate >> 6 & 31;
  const uint32_t Field = maskTrailingOnes<uint32_t>((I.Immediate >> 11) + 1)
                         << Offset;
  const Operand Value = I.Operands.front();
  const bool IsMode = (I.Immediate & 63) == 1;
  if (I.Name == "s_getreg_b32") {
    if (StringRef(Name).contains("SHADER_CYCLES"))
      return bindClock(I, Is("_HI") ? 32 : 0, Field);
    // IB_STS2 says that the launch has no clusters.
    if (!IsMode && !Is("IB_STS2"))
      return {};
    return [=](Wave &W) {
      W.writeScalar(Value, IsMode ? (W.Mode & Field) >> Offset : 0);
    };
  }
  if (!IsMode)
    return Is("SCHED_MODE") ? [](Wave &) {} : Action();
  const bool SetsBanks =
      Gpu.Is == Family::Gfx125 && I.Name == "s_setreg_imm32_b32";
  return [=](Wave &W) {
    const uint32_t Bits = W.readScalar(Value, 'i');
    W.Mode = (W.Mode & ~Field) | (Bits << Offset & Field);
    // Whatever the field, these bits of the constant become the banks, with
    // that of the destination first.
    if (SetsBanks)
      W.Banks = rotr<uint8_t>(Bits >> 12, 2);
  };
}

Action bindSaveExec(const Instruction &I, const Target &Gpu) {
  const auto [Head, Tail] = StringRef(I.Name).split("_saveexec");
  const std::optional<Operation> Op = findOperation((Head + Tail).str());
  if (!Op)
    return {};
  return [=, O = I.Operands](Wave &W) {
    const uint64_t Old = W.exec();
    W.writeScalar(Gpu.laneMask(Exec),
                  Op->Compute({W.readScalar(O[1], 'l'), Old, 0, 0, 0}));
    W.writeScalar(O[0], Old);
    W.Scc = W.exec() != 0;
  };
}

std::optional<Operation> findScalarOperation(StringRef Name) {
  if (Name.consume_front("s_cmp_") || Name.consume_front("s_cmpk_"))
    return findComparison(Name);
  if (std::optional<Operation> Own = findOperation(Name))
    return Own;
  std::optional<Operation> Shared =
      findOperation("v_" + Name.split("s_").second.str());
  return Shared && Shared->isFloat() ? Shared : std::nullopt;
}

} // namespace

Action bindControl(Instruction &I, const Target &Gpu) {
  const StringRef Name = I.Name;
  if (is_contained(WithoutEffect, Name) ||
      (Name == "s_sendmsg" && I.take("sendmsg") == "MSG_DEALLOC_VGPRS")) {
    I.Modifiers.clear();
    return [](Wave &) {};
  }
  if (Name == "s_endpgm")
    return [](Wave &W) {
      W.State = Wave::Ended;
      W.Finished = W.Issued;
    };
  if (Name == "s_trap")
    return [](Wave &W) { W.trap("stops the kernel"); };
  if (Name == "s_set_vgpr_msb")
    return [Banks = I.Immediate](Wave &W) { W.Banks = Banks; };
  if (Name == "s_memtime" || Name == "s_get_shader_cycles_u64")
    return bindClock(I, 0, UINT64_MAX);
  if (Name.starts_with("s_setreg") || Name == "s_getreg_b32")
    return bindHardwareRegister(I, Gpu);
  if (Name.starts_with("s_barrier"))
    return bindBarrier(I);
  return Name.starts_with("s_wait") ? bindWait(I) : bindBranch(I, Gpu);
}

Action bindScalar(Instruction &I, const Target &Gpu) {
  if (StringRef(I.Name).contains("_saveexec"))
    return bindSaveExec(I, Gpu);
  if (!StringRef(I.Name).starts_with("s_") &&
      !StringRef(I.Name).starts_with("v_s_"))
    return {};
  auto Sources = I.Operands;
  if (I.Name == "s_sub_f32") {
    I.Name = "s_add_f32";
    Sources.back().Negated = true;
  }
  const StringRef Name = I.Name;
  const std::optional<Operation> Op = findScalarOperation(Name);
  if (!Op)
    return {};
  if (Name.starts_with("s_cmpk_") && Name.ends_with("i32"))
    Sources[1].Bits = SignExtend64<16>(Sources[1].Bits);
  // An instruction that is one source short reads its result.
  const Type Gives = Op->Types[0];
  const Operand Result = Sources.front();
  if (Name.contains("fmac"))
    Sources.push_back(Result);
  if (Sources.size() == Op->Types.size())
    Sources.erase(Sources.begin());
  return [=](Wave &W) {
    uint64_t In[3] = {};
    for (const auto [Index, Source] : enumerate(Sources))
      In[Index] = W.readScalar(Source, Op->Types[Index + 1]);
    const uint64_t Value =
        Op->Compute({In[0], In[1], In[2], !Op->IsHash && W.Scc,
                     Op->parameterUnder(W.Mode)});
    const uint64_t Kept = Value & maskTrailingOnes<uint64_t>(bitsOf(Gives));
    if (Gives != 'm')
      W.writeScalar(Result, Kept);
    if (Gives == 'm' || Op->Flag == Operation::SccIfNonZero)
      W.Scc = Kept != 0;
    else if (Op->Flag == Operation::SccFromBit32)
      W.Scc = Value >> 32 & 1;
  };
}

} // namespace coexec::execute
