//===- BenchmarkKernel.cpp - Times a pattern, and models it ---------------===//

#include "BenchmarkKernel.h"
#include "coexec/Model/Classifier.h"
#include "coexec/Model/Simulation/Simulator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {
namespace {

/// Each of 32 lanes keeps the clocks of one loop, so that no store is in flight
/// while another loop is timed.
constexpr unsigned Samples = 16;
constexpr unsigned WordsPerGroup = 2 * Samples;
/// These fill the caches.
constexpr unsigned WarmUpSamples = 4;

/// gfx11's counter has 20 bits, so the long loop may take eight times as long
/// as modelled before it wraps.
constexpr double LongLoopClocks = 1 << 17;
constexpr unsigned Gfx11CounterBits = 20;

/// The widest that the interval of the median may be, as a share of it.
constexpr double MaxSpread = 0.2;
/// The long loop has twice the work. What else is timed brings the ratio of the
/// two below 2, and nothing but noise brings it above.
constexpr double LeastRatio = 1.25, MostRatio = 2.5;

/// Without them, the kernel would ask HIP for queues and a host call's buffer.
constexpr StringRef UnusedInputs[] = {
    "completion-action", "default-queue",      "dispatch-id",
    "dispatch-ptr",      "flat-scratch-init",  "heap-ptr",
    "hostcall-ptr",      "implicitarg-ptr",    "lds-kernel-id",
    "queue-ptr",         "multigrid-sync-arg", "workitem-id-y",
    "workitem-id-z"};

/// The arguments are the symbol, the attributes, the lanes of a wave, the bytes
/// between lanes and between waves, the mask of offsets, the two timed loops,
/// and the words of output.
constexpr const char *KernelTemplate = R"(
define protected amdgpu_kernel void @{0}(ptr addrspace(1) %clocks,
    ptr addrspace(1) %data, i32 %trips, i32 %group.bytes) {1} {{
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %lane = urem i32 %item, {2}
  %wave = udiv i32 %item, {2}
  %of.lane = mul i32 %lane, {3}
  %of.wave = mul i32 %wave, {4}
  %of.group = mul i32 %group, %group.bytes
  %of.item = add i32 %of.lane, %of.wave
  %unmasked = add i32 %of.item, %of.group
  %first = and i32 %unmasked, {5}
  br label %sample
sample:
  %short.word = phi i32 [0, %entry], [%next, %sample]
  %offset = phi i32 [%first, %entry], [%long.offset, %sample]
  %kept = phi i32 [0, %entry], [%long.kept, %sample]
  %long.word = add i32 %short.word, 1
{6}{7}
  %next = add i32 %short.word, 2
  %again = icmp ult i32 %next, {8}
  br i1 %again, label %sample, label %timed
timed:
  %keeps = icmp ult i32 %item, {8}
  br i1 %keeps, label %store, label %exit
store:
  %row = mul i32 %group, {8}
  %word = add i32 %row, %item
  %address = getelementptr i32, ptr addrspace(1) %clocks, i32 %word
  store i32 %long.kept, ptr addrspace(1) %address
  br label %exit
exit:
  ret void
}
)";

/// The arguments are the prefixes of its own values and of those before it, its
/// assembly, and the registers that this overwrites.
constexpr const char *TimingTemplate = R"(
  call void @llvm.amdgcn.s.barrier()
  {0}start = call i64 @llvm.readcyclecounter()
  {0}offset = call i32 asm sideeffect "{2}", "=&v,s,s,0,{3}"(
      ptr addrspace(1) %data, i32 %trips, i32 {1}offset) convergent
  call void @llvm.amdgcn.s.barrier()
  {0}end = call i64 @llvm.readcyclecounter()
  {0}wide = sub i64 {0}end, {0}start
  {0}clocks = trunc i64 {0}wide to i32
  {0}mine = icmp eq i32 %item, {0}word
  {0}kept = select i1 {0}mine, i32 {0}clocks, i32 {1}kept)";

/// The copies in the short loop: whole turns, and enough instructions to dwarf
/// the loop's own.
unsigned copiesOf(const Benchmark &B) {
  constexpr unsigned LeastInstructions = 32;
  const unsigned Instructions = StringRef(B.Turns.front()).count('\n');
  return alignTo(divideCeil(LeastInstructions, Instructions), B.Turns.size());
}

std::string loopAssembly(const Gpu &G, const Benchmark &B, unsigned Copies) {
  std::string Text = drainingCode(G) + "s_mov_b32 s60, $2\n.Ltrip${:uid}:\n";
  for (unsigned I = 0; I < Copies; ++I)
    Text += B.Turns[I % B.Turns.size()];
  return Text +
         "s_sub_u32 s60, s60, 1\ns_cmp_lg_u32 s60, 0\n"
         "s_cbranch_scc1 .Ltrip${:uid}\n" +
         drainingCode(G);
}

std::string kernelIr(const Gpu &G, const Benchmark &B, StringRef Symbol) {
  std::string Clobbers = "~{memory},~{scc},~{s60},~{s62}";
  for (unsigned Vgpr = FirstVgpr; Vgpr < B.EndOfVgprs; ++Vgpr)
    Clobbers += ",~{v" + utostr(Vgpr) + "}";
  std::string Attributes = formatv(R"("amdgpu-flat-work-group-size"="{0},{0}")"
                                   R"( "amdgpu-agpr-alloc"="0")",
                                   B.wavesPerGroup() * G.WaveSize);
  for (const StringRef Input : UnusedInputs)
    Attributes += formatv(R"( "amdgpu-no-{0}")", Input);
  const auto Timing = [&](StringRef Own, StringRef Before, unsigned Copies) {
    return formatv(TimingTemplate, Own, Before, loopAssembly(G, B, Copies),
                   Clobbers)
        .str();
  };
  const uint64_t Mask = B.Memory ? B.Memory->WorkingSet - 1 : INT32_MAX;
  return formatv(KernelTemplate, Symbol, Attributes, G.WaveSize, B.LaneBytes,
                 B.WaveBytes, Mask, Timing("%short.", "%", copiesOf(B)),
                 Timing("%long.", "%short.", 2 * copiesOf(B)), WordsPerGroup);
}

/// The model's memory serves a SIMD of a busy GPU. A wave that is alone meets
/// only the idle latency, and a flood of loads only the bandwidth.
MemoryTiming memoryFor(const Benchmark &B, const Gpu &G) {
  constexpr double Unlimited = 1e6;
  const MemoryTiming &Own = G.*B.Memory->Condition;
  if (B.isOneWave())
    return {Own.IdleLatency != 0 ? Own.IdleLatency : Own.Latency, 0, Unlimited};
  return {1, 0, B.Fits->Name == "memory_rate" ? Unlimited : Own.Bandwidth};
}

Argument argument(StringRef Name, ArgumentKind Kind, uint64_t Number) {
  Argument A;
  A.Name = Name;
  A.Kind = Kind;
  if (Kind == ArgumentKind::Value)
    A.Low = Number;
  else
    A.Count = Number;
  return A;
}

} // namespace

std::string benchmarkSymbol(size_t Index) {
  return "benchmark" + utostr(Index);
}

std::string benchmarkModule(const Gpu &G, ArrayRef<Benchmark> All) {
  // ROCm before 6.3 needs version 5 of code objects, and gfx1250 version 6.
  std::string Module =
      formatv("target triple = \"amdgcn-amd-amdhsa\"\n"
              "!llvm.module.flags = !{{!0}\n"
              "!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {0}}\n",
              G.Isa == Family::Gfx125 ? 600 : 500);
  for (const auto &[Index, B] : enumerate(All))
    Module += kernelIr(G, B, benchmarkSymbol(Index));
  return Module;
}

BenchmarkKernel::BenchmarkKernel(const Benchmark &B, const Kernel &Code)
    : B(B), Code(Code) {
  const ControlFlow Flow(Code.Final);
  for (const ControlFlow::Loop &L : Flow.loops())
    if (L.Height == 0)
      Loops.push_back(pathAlong(Code.Model, Flow, Code.Code, Flow.bodyOf(L)));
  COEXEC_ASSERT(Loops.size() == 2, "a benchmark has two timed loops");
  sort(Loops, [](const HotPath &X, const HotPath &Y) {
    return X.Steps.size() < Y.Steps.size();
  });
  Trips = std::ceil(LongLoopClocks / clocksOfTrip(Loops.back(), Code.Model) /
                    std::max(B.WavesPerSimd, 1U));
}

double BenchmarkKernel::clocksOfTrip(const HotPath &Loop, const Gpu &G) const {
  Gpu Model = G;
  if (B.Memory)
    Model.Memory = memoryFor(B, G);
  // An instruction's time in its unit was worked out when it was decoded.
  StepList Steps = Loop.Steps;
  for (const auto &[Index, S] : zip_equal(Loop.Instructions, Steps))
    if (S.Op.isValu() || S.Op.isVectorAccess())
      S.Op.Busy = classify(Model, Code.Code[Index].Opcode)->Busy;
  const Residency Waves{1, std::max(B.WavesPerSimd, 1U)};
  return G.ClocksPerCycle *
         sustainedCycles(Model, Steps, steadyStateSetup(Steps, Waves));
}

double BenchmarkKernel::clocksUnder(const Gpu &G) const {
  return (clocksOfTrip(Loops.back(), G) - clocksOfTrip(Loops.front(), G)) /
         copiesOf(B);
}

Dispatch BenchmarkKernel::launchOn(const Device &Dev) const {
  const uint64_t Groups = B.fillsGpu() ? std::max(Dev.ComputeUnits, 1) : 1;
  const uint64_t Items = uint64_t{B.wavesPerGroup()} * Code.Model.WaveSize;
  const uint64_t DataBytes = B.Memory ? B.Memory->WorkingSet : sizeof(uint32_t);
  Dispatch Launch;
  Launch.Grid = {Groups, 1, 1};
  Launch.Block = {Items, 1, 1};
  if (!B.Memory)
    Launch.DynamicLds = std::max<uint64_t>(
        Items * B.LaneBytes, uint64_t{B.wavesPerGroup()} * B.WaveBytes);
  // Workgroups start evenly spread over the working set.
  const uint64_t GroupBytes =
      Groups == 1 ? 0 : alignDown(DataBytes / Groups, B.WaveBytes);
  Launch.Arguments = {
      argument("clocks", ArgumentKind::Output, Groups * WordsPerGroup),
      argument("data", ArgumentKind::Input, DataBytes / sizeof(uint32_t)),
      argument("trips", ArgumentKind::Value, Trips),
      argument("group.bytes", ArgumentKind::Value, GroupBytes)};
  return Launch;
}

Expected<Estimate> BenchmarkKernel::readClocks(StringRef Output) const {
  const size_t Groups = Output.size() / sizeof(uint32_t) / WordsPerGroup;
  const uint32_t Mask = maskTrailingOnes<uint32_t>(
      Code.Model.Isa == Family::Rdna3 ? Gfx11CounterBits : 32);
  const auto MedianOfGroups = [&](unsigned Word) {
    std::vector<double> Clocks(Groups);
    for (size_t Group = 0; Group < Groups; ++Group)
      Clocks[Group] =
          Mask & support::endian::read32le(Output.data() +
                                           (Group * WordsPerGroup + Word) *
                                               sizeof(uint32_t));
    return medianOf(std::move(Clocks)).Median;
  };
  const double Copies =
      1.0 * Trips * copiesOf(B) * std::max(B.WavesPerSimd, 1U);
  std::vector<double> Differences, Ratios;
  for (unsigned Sample = WarmUpSamples; Sample < Samples; ++Sample) {
    const double Short = MedianOfGroups(2 * Sample),
                 Long = MedianOfGroups(2 * Sample + 1);
    if (Short == 0)
      return createStringError("the clock counter did not advance");
    Differences.push_back((Long - Short) / Copies);
    Ratios.push_back(Long / Short);
  }
  if (const double Ratio = medianOf(Ratios).Median;
      Ratio < LeastRatio || Ratio > MostRatio)
    return createStringError(
        formatv("twice the work took {0:f2} times as long", Ratio));
  const Estimate Clocks = medianOf(Differences);
  if (Clocks.High - Clocks.Low > MaxSpread * Clocks.Median)
    return createStringError(formatv("unsteady, from {0:f1} to {1:f1} clocks",
                                     Clocks.Low, Clocks.High));
  return Clocks;
}

} // namespace coexec::tune
