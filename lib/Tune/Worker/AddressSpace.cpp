//===- AddressSpace.cpp - Places recorded buffers on a GPU ----------------===//

#include "coexec/Tune/Worker/AddressSpace.h"
#include "coexec/Tune/Worker/LaunchMemory.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace coexec::tune {
namespace {

/// A multiple of HIP's granularity. It is also the size of a GPU's large pages,
/// which memory from hipMalloc gets.
constexpr uint64_t SpanAlignment = uint64_t{2} << 20;

} // namespace

void AddressSpace::create(ArrayRef<RecordedBuffer> Buffers) {
  std::vector<AddressRange> Ranges;
  for (const RecordedBuffer &B : Buffers) {
    if (!B.IsPointedTo)
      continue;
    const uint64_t End = B.Address + B.Bytes;
    const AddressRange Own{
        alignDown(B.Address - std::min(B.Address, GuardBytes), SpanAlignment),
        alignTo(End + GuardBytes, SpanAlignment)};
    if (Ranges.empty() || Own.Start > Ranges.back().End) {
      Ranges.push_back(Own);
      GuardZones.push_back({Own.Start, B.Address});
    } else {
      Ranges.back().End = Own.End;
      GuardZones.back().End = B.Address;
    }
    GuardZones.push_back({End, Own.End});
  }
  erase_if(GuardZones, [](const AddressRange &R) { return R.bytes() == 0; });

  const std::string Obstacle = toString(Gpu.allocateAt(Ranges));
  if (!Obstacle.empty() &&
      any_of(Buffers, std::mem_fn(&RecordedBuffer::HoldsPointers)))
    Gpu.fail(JobStatus::NotRun, AddressesTaken + Obstacle);
  for (const AddressRange &Range : Ranges)
    Spans.push_back({Range, Obstacle.empty()
                                ? Range.Start
                                : reinterpret_cast<uintptr_t>(
                                      Gpu.allocate(Range.bytes()))});
  for (const AddressRange &Zone : GuardZones)
    Gpu.upload(pointerTo(translate(Zone.Start)),
               std::string(Zone.bytes(), GuardPattern));
}

uint64_t AddressSpace::translate(uint64_t Recorded) const {
  const auto Found = partition_point(
      Spans, [&](const Span &S) { return S.Recorded.End <= Recorded; });
  if (Found == Spans.end() || Recorded < Found->Recorded.Start)
    return Recorded;
  return Found->Start + (Recorded - Found->Recorded.Start);
}

std::string AddressSpace::translateArguments(std::string Arguments) const {
  // A packed structure can have a pointer at any offset.
  for (size_t At = 0; At + sizeof(uint64_t) <= Arguments.size();) {
    const uint64_t Word = support::endian::read64le(&Arguments[At]);
    const uint64_t Moved = translate(Word);
    support::endian::write64le(&Arguments[At], Moved);
    At += Moved == Word ? 1 : sizeof(uint64_t);
  }
  return Arguments;
}

std::optional<uint64_t> AddressSpace::findStrayWrite() {
  for (const AddressRange &Zone : GuardZones)
    if (const size_t At =
            Gpu.download(pointerTo(translate(Zone.Start)), Zone.bytes())
                .find_first_not_of(GuardPattern);
        At != std::string::npos)
      return Zone.Start + At;
  return std::nullopt;
}

} // namespace coexec::tune
