//===- Main.cpp - Runs one workgroup of a kernel, for the tests -----------===//
//
//   coexec-execute OBJECT [KERNEL] < LAUNCHES
//
// Reads a JSON list of launches, and prints a JSON list of what each did.
// ../execution.py describes both.
//
// Waves run one at a time, from barrier to barrier, in an order that the
// launch's seed picks anew for each barrier. So even a kernel with races has
// one result for each seed, however its instructions are scheduled.
//
//===----------------------------------------------------------------------===//

#include "Program.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace llvm::support::endian;
using namespace coexec;
using namespace coexec::execute;

namespace {

struct Launch {
  std::vector<int64_t> Values, Group, Indices, Undefined;
  int64_t Threads = 0, Lds = 0, BufferBytes = 0, Seed = 0, Limit = 0, Shown = 0;
  bool ListsAccesses = false;
};

bool fromJSON(const json::Value &Value, Launch &L, json::Path Path) {
  json::ObjectMapper M(Value, Path);
  return M && M.map("values", L.Values) && M.map("group", L.Group) &&
         M.map("indices", L.Indices) && M.map("undefined", L.Undefined) &&
         M.map("threads", L.Threads) && M.map("lds", L.Lds) &&
         M.map("buffer_bytes", L.BufferBytes) && M.map("seed", L.Seed) &&
         M.map("limit", L.Limit) && M.map("shown", L.Shown) &&
         M.map("list_accesses", L.ListsAccesses) && L.Group.size() == 2;
}

constexpr uint64_t ArgumentsBase = uint64_t{4} << 44;
constexpr uint64_t PacketBase = uint64_t{5} << 44;
constexpr unsigned GroupsPerSide = 4;

/// Each starts just under a multiple of 4 GiB, so that a lost carry shows.
uint64_t bufferBase(uint64_t Parameter) {
  return ((Parameter + 1) << 36) - 2048;
}

uint8_t *addConstant(Workgroup &Group, uint64_t Base, uint64_t Size) {
  Region &R = Group.Regions.emplace_back(Base, Size, /*Mask=*/0);
  R.IsConstant = true;
  return R.at(Base, Size);
}

/// Gives each pointer a buffer, and each other parameter the next value.
void addArguments(const Program &P, const Launch &L, Workgroup &Group) {
  // The hidden arguments follow, and a wide load may run past the last.
  constexpr unsigned Slack = 256;
  std::vector<uint8_t> Bytes(P.Metadata.ArgumentBytes + Slack);
  ArrayRef<int64_t> Values = L.Values;
  uint64_t End = 0;
  for (const auto [Index, Parameter] : enumerate(P.Metadata.Parameters)) {
    uint64_t Value = bufferBase(Index);
    if (Parameter.IsPointer)
      Group.Regions
          .emplace_back(Value, L.BufferBytes,
                        is_contained(L.Indices, Index) ? 15 : FiniteBits)
          .IsCompared = !is_contained(L.Undefined, Index);
    else if (Values.empty())
      fail("the launch has too few values");
    else
      Value = Values.consume_front();
    // A structure repeats the value in each of its words.
    for (uint64_t Byte = 0; Byte < Parameter.Bytes; ++Byte)
      Bytes[Parameter.Offset + Byte] =
          Value >> 8 * (Byte % (Parameter.Bytes > 8 ? 4 : 8));
    End = alignTo(Parameter.Offset + Parameter.Bytes, 8);
  }
  if (!Values.empty())
    fail("the launch has too many values");
  uint8_t *Packet = addConstant(Group, PacketBase, 64);
  for (const unsigned Axis : {0, 1, 2}) {
    const unsigned Size = Axis == 0 ? L.Threads : 1;
    write32le(&Bytes[End + 4 * Axis], GroupsPerSide);
    write16le(&Bytes[End + 12 + 2 * Axis], Size);
    write16le(Packet + 4 + 2 * Axis, Size);
    write32le(Packet + 12 + 4 * Axis, GroupsPerSide * Size);
  }
  copy(Bytes, addConstant(Group, ArgumentsBase, Bytes.size()));
}

/// As AMDGPUUsage says under "Initial Kernel Execution State".
void setInitialState(const Program &P, const Launch &L, Wave &W) {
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
    W.Sgpr[Ttmp + 7] = L.Group[1];
    W.Sgpr[Ttmp + 8] = W.Number << 25;
    W.Sgpr[Ttmp + 9] = L.Group[0];
  } else {
    const uint32_t Enabled = D.compute_pgm_rsrc2;
    Next =
        AMDHSA_BITS_GET(Enabled, COMPUTE_PGM_RSRC2_GFX6_GFX120_USER_SGPR_COUNT);
    for (const unsigned Axis : {0, 1, 2})
      if (Enabled & COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X << Axis)
        W.Sgpr[Next++] = Axis < 2 ? L.Group[Axis] : 0;
    W.Sgpr[Next] = 0; // The wave's offset in scratch.
  }
  const unsigned FirstThread = W.Number * W.size();
  W.writeScalar(Operand::sgpr(Exec, 2),
                maskTrailingOnes<uint64_t>(
                    std::min<unsigned>(W.size(), L.Threads - FirstThread)));
  Lanes Threads;
  std::iota(Threads.begin(), Threads.end(), FirstThread);
  W.write({.Kind = Operand::Vgpr}, 'i', Threads, W.exec());
  W.Mode =
      D.compute_pgm_rsrc1 >> COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_32_SHIFT & 0xff;
  W.Pc = P.Entry;
}

/// Returns how many instructions it ran.
int64_t runToBarrier(Program &P, Wave &W) {
  // A wave that runs this long may be waiting for a flag that another sets.
  constexpr int64_t LongestTurn = 50000;
  int64_t Count = 0;
  for (;
       W.State == Wave::Running && W.Group.Trap.empty() && Count < LongestTurn;
       ++Count) {
    const Program::Decoded *I = P.at(W.Pc);
    if (!I) {
      W.trap("leaves the code");
      break;
    }
    W.Current = I->Text;
    W.Pc += I->Size;
    I->Run(W);
  }
  return Count;
}

int64_t runWaves(Program &P, const Launch &L, std::deque<Wave> &Waves) {
  Workgroup &Group = Waves.front().Group;
  std::vector<Wave *> Live;
  for (Wave &W : Waves)
    Live.push_back(&W);
  int64_t Count = 0;
  while (!Live.empty() && Group.Trap.empty()) {
    const unsigned Passed = (*min_element(Live, [](Wave *A, Wave *B) {
                              return A->Arrivals < B->Arrivals;
                            }))->Arrivals;
    const auto Rank = [&](Wave *W) {
      return mix(mix(L.Seed, Passed), W->Number);
    };
    sort(Live, [&](Wave *A, Wave *B) { return Rank(A) < Rank(B); });
    const int64_t Before = Count;
    for (Wave *W : Live) {
      if (W->State == Wave::AtBarrier && W->Arrivals <= Passed)
        W->State = Wave::Running;
      Count += runToBarrier(P, *W);
    }
    if (Count == Before)
      Live.front()->trap("waits for a barrier that others never reach");
    else if (Count > L.Limit)
      Live.front()->trap("is past the limit of " + Twine(L.Limit) +
                         " instructions");
    erase_if(Live, [](Wave *W) { return W->State == Wave::Ended; });
  }
  return Count;
}

json::Object run(Program &P, Launch L) {
  if (L.Threads == 0)
    L.Threads = P.Metadata.MaxWorkgroupSize;
  Workgroup Group;
  Group.Gpu = P.Gpu;
  Group.ListsAccesses = L.ListsAccesses;
  Group.Regions.emplace_back(SharedBase,
                             P.Descriptor.group_segment_fixed_size + L.Lds);
  Group.LdsWords.resize(Group.lds().Size / 4 + 1);
  addArguments(P, L, Group);
  copy(P.Image, addConstant(Group, Program::Base, P.Image.size()));

  unsigned Scratch = P.Descriptor.private_segment_fixed_size;
  if (P.Descriptor.kernel_code_properties &
      amdhsa::KERNEL_CODE_PROPERTY_USES_DYNAMIC_STACK)
    Scratch += 1024; // HIP's default stack.
  std::deque<Wave> Waves;
  for (unsigned Number = 0; Number * P.Gpu.WaveSize < L.Threads; ++Number)
    setInitialState(P, L, Waves.emplace_back(Group, Number, Scratch));
  const int64_t Count = runWaves(P, L, Waves);

  uint64_t Contents = 0;
  for (Region &R : Group.Regions)
    Contents += R.IsCompared && !R.IsConstant ? R.changes() : 0;
  json::Array Words;
  if (Region *First = Group.find(bufferBase(0), 4 * L.Shown))
    for (int64_t Word = 0; Word < L.Shown; ++Word)
      Words.push_back(First->load(First->Base + 4 * Word, 4));
  return json::Object{{"trap", Group.Trap},
                      {"unlanded", Group.Unlanded},
                      {"races", json::Array(Group.Races)},
                      {"read_addresses", Group.ReadAddresses},
                      {"stored_addresses", Group.StoredAddresses},
                      {"stored_values", Group.StoredValues},
                      {"contents", Contents},
                      {"instructions", Count},
                      {"words", std::move(Words)}};
}

std::unique_ptr<MemoryBuffer> readFile(StringRef Path) {
  auto File = MemoryBuffer::getFileOrSTDIN(Path);
  if (!File)
    fail(Path + ": " + File.getError().message());
  return std::move(*File);
}

} // namespace

int main(int Count, char **Arguments) {
  if (Count != 2 && Count != 3)
    fail("usage: coexec-execute OBJECT [KERNEL] < LAUNCHES");
  const std::unique_ptr<MemoryBuffer> Bytes = readFile(Arguments[1]);
  auto File = object::ELF64LEObjectFile::create(*Bytes);
  if (!File)
    fail(toString(File.takeError()));
  auto Launches = json::parse<std::vector<Launch>>(readFile("-")->getBuffer());
  if (!Launches)
    fail(toString(Launches.takeError()));
  Program P(*File, Count == 3 ? Arguments[2] : "");
  json::Array Reports;
  for (const Launch &L : *Launches)
    Reports.push_back(run(P, L));
  outs() << json::Value(std::move(Reports)) << '\n';
}
