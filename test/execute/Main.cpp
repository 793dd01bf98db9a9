//===- Main.cpp - Runs one workgroup of a kernel, for the tests -----------===//
//
//   coexec-execute OBJECT [KERNEL] < LAUNCHES
//
// Reads a JSON list of launches, and prints a JSON list of what each did.
// execution.py describes both.
//
//===----------------------------------------------------------------------===//

#include "Dispatch.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace coexec::execute;

namespace {

struct Launch {
  std::vector<int64_t> Values, Group, Indices, Tables, Undefined;
  int64_t Threads = 0, Lds = 0, BufferBytes = 0, Seed = 0, Limit = 0, Shown = 0;
  bool ListsAccesses = false;
};

bool fromJSON(const json::Value &Value, Launch &L, json::Path Path) {
  json::ObjectMapper M(Value, Path);
  return M && M.map("values", L.Values) && M.map("group", L.Group) &&
         M.map("indices", L.Indices) && M.map("tables", L.Tables) &&
         M.map("undefined", L.Undefined) && M.map("threads", L.Threads) &&
         M.map("lds", L.Lds) && M.map("buffer_bytes", L.BufferBytes) &&
         M.map("seed", L.Seed) && M.map("limit", L.Limit) &&
         M.map("shown", L.Shown) && M.map("list_accesses", L.ListsAccesses) &&
         L.Group.size() == 2;
}

/// Each starts just under a multiple of 4 GiB, so that a lost carry shows.
uint64_t bufferBase(uint64_t Parameter) {
  return ((Parameter + 1) << 36) - 2048;
}

Region makeBuffer(const Launch &L, int64_t Parameter) {
  constexpr unsigned LargestIndex = 15;
  Region R(bufferBase(Parameter), L.BufferBytes,
           is_contained(L.Indices, Parameter) ? LargestIndex : FiniteBits);
  R.IsCompared = !is_contained(L.Undefined, Parameter);
  if (is_contained(L.Tables, Parameter)) {
    for (uint64_t Entry = 0; Entry <= LargestIndex; ++Entry) {
      const uint64_t Pointer = R.Base + 4096 * (Entry + 1);
      std::memcpy(R.at(R.Base + 8 * Entry, 8), &Pointer, 8);
    }
  }
  return R;
}

/// Gives each pointer a buffer, and each other parameter the next value.
std::vector<uint8_t> makeArguments(const Program &P, const Launch &L,
                                   std::vector<Region> &Buffers) {
  std::vector<uint8_t> Bytes;
  ArrayRef<int64_t> Values = L.Values;
  for (const auto [Index, Parameter] : enumerate(P.Metadata.Parameters)) {
    if (!Parameter.IsPointer && Values.empty())
      fail("the launch has too few values");
    const uint64_t Value = Parameter.IsPointer
                               ? Buffers.emplace_back(makeBuffer(L, Index)).Base
                               : Values.consume_front();
    Bytes.resize(Parameter.Offset);
    // A structure repeats the value in each of its words.
    for (uint64_t Byte = 0; Byte < Parameter.Bytes; ++Byte)
      Bytes.push_back(Value >> 8 * (Byte % (Parameter.Bytes > 8 ? 4 : 8)));
  }
  if (!Values.empty())
    fail("the launch has too many values");
  return Bytes;
}

json::Object run(Program &P, const Launch &L) {
  std::vector<Region> Buffers;
  Dispatch D;
  D.Arguments = makeArguments(P, L, Buffers);
  D.Buffers = Buffers;
  D.Groups = {4, 4, 1};
  D.Block[0] = L.Threads ? L.Threads : P.Metadata.MaxWorkgroupSize;
  D.DynamicLds = L.Lds;
  D.Seed = L.Seed;
  D.Limit = L.Limit;
  D.ListsAccesses = L.ListsAccesses;
  const Outcome Result = runWorkgroup(P, D,
                                      {static_cast<unsigned>(L.Group[0]),
                                       static_cast<unsigned>(L.Group[1]), 0});

  json::Array Words;
  if (!Buffers.empty() && Buffers[0].holds(Buffers[0].Base, 4 * L.Shown))
    for (int64_t Word = 0; Word < L.Shown; ++Word)
      Words.push_back(Buffers[0].load(Buffers[0].Base + 4 * Word, 4));
  return json::Object{{"trap", Result.Trap},
                      {"unlanded", Result.Unlanded},
                      {"races", json::Array(Result.Races)},
                      {"read_addresses", Result.ReadAddresses},
                      {"stored_addresses", Result.StoredAddresses},
                      {"stored_values", Result.StoredValues},
                      {"contents", Result.Contents},
                      {"instructions", Result.Instructions},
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
