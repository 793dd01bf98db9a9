//===- Dispatch.cpp - Runs one workgroup of a kernel ----------------------===//

#include "Dispatch.h"
#include "llvm/Support/Endian.h"
#include <numeric>

using namespace llvm;
using namespace llvm::support::endian;

namespace coexec::execute {
namespace {

constexpr uint64_t ArgumentsBase = uint64_t{4} << 44;
constexpr uint64_t PacketBase = uint64_t{5} << 44;

Region constant(uint64_t Base, ArrayRef<uint8_t> Bytes) {
  Region R(Base, Bytes.size(), /*Mask=*/0);
  R.IsConstant = true;
  copy(Bytes, R.at(Base, Bytes.size()));
  return R;
}

/// The code, the arguments with the hidden ones, and the dispatch packet.
std::array<Region, 3> makeConstants(const Program &P, const Dispatch &D) {
  // The hidden arguments take this much, and a wide load may pass the last.
  constexpr unsigned HiddenBytes = 256;
  const uint64_t Hidden = alignTo(D.Arguments.size(), 8);
  std::vector<uint8_t> Arguments = D.Arguments, Packet(64);
  Arguments.resize(Hidden + HiddenBytes);
  for (const size_t Axis : {0, 1, 2}) {
    const unsigned Size = D.Block[Axis];
    write32le(&Arguments[Hidden + 4 * Axis], D.Groups[Axis]);
    write16le(&Arguments[Hidden + 12 + 2 * Axis], Size);
    write16le(&Arguments[Hidden + 18 + 2 * Axis], D.Remainder[Axis]);
    write16le(&Packet[4 + 2 * Axis], Size);
    write32le(&Packet[12 + 4 * Axis],
              D.Groups[Axis] * Size + D.Remainder[Axis]);
    if (Axis == 0 || D.Groups[Axis] * Size + D.Remainder[Axis] > 1)
      write16le(&Arguments[Hidden + 64], Axis + 1); // The grid's dimensions.
  }
  write32le(&Arguments[Hidden + 120], D.DynamicLds);
  return {constant(P.Base, P.Image), constant(ArgumentsBase, Arguments),
          constant(PacketBase, Packet)};
}

/// As AMDGPUUsage says under "Initial Kernel Execution State".
void setInitialState(const Program &P, std::array<unsigned, 3> Block,
                     std::array<unsigned, 3> Id, Wave &W) {
  using namespace amdhsa;
  const kernel_descriptor_t &D = P.Descriptor;
  unsigned Next = 0;
  // By bit of the kernel's properties: the descriptor of scratch, the packet,
  // the queue, the arguments, the dispatch's number, and scratch's base and
  // size.
  const std::pair<unsigned, uint64_t> UserSgprs[] = {
      {4, PrivateBase}, {2, PacketBase}, {2, 0}, {2, ArgumentsBase},
      {2, 0},           {2, 0},          {1, 0}};
  for (const auto [Bit, Sgprs] : enumerate(UserSgprs))
    if (D.kernel_code_properties >> Bit & 1)
      for (unsigned Word = 0; Word < Sgprs.first; ++Word)
        W.Sgpr[Next++] = Word < 2 ? Sgprs.second >> 32 * Word : 0;
  const unsigned First =
      AMDHSA_BITS_GET(D.kernarg_preload, KERNARG_PRELOAD_SPEC_OFFSET);
  const unsigned Preloaded =
      AMDHSA_BITS_GET(D.kernarg_preload, KERNARG_PRELOAD_SPEC_LENGTH);
  for (unsigned Word = First; Word < First + Preloaded; ++Word)
    W.Sgpr[Next++] = W.load(0, ArgumentsBase + 4 * Word, 4, {});

  if (P.Gpu.Is >= Family::Gfx12) {
    W.Sgpr[Ttmp + 6] = 0;
    W.Sgpr[Ttmp + 7] = Id[2] << 16 | Id[1];
    W.Sgpr[Ttmp + 8] = W.Number << 25;
    W.Sgpr[Ttmp + 9] = Id[0];
  } else {
    const uint32_t Enabled = D.compute_pgm_rsrc2;
    Next =
        AMDHSA_BITS_GET(Enabled, COMPUTE_PGM_RSRC2_GFX6_GFX120_USER_SGPR_COUNT);
    for (const unsigned Axis : {0, 1, 2})
      if (Enabled & COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X << Axis)
        W.Sgpr[Next++] = Id[Axis];
    W.Sgpr[Next] = 0; // The wave's offset in scratch.
  }
  const unsigned Threads = Block[0] * Block[1] * Block[2];
  const unsigned FirstThread = W.Number * W.size();
  W.writeScalar(Operand::sgpr(Exec, 2),
                maskTrailingOnes<uint64_t>(
                    std::min<unsigned>(W.size(), Threads - FirstThread)));
  Lanes Numbers;
  std::iota(Numbers.begin(), Numbers.end(), FirstThread);
  // X, Y and Z take ten bits each.
  for (uint64_t &N : Numbers)
    if (N < Threads)
      N = N % Block[0] | N / Block[0] % Block[1] << 10 |
          N / Block[0] / Block[1] << 20;
  W.write({.Kind = Operand::Vgpr}, 'i', Numbers, W.exec());
  W.Mode =
      D.compute_pgm_rsrc1 >> COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_32_SHIFT & 0xff;
  W.Pc = P.Entry;
}

void runToBarrier(Program &P, Wave &W) {
  // A wave that runs this long may be waiting for a flag that another sets.
  // If it can, it stops with no read of that in flight, which would be a race.
  const auto LongestTurn = [&] {
    return W.Issued[Lds] == W.Finished[Lds] ? 50000U : 51000U;
  };
  for (unsigned Count = 0; W.State == Wave::Running && W.Group.Trap.empty() &&
                           Count < LongestTurn();
       ++Count) {
    const Program::Decoded *I = P.at(W.Pc);
    if (!I)
      return W.trap("leaves the code");
    W.Current = I->Text;
    W.Pc += I->Size;
    ++W.Group.Instructions;
    I->Run(W);
  }
}

void runWaves(Program &P, const Dispatch &D, std::deque<Wave> &Waves) {
  Workgroup &Group = Waves.front().Group;
  auto Live = to_vector(make_pointer_range(Waves));
  while (!Live.empty() && Group.Trap.empty()) {
    unsigned Passed = UINT_MAX;
    for (const Wave *W : Live)
      Passed = std::min(Passed, W->Arrivals);
    const uint64_t Turn = mix(D.Seed, Passed);
    sort(Live, [&](Wave *A, Wave *B) {
      return mix(Turn, A->Number) < mix(Turn, B->Number);
    });
    // Between its signal and its wait, a wave may be ahead of others or behind.
    Group.PausesAtSignal = Turn & 1;
    const uint64_t Before = Group.Instructions;
    for (Wave *W : Live) {
      W->Passed = Passed;
      if (W->State == Wave::AtBarrier && W->Arrivals <= Passed)
        W->State = Wave::Running;
      runToBarrier(P, *W);
    }
    if (Group.Instructions == Before)
      Live.front()->trap("waits for a barrier that others never reach");
    else if (Group.Instructions > D.Limit)
      Live.front()->trap("is past the limit of " + Twine(D.Limit) +
                         " instructions");
    erase_if(Live, [](Wave *W) { return W->State == Wave::Ended; });
  }
}

} // namespace

Outcome runWorkgroup(Program &P, const Dispatch &D,
                     std::array<unsigned, 3> Id) {
  std::array<Region, 3> Constants = makeConstants(P, D);
  Workgroup Group(P.Gpu, P.Descriptor.group_segment_fixed_size + D.DynamicLds);
  Group.ListsAccesses = D.ListsAccesses;
  for (Region &R : concat<Region>(D.Buffers, Constants))
    Group.Regions.push_back(&R);

  unsigned Scratch = P.Descriptor.private_segment_fixed_size;
  if (P.Descriptor.kernel_code_properties &
      amdhsa::KERNEL_CODE_PROPERTY_USES_DYNAMIC_STACK)
    Scratch += 1024; // HIP's default stack.
  std::deque<Wave> Waves;
  std::array<unsigned, 3> Block = D.Block;
  for (const size_t Axis : {0, 1, 2})
    if (Id[Axis] == D.Groups[Axis] && D.Remainder[Axis] != 0)
      Block[Axis] = D.Remainder[Axis];
  for (unsigned Number = 0;
       Number * P.Gpu.WaveSize < Block[0] * Block[1] * Block[2]; ++Number)
    setInitialState(P, Block, Id, Waves.emplace_back(Group, Number, Scratch));
  runWaves(P, D, Waves);

  for (Region *R : Group.Regions)
    Group.Contents += R->IsCompared && !R->IsConstant ? R->changes() : 0;
  return static_cast<const Outcome &>(Group);
}

} // namespace coexec::execute
