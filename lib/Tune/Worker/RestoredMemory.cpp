//===- RestoredMemory.cpp - The memory of a recorded launch ---------------===//

#include "coexec/Tune/Worker/RestoredMemory.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/KernelName.h"
#include "coexec/Tune/Input/Workload.h"
#include "coexec/Tune/Recording/Variables.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {

Error RestoredMemory::readLaunch() {
  Expected<RecordingIndex> Index = Source.index();
  if (!Index)
    return Index.takeError();
  for (const RecordedKernel &Kernel : Index->Kernels)
    for (const RecordedLaunch &Kept : Kernel.Launches)
      if (launchId(Kernel, Kept) == Reference.Launch) {
        Symbol = Kernel.Symbol;
        Parameters = Kernel.Parameters;
        Launch = Kept;
        return Source.buffers(Launch.Memory).moveInto(Buffers);
      }
  return createStringError("the recording '" + Reference.Folder +
                           "' no longer has this launch");
}

void RestoredMemory::addPieces(const RecordedBuffer &Buffer,
                               bool IsInCodeObject) {
  for (size_t Index = 0; Index < Buffer.Pieces.size(); ++Index)
    Pieces.push_back({&Buffer, Index, IsInCodeObject});
}

/// The program may have been linked from more sources than the baseline's.
void RestoredMemory::addVariable(const RecordedBuffer &Buffer) {
  for (const std::string &Name :
       {Buffer.Symbol, withoutUnitId(Buffer.Symbol).str()})
    if (Gpu.findVariable(Baseline, Name).bytes() != 0 &&
        findRecordedVariable(Buffers, Symbol, Name) == &Buffer) {
      Variables[&Buffer] = Name;
      return addPieces(Buffer, /*IsInCodeObject=*/true);
    }
}

void RestoredMemory::create() {
  if (Error E = readLaunch())
    return Gpu.fail(JobStatus::NotRun,
                    UnreadableRecording + toString(std::move(E)));
  Space.create(Buffers);
  Gpu.setLaunch(Space.translateArguments(Launch.argumentBytes()), Launch.Items);
  for (const RecordedBuffer &Buffer : Buffers)
    if (Buffer.IsPointedTo)
      addPieces(Buffer, /*IsInCodeObject=*/false);
  for (const Piece &P : Pieces)
    upload(P, locate(P, nullptr));
}

char *RestoredMemory::locate(const Piece &P, hip::Function Kernel) {
  if (!P.IsInCodeObject)
    return pointerTo(Space.translate(P.Buffer->Address) + P.offset());
  const AddressRange Variable =
      Gpu.findVariable(Kernel, Variables.at(P.Buffer));
  if (Variable.bytes() != P.Buffer->Bytes)
    Gpu.fail(JobStatus::NotRun,
             formatv("{0} has {1} bytes, but had {2}; record the program again",
                     describe(*P.Buffer), Variable.bytes(), P.Buffer->Bytes));
  return pointerTo(Variable.Start + P.offset());
}

void RestoredMemory::upload(const Piece &P, char *To) {
  if (!Gpu.isOk())
    return;
  if (Expected<std::string> Bytes = Source.piece(*P.Buffer, P.Index))
    Gpu.upload(To, *Bytes);
  else
    Gpu.fail(JobStatus::NotRun,
             UnreadableRecording + toString(Bytes.takeError()));
  Gpu.reportProgress();
}

void RestoredMemory::reset(hip::Function Kernel) {
  const bool IsFirstLaunch = WithVariablesSet.insert(Kernel).second;
  for (const Piece &P : Pieces) {
    if (P.Saved)
      Gpu.copy(locate(P, Kernel), P.Saved, P.bytes());
    else if (P.IsWritten || (P.IsInCodeObject && IsFirstLaunch))
      upload(P, locate(P, Kernel));
  }
  Gpu.finishCopies();
}

/// Returns the digest of each piece, after a launch on the recorded memory.
std::vector<std::string> RestoredMemory::run(hip::Function Kernel) {
  reset(Kernel);
  Gpu.time(Kernel, 1, /*Cold=*/false);
  checkGuards();
  std::vector<std::string> Digests;
  for (Piece &P : Pieces) {
    Digests.push_back(digestOf(Gpu.download(locate(P, Kernel), P.bytes())));
    Gpu.reportProgress();
    if (P.IsWritten || Digests.back() == P.Buffer->Pieces[P.Index])
      continue;
    P.IsWritten = true;
    P.Saved = Gpu.tryToAllocate(P.bytes());
    if (P.Saved)
      upload(P, P.Saved);
  }
  return Digests;
}

void RestoredMemory::checkGuards() {
  const std::optional<uint64_t> Address = Space.findStrayWrite();
  if (!Address)
    return;
  const auto Distance = [&](const RecordedBuffer &B) {
    if (!B.IsPointedTo)
      return UINT64_MAX;
    return *Address < B.Address ? B.Address - *Address
                                : *Address - (B.Address + B.Bytes);
  };
  const RecordedBuffer &Nearest =
      *std::ranges::min_element(Buffers, {}, Distance);
  Gpu.fail(JobStatus::GuardZone,
           formatv("it wrote byte {0} of {1}, which has {2}",
                   static_cast<int64_t>(*Address - Nearest.Address),
                   describe(Nearest), Nearest.Bytes));
}

void RestoredMemory::record(hip::Function Kernel) {
  Baseline = Kernel;
  for (const RecordedBuffer &Buffer : Buffers)
    if (Buffer.Kind == MemoryKind::Variable)
      addVariable(Buffer);
  for (auto &&[P, Digest] : zip_equal(Pieces, run(Kernel)))
    P.Expected = Digest;
}

void RestoredMemory::repeat(hip::Function Kernel) {
  for (const auto &[P, Digest] : zip_equal(Pieces, run(Kernel)))
    if (Digest != P.Expected)
      Varying.insert(P.Buffer);
}

void RestoredMemory::verify(hip::Function Kernel) {
  constexpr unsigned MostRepeats = 8;
  unsigned Repeats = 0;
  for (const auto &[P, Digest] : zip_equal(Pieces, run(Kernel))) {
    if (Digest == P.Expected)
      continue;
    for (; !Varying.contains(P.Buffer) && Repeats < MostRepeats; ++Repeats)
      repeat(Baseline);
    if (!Varying.contains(P.Buffer))
      return Gpu.fail(JobStatus::WrongOutput,
                      formatv("{0} within bytes {1} to {2} of {3}",
                              P.Expected == P.Buffer->Pieces[P.Index]
                                  ? "it changed what stock leaves alone,"
                                  : "its results differ from stock's",
                              P.offset(), P.offset() + P.bytes() - 1,
                              describe(*P.Buffer)));
  }
}

std::optional<std::string> RestoredMemory::uncompared() const {
  if (none_of(Pieces, std::mem_fn(&Piece::IsWritten)))
    return "stock changes no memory, so a missing store would go unseen";
  if (Varying.empty())
    return std::nullopt;
  const size_t Others = Varying.size() - 1;
  return "not compared, since stock's own results vary: " +
         describe(**Varying.begin()) +
         (Others == 0 ? "" : " and " + utostr(Others) + " more");
}

std::string RestoredMemory::describe(const RecordedBuffer &Buffer) const {
  if (Buffer.Kind == MemoryKind::Variable)
    return "the variable '" + demangle(withoutUnitId(Buffer.Symbol)) + "'";
  const std::string Arguments = Launch.argumentBytes();
  for (const auto &[Index, Parameter] : enumerate(Parameters)) {
    StringRef Rest =
        StringRef(Arguments).substr(Parameter.Offset, Parameter.Bytes);
    for (; Rest.size() >= sizeof(uint64_t); Rest = Rest.drop_front())
      if (support::endian::read64le(Rest.data()) - Buffer.Address <
          Buffer.Bytes)
        return "the buffer of argument " + utostr(Index + 1);
  }
  return "a buffer that it reaches through a pointer in memory";
}

} // namespace coexec::tune
