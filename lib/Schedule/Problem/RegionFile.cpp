//===- RegionFile.cpp - Saves and loads regions ---------------------------===//
//
// A file holds opcode names rather than timing, so that an old file replays
// under today's model.
//
//===----------------------------------------------------------------------===//

#include "coexec/Schedule/Problem/RegionFile.h"
#include "coexec/Model/Classifier.h"
#include "coexec/Support/JsonFile.h"
#include "coexec/Support/System/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr int FormatVersion = 1;
constexpr StringRef FormatName = "coexec-region";
constexpr StringRef RegisterFileNames[] = {"vgpr", "agpr", "vector", "sgpr",
                                           "special"};
constexpr StringRef RoleNames[] = {"read", "accumulate", "write"};
constexpr StringRef CounterNames[] = {
    "load",    "store",          "lds",           "scalar", "async", "tensor",
    "address", "vector_results", "vector_sources"};

// Limits on what a file may ask for. They bound the tables that are indexed by
// register, and keep budgets within Pressure's 16 bits. AMDGPU's widest tuple
// has 32 registers.
constexpr int64_t MaxRegisterNumber = 1 << 22;
constexpr int64_t MaxTuple = 32;
constexpr int64_t MaxRegisters = 4096;

json::Array toJson(const RegisterRange &Range) {
  return json::Array{RegisterFileNames[static_cast<size_t>(Range.File)],
                     Range.First, Range.Count};
}

json::Array toJson(const Edge &E) { return json::Array{E.From, E.To}; }

template <typename T> json::Array toJson(const std::vector<T> &Items) {
  json::Array List;
  for (const T &Item : Items)
    List.push_back(toJson(Item));
  return List;
}

json::Object toJson(StringRef Opcode, const Operation &Op) {
  json::Object Fields{{"opcode", Opcode}};
  if (Op.has(InAssembly))
    Fields["assembly"] = true;
  if (Op.Is == Kind::Free)
    Fields["free"] = true;
  if (Op.Is == Kind::Nop || Op.Is == Kind::Priority)
    Fields["immediate"] = Op.Is == Kind::Nop ? Op.Hold - 1 : Op.Detail;
  if (Op.has(Scratch))
    Fields["scratch"] = true;
  if (Op.Is == Kind::Wait) {
    json::Object Waits;
    for (const auto [C, Name] : enumerate(CounterNames))
      if (Op.Waits.waitsOn(static_cast<Counter>(C)))
        Waits[Name] = Op.Waits.allowed(static_cast<Counter>(C));
    Fields["waits"] = std::move(Waits);
  }
  return Fields;
}

json::Object toJson(const Instruction &I) {
  json::Object Fields = toJson(I.Opcode.name(), I.Op);
  json::Array Operands;
  for (const Operand &O : I.Operands) {
    json::Array Entry = toJson(O.Registers);
    Entry.push_back(RoleNames[static_cast<size_t>(O.Use)]);
    Operands.push_back(std::move(Entry));
  }
  Fields["operands"] = std::move(Operands);
  json::Array Parts;
  for (const Part &P : I.Parts)
    Parts.push_back(toJson(P.Opcode.name(), P.Op));
  if (!Parts.empty())
    Fields["parts"] = std::move(Parts);
  if (I.Fields.Vgprs != EncodedFields().Vgprs)
    Fields["fields"] = json::Array(I.Fields.Vgprs);
  if (I.Fields.HasLiteral)
    Fields["literal"] = true;
  return Fields;
}

/// A value in the document, with its path. A read that fails records an error
/// and returns a harmless default, so callers check once, at the end.
///
/// json::ObjectMapper does not do here: its errors must be string literals, and
/// ours give ranges that depend on the file, as in
/// "region.constraints[0][1] must be a whole number from 4 to 8".
class JsonCursor {
public:
  JsonCursor(const json::Value *Node, std::string Path, std::string &FirstError)
      : Node(Node), Path(std::move(Path)), FirstError(FirstError) {}

  bool present() const { return Node != nullptr; }

  void reject(const Twine &Wanted) const {
    if (FirstError.empty())
      FirstError = (Path + " must be " + Wanted).str();
  }

  JsonCursor operator[](StringRef Key) const {
    const json::Object *Fields = Node ? Node->getAsObject() : nullptr;
    if (!Fields)
      reject("an object");
    return {Fields ? Fields->get(Key) : nullptr, (Path + "." + Key).str(),
            FirstError};
  }

  JsonCursor at(size_t Index) const {
    const json::Array *List = Node ? Node->getAsArray() : nullptr;
    return {List && Index < List->size() ? &(*List)[Index] : nullptr,
            formatv("{0}[{1}]", Path, Index), FirstError};
  }

  template <typename Visitor> void forEach(Visitor Visit) const {
    const json::Array *List = Node ? Node->getAsArray() : nullptr;
    if (!List)
      reject("a list");
    for (size_t I = 0; List && I < List->size() && FirstError.empty(); ++I)
      Visit(at(I));
  }

  template <typename T = unsigned> T number(int64_t Least, int64_t Most) const {
    const std::optional<int64_t> N = Node ? Node->getAsInteger() : std::nullopt;
    if (N && *N >= Least && *N <= Most)
      return static_cast<T>(*N);
    reject(formatv("a whole number from {0} to {1}", Least, Most));
    return static_cast<T>(Least);
  }

  bool flag() const {
    const std::optional<bool> Set = Node ? Node->getAsBoolean() : false;
    if (!Set)
      reject("true or false");
    return Set.value_or(false);
  }

  StringRef text() const {
    const std::optional<StringRef> S =
        Node ? Node->getAsString() : std::nullopt;
    if (!S)
      reject("a string");
    return S.value_or("");
  }

  template <typename Enum> Enum choice(ArrayRef<StringRef> Names) const {
    const auto *Found = find(Names, text());
    if (Found == Names.end())
      reject(formatv("one of {0}", make_range(Names.begin(), Names.end())));
    return static_cast<Enum>(Found == Names.end() ? 0 : Found - Names.begin());
  }

private:
  const json::Value *Node;
  std::string Path;
  std::string &FirstError;
};

RegisterRange readRange(const JsonCursor &C) {
  const auto File = C.at(0).choice<RegisterFile>(RegisterFileNames);
  return {C.at(1).number(0, MaxRegisterNumber),
          C.at(2).number<uint16_t>(1, MaxTuple), File};
}

/// Fills in the opcode and the timing of \p I, which must have its operands.
void readOperation(const JsonCursor &C, const Gpu &G, Instruction &I) {
  I.Opcode = OpcodeRef(C["opcode"].text());
  if (const std::optional<Operation> Op = classify(G, I.Opcode))
    I.Op = I.Opcode.name() == "COPY" ? copyOperation(I) : *Op;
  else
    C["opcode"].reject("an instruction of " + G.Name);
  if (C["free"].flag())
    I.Op = {};
  if (const JsonCursor Immediate = C["immediate"]; Immediate.present())
    applyImmediate(G, I.Opcode, Immediate.number(0, UINT16_MAX), I.Op);
  if (C["scratch"].flag())
    I.Op.Traits |= Scratch;
  if (const JsonCursor Waits = C["waits"]; Waits.present()) {
    if (I.Op.Is != Kind::Wait)
      I.Op = simpleOperation(Kind::Wait, 1, Soft);
    for (const auto [Index, Name] : enumerate(CounterNames))
      if (const JsonCursor Count = Waits[Name]; Count.present())
        I.Op.Waits.require(static_cast<Counter>(Index),
                           Count.number(0, WaitCounts::MaxCount));
  }
  if (C["assembly"].flag())
    I.Op.markAsAssembly();
}

Instruction readInstruction(const JsonCursor &C, const Gpu &G) {
  Instruction I;
  C["operands"].forEach([&](const JsonCursor &O) {
    I.Operands.push_back({readRange(O), O.at(3).choice<Role>(RoleNames)});
  });
  readOperation(C, G, I);
  if (const JsonCursor Parts = C["parts"]; Parts.present())
    Parts.forEach([&](const JsonCursor &P) {
      Instruction One;
      readOperation(P, G, One);
      I.Parts.push_back({One.Opcode, One.Op});
    });
  if (const JsonCursor Fields = C["fields"]; Fields.present())
    for (const auto &[Index, Vgpr] : enumerate(I.Fields.Vgprs))
      Vgpr = Fields.at(Index).number<int16_t>(-1, RegisterRange::FirstAgpr - 1);
  I.Fields.HasLiteral = C["literal"].flag();
  return I;
}

/// Reads the fields that refer to nodes, once the size of the code is known.
void readStructure(const JsonCursor &Root, Region &R) {
  const auto Size = static_cast<int64_t>(R.Code.size());
  Root["blocks"].forEach([&](const JsonCursor &C) {
    Block B;
    B.End =
        C["end"].number(R.Blocks.empty() ? 1 : R.Blocks.back().End + 1, Size);
    C["live_in"].forEach(
        [&](const JsonCursor &L) { B.LiveIn.push_back(readRange(L)); });
    C["live_out"].forEach(
        [&](const JsonCursor &L) { B.LiveOut.push_back(readRange(L)); });
    B.IsRare = C["rare"].flag();
    R.Blocks.push_back(std::move(B));
  });
  if (R.Blocks.empty() || R.Blocks.back().End != Size)
    Root["blocks"].reject("a list that ends where the code does");
  Root["constraints"].forEach([&](const JsonCursor &C) {
    const NodeId From = C.at(0).number(0, Size - 2);
    R.Constraints.push_back({From, C.at(1).number(From + 1, Size - 1)});
  });
  Root["lds_waits"].forEach([&](const JsonCursor &C) {
    R.LdsWaits.push_back(
        {C.at(0).number(0, Size - 1), C.at(1).number(0, Size - 1)});
  });
}

} // namespace

void writeRegion(const Region &R, raw_ostream &OS) {
  json::Array Blocks;
  for (const Block &B : R.Blocks)
    Blocks.push_back(json::Object{{"end", B.End},
                                  {"rare", B.IsRare},
                                  {"live_in", toJson(B.LiveIn)},
                                  {"live_out", toJson(B.LiveOut)}});
  json::Array Code;
  for (const Instruction &I : R.Code)
    Code.push_back(toJson(I));
  const Pressure &Budget = R.Budget;
  OS << json::Object{{"format", FormatName},
                     {"version", FormatVersion},
                     {"gpu", R.Target->Name},
                     {"loop", R.IsLoop},
                     {"allocated", R.Allocated},
                     {"expert_mode", R.ExpertMode},
                     {"groups", R.Waves.Groups},
                     {"waves_per_group", R.Waves.WavesPerGroup},
                     {"staggered", R.Waves.Staggered},
                     {"budget", json::Object{{"vgprs", Budget.Vgprs},
                                             {"agprs", Budget.Agprs},
                                             {"vector", Budget.Vector},
                                             {"sgprs", Budget.Sgprs}}},
                     {"code", std::move(Code)},
                     {"blocks", std::move(Blocks)},
                     {"constraints", toJson(R.Constraints)},
                     {"lds_waits", toJson(R.LdsWaits)}}
     << '\n';
}

Error saveRegion(const Region &R, StringRef Path) {
  const StringRef Directory = sys::path::parent_path(Path);
  if (const std::error_code Failure = sys::fs::create_directories(Directory))
    return createFileError(Directory, Failure);
  return writeFileWith(Path, [&](raw_ostream &OS) { writeRegion(R, OS); });
}

Expected<Region> readRegion(StringRef Text) {
  Expected<json::Value> Document = parseJson(Text);
  if (!Document)
    return Document.takeError();
  std::string FirstError;
  const JsonCursor Root(&*Document, "region", FirstError);
  if (Root["format"].text() != FormatName)
    Root["format"].reject("\"" + FormatName + "\"");
  if (Root["version"].number(1, INT32_MAX) > FormatVersion)
    Root["version"].reject("at most " + Twine(FormatVersion) +
                           "; a newer CoExec wrote this file");
  Region R;
  R.Target = findGpu(Root["gpu"].text());
  if (!R.Target)
    Root["gpu"].reject("a GPU that has a model");
  if (!FirstError.empty())
    return createStringError(FirstError);

  R.IsLoop = Root["loop"].flag();
  R.Allocated = Root["allocated"].flag();
  R.ExpertMode = Root["expert_mode"].flag();
  R.Waves = {Root["groups"].number(1, R.Target->MaxWaves),
             Root["waves_per_group"].number(1, R.Target->MaxWaves),
             Root["staggered"].flag()};
  const auto Limit = [&](StringRef Name) {
    return Root["budget"][Name].number<int16_t>(-MaxRegisters, MaxRegisters);
  };
  R.Budget = {Limit("vgprs"), Limit("agprs"), Limit("vector"), Limit("sgprs")};
  Root["code"].forEach([&](const JsonCursor &C) {
    R.Code.push_back(readInstruction(C, *R.Target));
  });
  readStructure(Root, R);
  if (!FirstError.empty())
    return createStringError(FirstError);
  return R;
}

} // namespace coexec
