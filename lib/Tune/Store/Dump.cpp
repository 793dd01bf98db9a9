//===- Dump.cpp - A store's records as one file ---------------------------===//

#include "coexec/Tune/Store/Dump.h"
#include "coexec/Support/JsonFile.h"
#include "coexec/Tune/Serialize.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/BinaryFormat/MsgPack.h"
#include "llvm/BinaryFormat/MsgPackReader.h"
#include "llvm/BinaryFormat/MsgPackWriter.h"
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

/// Reads straight into JSON, so that both encodings share one validation.
bool unpack(msgpack::Reader &In, json::Value &To, unsigned Depth = 0) {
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
          !unpack(In, (*To.getAsObject())[Key.getAsString()->str()], Depth + 1))
        return false;
    }
    return true;
  case msgpack::Type::Array:
    To = json::Array();
    for (size_t I = 0; I < Item.Length; ++I) {
      To.getAsArray()->push_back(nullptr);
      if (!unpack(In, To.getAsArray()->back(), Depth + 1))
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

Expected<json::Value> parse(StringRef Bytes) {
  // A binary dump starts with MessagePack's fixmap byte, which JSON cannot.
  constexpr uint8_t SmallMap = 0x80;
  if (Bytes.empty() || (Bytes.bytes_begin()[0] & 0xf0) != SmallMap)
    return parseJson(Bytes);
  msgpack::Reader In(Bytes);
  json::Value Document = nullptr;
  msgpack::Object Extra;
  if (!unpack(In, Document) || expectedToOptional(In.read(Extra)) != false)
    return createStringError("it is damaged or cut short");
  return Document;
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
  Expected<json::Value> Document = parse(Bytes);
  if (!Document)
    return Document.takeError();
  if (Error E = DumpFormat.unstamp(*Document))
    return std::move(E);
  Expected<Records> All = decodeJson<Records>(*Document, "dump");
  if (All)
    if (Error E = validate(*All))
      return std::move(E);
  return All;
}

} // namespace coexec::tune
