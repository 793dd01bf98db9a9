//===- ReachedMemory.cpp - Stores what a launch can reach -----------------===//

#include "ReachedMemory.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using support::endian::read64le;

namespace coexec::tune {
namespace {

constexpr size_t WordBytes = 8;

Error programHasGone() {
  return createStringError("the program ended while its memory was being read");
}

class Tracer {
public:
  Tracer(record::Connection &Program, const record::SharedMemory &Shared,
         HeldData &Into, RecordedLaunch &Launch)
      : Program(Program), Shared(Shared), Into(Into), Launch(Launch) {}

  void addMemory(const record::MemoryMap &Map, const ProgramCode &Code) {
    for (const record::Allocation &A : Map.Allocations)
      Known.push_back({{static_cast<MemoryKind>(A.Kind),
                        A.Address,
                        A.Bytes,
                        "",
                        /*IsPointedTo=*/false,
                        /*HoldsPointers=*/false,
                        {}}});
    ArrayRef<record::Span> Places = Map.Variables;
    std::vector<std::string> Missing;
    for (const ProgramCode::Variable &V : Code.Variables) {
      const record::Span Place = V.IsVisible && !Places.empty()
                                     ? Places.consume_front()
                                     : record::Span();
      if (Place.Bytes != 0)
        Known.push_back({{MemoryKind::Variable,
                          Place.Address,
                          Place.Bytes,
                          V.Symbol,
                          /*IsPointedTo=*/false,
                          /*HoldsPointers=*/false,
                          {}}});
      else if (V.IsWritable)
        Missing.push_back(V.Symbol);
    }
    if (!Missing.empty())
      Launch.Caveats.push_back(
          "the host cannot read the variable '" + demangle(Missing.front()) +
          "'" +
          (Missing.size() > 1
               ? formatv(", or {0} more", Missing.size() - 1).str()
               : ""));
    sort(Known, [](const Candidate &A, const Candidate &B) {
      return A.Buffer.Address < B.Buffer.Address;
    });
    // Two symbols may name one variable.
    Known.erase(unique(Known,
                       [](const Candidate &A, const Candidate &B) {
                         return B.Buffer.Address < A.end();
                       }),
                Known.end());
    if (!Known.empty())
      Extent = {Known.front().Buffer.Address,
                Known.back().end() - Known.front().Buffer.Address + 1};
  }

  void addRoots(ArrayRef<RecordedParameter> Parameters) {
    const std::string Arguments = Launch.argumentBytes();
    for (const auto [Index, P] : enumerate(Parameters)) {
      // A packed structure may have a pointer at any offset.
      for (size_t At = P.Offset; At + WordBytes <= P.Offset + P.Bytes; ++At) {
        const uint64_t Word = read64le(&Arguments[At]);
        if (Candidate *Target = find(Word)) {
          Target->Buffer.IsPointedTo = true;
          reach(*Target);
        } else if (P.IsPointer && Word != 0) {
          Launch.Caveats.push_back(
              formatv("argument {0} points outside the memory that the program "
                      "has from HIP",
                      Index + 1));
        }
      }
    }
    for (Candidate &C : Known)
      if (C.Buffer.Kind == MemoryKind::Variable)
        reach(C);
  }

  Error storeAll(uint64_t MaxBytes) {
    if (Launch.MemoryBytes > MaxBytes)
      return createStringError("its arguments reach " +
                               describeBytes(Launch.MemoryBytes) +
                               ", which is more than --limit");
    Room = MaxBytes;
    // NOLINTNEXTLINE(modernize-loop-convert): it grows as pointers are found.
    for (size_t Next = 0; Next < Reached.size(); ++Next)
      if (Error E = store(Reached[Next]->Buffer))
        return E;
    if (IsCutShort)
      Launch.Caveats.emplace_back(
          "its memory points to more, which was left out for --limit");
    std::vector<RecordedBuffer> All;
    for (Candidate &C : Known)
      if (C.IsReached)
        All.push_back(std::move(C.Buffer));
    return Into.add(toJsonText(All)).moveInto(Launch.Memory);
  }

private:
  struct Candidate {
    uint64_t end() const { return Buffer.Address + Buffer.Bytes; }

    RecordedBuffer Buffer;
    bool IsReached = false;
  };

  /// A pointer may be one past the end.
  Candidate *find(uint64_t Address) {
    if (!Extent.holds(Address))
      return nullptr;
    Candidate &Last =
        *std::prev(partition_point(Known, [&](const Candidate &C) {
          return C.Buffer.Address <= Address;
        }));
    return Address <= Last.end() ? &Last : nullptr;
  }

  /// A stale pointer may lead to something vast. The launch is then still worth
  /// having without that.
  void reach(Candidate &C) {
    if (C.IsReached)
      return;
    if (C.Buffer.Bytes > Room - Launch.MemoryBytes) {
      IsCutShort = true;
      return;
    }
    C.IsReached = true;
    Launch.MemoryBytes += C.Buffer.Bytes;
    Reached.push_back(&C);
  }

  void followPointers(StringRef Words, RecordedBuffer &Holder) {
    const record::Span Plausible = Extent;
    for (size_t At = 0; At + WordBytes <= Words.size(); At += WordBytes)
      if (const uint64_t Word = read64le(Words.data() + At);
          Plausible.holds(Word))
        if (Candidate *Target = find(Word)) {
          Holder.HoldsPointers = Target->Buffer.IsPointedTo = true;
          reach(*Target);
        }
  }

  Error store(RecordedBuffer &B) {
    const size_t BeforeWords = -B.Address % WordBytes;
    std::string Tail; // The start of a word that ends in the next piece.
    for (uint64_t Offset = 0; Offset < B.Bytes; Offset += PieceBytes) {
      const record::Span Wanted = {B.Address + Offset,
                                   std::min(PieceBytes, B.Bytes - Offset)};
      std::string Failure;
      if (!Program.send(Wanted) || !Program.receive(Failure))
        return programHasGone();
      if (!Failure.empty())
        return createStringError(Failure);
      const StringRef Piece(static_cast<char *>(Shared.Start), Wanted.Bytes);
      if (Error E = Into.add(Piece).moveInto(B.Pieces.emplace_back()))
        return E;
      const StringRef Words = Piece.substr(BeforeWords);
      followPointers(Tail + Piece.take_front(BeforeWords).str(), B);
      followPointers(Words, B);
      Tail = Words.take_back(Words.size() % WordBytes);
    }
    return Error::success();
  }

  record::Connection &Program;
  const record::SharedMemory &Shared;
  HeldData &Into;
  RecordedLaunch &Launch;
  std::vector<Candidate> Known; ///< In the order of their addresses.
  record::Span Extent;          ///< Of them all.
  std::vector<Candidate *> Reached;
  uint64_t Room = UINT64_MAX;
  bool IsCutShort = false;
};

} // namespace

void HeldData::release() {
  for (const std::string &Digest : std::exchange(Digests, {}))
    Writer.release(Digest);
}

Expected<std::string> HeldData::add(StringRef Bytes) {
  Expected<std::string> Digest = Writer.add(Bytes);
  if (Digest)
    Digests.push_back(*Digest);
  return Digest;
}

Error storeReachedMemory(record::Connection &Program, const ProgramCode &Code,
                         ArrayRef<RecordedParameter> Parameters,
                         uint64_t MaxBytes, HeldData &Into,
                         RecordedLaunch &Launch) {
  // A socket would wake each side twenty times for a piece.
  const record::SharedMemory Shared(PieceBytes);
  if (!Shared) {
    Program.hangUp();
    return createStringError("the recorder has no room for a copy");
  }
  record::MemoryMap Map;
  if (!Shared.sendTo(Program) || !Program.receive(Map))
    return programHasGone();
  Tracer Trace(Program, Shared, Into, Launch);
  Trace.addMemory(Map, Code);
  Trace.addRoots(Parameters);
  Error Failure = Trace.storeAll(MaxBytes);
  Program.send(record::Span());
  return Failure;
}

std::string describeBytes(uint64_t Bytes) {
  if (Bytes < 1 << 20)
    return formatv("{0} KiB", divideCeil(Bytes, 1 << 10));
  const bool IsLarge = Bytes >= 1 << 30;
  return formatv("{0:f1} {1}",
                 static_cast<double>(Bytes) / (IsLarge ? 1 << 30 : 1 << 20),
                 IsLarge ? "GiB" : "MiB");
}

} // namespace coexec::tune
