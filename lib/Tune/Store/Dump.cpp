//===- Dump.cpp - A store's records as one file ---------------------------===//

#include "coexec/Tune/Store/Dump.h"
#include "coexec/Support/JsonFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/BinaryFormat/MsgPack.h"
#include "llvm/BinaryFormat/MsgPackReader.h"
#include "llvm/BinaryFormat/MsgPackWriter.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr FileFormat DumpFormat = {"coexec-results", 1};

void pack(const json::Value &Value, raw_ostream &OS) {
  msgpack::Writer Out(OS);
  if (const json::Object *Map = Value.getAsObject()) {
    Out.writeMapSize(Map->size());
    for (const auto *Field : json::sortedElements(*Map)) {
      Out.write(StringRef(Field->first));
      pack(Field->second, OS);
    }
  } else if (const json::Array *List = Value.getAsArray()) {
    Out.writeArraySize(List->size());
    for (const json::Value &Item : *List)
      pack(Item, OS);
  } else if (const auto Text = Value.getAsString()) {
    Out.write(*Text);
  } else if (const auto Truth = Value.getAsBoolean()) {
    Out.write(*Truth);
  } else if (const auto Whole = Value.getAsUINT64()) {
    Out.write(*Whole);
  } else {
    // LLVM's writer would round it to a float.
    OS << static_cast<char>(msgpack::FirstByte::Float64);
    support::endian::write(OS, Value.getAsNumber().value_or(0),
                           msgpack::Endianness);
  }
}

/// A tree of JSON takes many times the memory of its text. So the document is
/// read with a number in place of each record, and the records one at a time.
struct Outline {
  json::Value Document = nullptr;
  std::vector<StringRef> Texts;
  std::vector<std::string> Packed;
};

/// The depth of a record, in a list in the document.
constexpr unsigned RecordDepth = 2;

/// Reads straight into JSON, so that both encodings share one validation.
bool unpack(msgpack::Reader &In, json::Value &To, unsigned Depth,
            Outline *Outlined = nullptr) {
  if (Outlined && Depth == RecordDepth) {
    if (!unpack(In, To, Depth))
      return false;
    raw_string_ostream OS(Outlined->Packed.emplace_back());
    pack(std::exchange(To, Outlined->Packed.size() - 1), OS);
    return true;
  }
  constexpr unsigned MaxDepth = 16; // Twice what a dump needs.
  msgpack::Object Item;
  if (Depth > MaxDepth || !expectedToOptional(In.read(Item)).value_or(false))
    return false;
  switch (Item.Kind) {
  case msgpack::Type::Map:
    To = json::Object();
    for (size_t I = 0; I < Item.Length; ++I) {
      json::Value Key = nullptr;
      if (!unpack(In, Key, Depth + 1) || !Key.getAsString() ||
          !unpack(In, (*To.getAsObject())[Key.getAsString()->str()], Depth + 1,
                  Outlined))
        return false;
    }
    return true;
  case msgpack::Type::Array:
    To = json::Array();
    for (size_t I = 0; I < Item.Length; ++I) {
      To.getAsArray()->push_back(nullptr);
      if (!unpack(In, To.getAsArray()->back(), Depth + 1, Outlined))
        return false;
    }
    return true;
  case msgpack::Type::String:
    if (!json::isUTF8(Item.Raw))
      return false;
    To = Item.Raw;
    return true;
  case msgpack::Type::Boolean:
    To = Item.Bool;
    return true;
  case msgpack::Type::Int:
    To = Item.Int;
    return true;
  case msgpack::Type::UInt:
    To = Item.UInt;
    return true;
  case msgpack::Type::Float:
    To = Item.Float;
    return std::isfinite(Item.Float);
  default:
    return false;
  }
}

Expected<Outline> outlineJson(StringRef Text) {
  Outline Found;
  std::string Skeleton;
  unsigned Depth = 0;
  bool InString = false;
  size_t Start = 0; // Of what has yet to be copied or set aside.
  for (size_t At = 0; At < Text.size(); ++At) {
    const char C = Text[At];
    if (C == '\\') {
      ++At;
    } else if (C == '"' || InString) {
      InString ^= C == '"';
    } else if ((C == '[' || C == '{') && Depth++ == RecordDepth) {
      Skeleton += Text.slice(std::exchange(Start, At), At);
    } else if ((C == ']' || C == '}') && --Depth == RecordDepth) {
      Skeleton += " " + utostr(Found.Texts.size()) + " ";
      Found.Texts.push_back(Text.slice(std::exchange(Start, At + 1), At + 1));
    }
  }
  Skeleton += Text.substr(Start);
  if (Error E = parseJson(Skeleton).moveInto(Found.Document))
    return E;
  return Found;
}

Expected<Outline> outlinePacked(StringRef Bytes) {
  Outline Found;
  msgpack::Reader In(Bytes);
  msgpack::Object Extra;
  if (!unpack(In, Found.Document, 0, &Found) ||
      expectedToOptional(In.read(Extra)) != false)
    return createStringError("it is damaged or cut short");
  return Found;
}

/// The document once its format is gone.
struct RecordNumbers {
  std::vector<uint64_t> Results;
  std::vector<uint64_t> Runs;

  void fields(auto &&Field) {
    Field("results", Results);
    Field("runs", Runs);
  }
};

template <typename T>
Error readList(StringRef Name, ArrayRef<uint64_t> Numbers, const Outline &From,
               std::vector<T> &Into) {
  Into.reserve(Numbers.size());
  for (const uint64_t Number : Numbers) {
    const std::string Place = formatv("dump.{0}[{1}]", Name, Into.size());
    json::Value Record = nullptr;
    if (Number < From.Packed.size()) {
      msgpack::Reader In(From.Packed[Number]);
      unpack(In, Record, RecordDepth);
    } else if (Number < From.Texts.size()) {
      if (Error E = parseJson(From.Texts[Number]).moveInto(Record))
        return createStringError(Place + ": " + toString(std::move(E)));
    }
    if (Error E = decodeJson<T>(Record, Place).moveInto(Into.emplace_back()))
      return E;
  }
  return Error::success();
}

template <typename T>
void printLines(StringRef Name, const std::vector<T> &Items, raw_ostream &OS) {
  OS << ",\n\"" << Name << "\":[";
  ListSeparator Comma(",");
  for (const T &Item : Items)
    OS << Comma << '\n' << toJsonText(Item);
  OS << "\n]";
}

template <typename T>
void packList(StringRef Name, const std::vector<T> &Items, raw_ostream &OS) {
  msgpack::Writer Out(OS);
  Out.write(Name);
  Out.writeArraySize(Items.size());
  for (const T &Item : Items)
    pack(Item, OS);
}

Error validate(const Records &All) {
  StringSet<> Ids;
  for (const Result &R : All.Results) {
    for (const auto *Samples :
         {&R.Reply.Baseline, &R.Reply.Control, &R.Reply.Candidate})
      if (any_of(*Samples, [](double T) { return T <= 0 || std::isinf(T); }))
        return createStringError("'" + R.Kernel + "' has an impossible time");
    Ids.insert(idOf(R));
  }
  for (const Run &R : All.Runs)
    for (const std::string &Id : R.Results)
      if (!Ids.contains(Id))
        return createStringError("result " + Id + " of the run '" + R.label() +
                                 "' is missing or has changed");
  return Error::success();
}

} // namespace

std::string writeDump(const Records &All, Encoding As) {
  std::string Bytes;
  raw_string_ostream OS(Bytes);
  if (As == Encoding::Json) {
    OS << R"({"format":")" << DumpFormat.Name << R"(","version":)"
       << DumpFormat.Version;
    printLines("results", All.Results, OS);
    printLines("runs", All.Runs, OS);
    OS << "}\n";
    return Bytes;
  }
  msgpack::Writer Out(OS);
  Out.writeMapSize(4);
  Out.write(StringRef("format"));
  Out.write(StringRef(DumpFormat.Name));
  Out.write(StringRef("version"));
  Out.write(DumpFormat.Version);
  packList("results", All.Results, OS);
  packList("runs", All.Runs, OS);
  return Bytes;
}

Expected<Records> readDump(StringRef Bytes) {
  // A binary dump starts with MessagePack's fixmap byte, which JSON cannot.
  constexpr uint8_t SmallMap = 0x80;
  const bool IsPacked =
      !Bytes.empty() && (Bytes.bytes_begin()[0] & 0xf0) == SmallMap;
  std::string Decoded;
  Expected<Outline> Found =
      IsPacked ? outlinePacked(Bytes) : outlineJson(decodeText(Bytes, Decoded));
  if (!Found)
    return Found.takeError();
  if (Error E = DumpFormat.unstamp(Found->Document))
    return E;
  const auto Numbers =
      expectedToOptional(decodeJson<RecordNumbers>(Found->Document, "dump"));
  if (!Numbers)
    return createStringError("it must have the lists of records 'results' and "
                             "'runs', and no unknown field");
  Records All;
  if (Error E = readList("results", Numbers->Results, *Found, All.Results))
    return E;
  if (Error E = readList("runs", Numbers->Runs, *Found, All.Runs))
    return E;
  if (Error E = validate(All))
    return E;
  return All;
}

} // namespace coexec::tune
