//===- Buffers.cpp - The buffers of a launch file -------------------------===//

#include "coexec/Tune/Worker/Buffers.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/System/Files.h"
#include <cmath>
#include <cstring>
#include <random>

using namespace llvm;

namespace coexec::tune {
namespace {

Expected<std::string> readContents(const Argument &A) {
  Expected<std::string> Bytes = readFile(A.File, MaxBufferBytes >> 20);
  if (Bytes &&
      (Bytes->size() != A.bufferBytes() || digestOf(*Bytes) != A.FileDigest))
    return createStringError("'" + A.File + "' has changed");
  return Bytes;
}

/// Integers include both ends of the range.
uint64_t drawElement(const Argument &A, std::mt19937_64 &Random) {
  // The standard's distributions differ between libraries, so use 53 raw bits.
  const double Fraction = std::ldexp(Random() >> 11, -53);
  return encode(A.Type,
                isInteger(A.Type)
                    ? A.Low + std::floor(Fraction * (A.High - A.Low + 1))
                    : std::lerp(A.Low, A.High, Fraction));
}

} // namespace

Expected<std::string> initialContents(const Argument &A, uint64_t Seed) {
  if (A.Contents == Fill::File)
    return readContents(A);
  std::mt19937_64 Random(Seed);
  // Rounding is slow, so random floats come from a pool of rounded ones.
  constexpr uint64_t PoolSize = 1 << 16;
  std::vector<uint64_t> Pool;
  if (A.Contents == Fill::Random && !isInteger(A.Type) && A.Count > PoolSize)
    for (uint64_t I = 0; I < PoolSize; ++I)
      Pool.push_back(drawElement(A, Random));

  const unsigned Size = sizeOf(A.Type);
  std::string Bytes(A.bufferBytes(), '\0');
  uint64_t Bits = encode(A.Type, A.Low);
  for (uint64_t I = 0; I < A.Count; ++I) {
    if (A.Contents == Fill::Index)
      Bits = encode(A.Type, I);
    else if (A.Contents == Fill::Random)
      Bits = Pool.empty() ? drawElement(A, Random) : Pool[Random() % PoolSize];
    std::memcpy(&Bytes[I * Size], &Bits, Size);
  }
  return Bytes;
}

void Buffers::create() {
  const std::string Guard(GuardBytes, GuardPattern);
  for (const Argument &A : Launch.Arguments) {
    if (A.Kind == ArgumentKind::Value)
      Gpu.setArgument(A, encode(A.Type, A.Low));
    if (A.Kind == ArgumentKind::Value || A.Count == 0)
      continue;
    char *const Start = Gpu.allocate(A.bufferBytes() + 2 * GuardBytes);
    if (!Gpu.isOk())
      return;
    Buffer &B = All.emplace_back(Buffer{&A, Start + GuardBytes});
    Gpu.setArgument(A, reinterpret_cast<uintptr_t>(B.Data));
    Gpu.upload(Start, Guard);
    Gpu.upload(B.Data + A.bufferBytes(), Guard);
    if (Error E = initialContents(A, All.size()).moveInto(B.Initial))
      Gpu.fail(JobStatus::NotRun, toString(std::move(E)));
  }
}

void Buffers::checkGuards(const Buffer &B) {
  const int64_t Size = B.Initial.size();
  for (const int64_t Start : {-static_cast<int64_t>(GuardBytes), Size}) {
    const std::string Zone = Gpu.download(B.Data + Start, GuardBytes);
    if (const size_t At = Zone.find_first_not_of(GuardPattern);
        At != std::string::npos)
      Gpu.fail(JobStatus::GuardZone,
               "it wrote byte " + Twine(Start + static_cast<int64_t>(At)) +
                   " of '" + B.Arg->Name + "', which has " + Twine(Size));
  }
}

void Buffers::runOnFreshInputs(hip::Function Kernel) {
  for (const Buffer &B : All)
    Gpu.upload(B.Data, B.Initial);
  Gpu.time(Kernel, 1, /*Cold=*/false);
  for (const Buffer &B : All) {
    checkGuards(B);
    if (B.Arg->Kind != ArgumentKind::Output &&
        Gpu.download(B.Data, B.Initial.size()) != B.Initial)
      Gpu.fail(JobStatus::WrongOutput,
               "it changed '" + B.Arg->Name +
                   "', which is not marked as an output");
  }
}

void Buffers::record(hip::Function Kernel) {
  runOnFreshInputs(Kernel);
  bool Computed = false;
  for (Buffer &B : All) {
    if (B.Arg->Kind != ArgumentKind::Output)
      continue;
    B.Reference = Gpu.download(B.Data, B.Initial.size());
    Computed |= wroteFiniteValue(B.Arg->Type, B.Initial, B.Reference);
  }
  if (!Computed)
    Gpu.fail(JobStatus::NotRun, "it wrote no finite value to any output, so a "
                                "wrong candidate could not be told apart");
}

void Buffers::verify(hip::Function Kernel) {
  runOnFreshInputs(Kernel);
  for (const Buffer &B : All) {
    if (B.Arg->Kind != ArgumentKind::Output)
      continue;
    const std::string Now = Gpu.download(B.Data, B.Reference.size());
    if (!Gpu.isOk())
      return;
    if (const std::string Mismatch =
            findMismatch(B.Arg->Type, Now, B.Reference, Launch.MaxError);
        !Mismatch.empty())
      Gpu.fail(JobStatus::WrongOutput, "in '" + B.Arg->Name + "', " + Mismatch);
  }
}

} // namespace coexec::tune
