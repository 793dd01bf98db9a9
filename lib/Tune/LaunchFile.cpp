//===- LaunchFile.cpp - How to run a kernel, as users write it ------------===//

#include "coexec/Tune/LaunchFile.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/Files.h"
#include "coexec/Support/Text.h"
#include "coexec/Tune/Expression.h"
#include "coexec/Tune/YamlTree.h"
#include "llvm/ADT/StringExtras.h"
#include <cmath>

using namespace llvm;

namespace coexec::tune {
namespace {

using Shape = YamlNode::Shape;

constexpr unsigned FormatVersion = 1;
constexpr unsigned MaxMebibytes = 1;
constexpr unsigned MaxSizes = 256;

/// A list, or one item that stands for a list of one.
ArrayRef<YamlNode> itemsOf(const YamlNode *Node) {
  if (!Node)
    return {};
  return Node->Is == Shape::List ? ArrayRef(Node->Children) : ArrayRef(*Node);
}

/// Keeps the first mistake and carries on with harmless values.
class Reader {
public:
  Reader(StringRef Path, StringRef Gpu) : Path(Path), Gpu(Gpu) {}

  Expected<LaunchPlan> run(const YamlNode &Top) {
    LaunchPlan Plan;
    Plan.Place = (Path + ":" + Twine(Top.Line)).str();
    if (const YamlNode *Version = Top.find("version");
        Version && number(*Version) != FormatVersion)
      complain(*Version, "this release reads only version 1");
    allowOnly(Top, {"version", "kernel", "flags", "sizes", "grid", "block",
                    "lds", "arguments", "tolerance"});
    Plan.Kernel = text(required(Top, "kernel"));
    for (const YamlNode &Flag : itemsOf(Top.find("flags")))
      Plan.Flags.push_back(text(Flag));
    const ArrayRef<YamlNode> Sizes = itemsOf(Top.find("sizes"));
    if (Sizes.size() > MaxSizes)
      complain(Sizes[MaxSizes], "the limit is " + Twine(MaxSizes) + " sizes");
    if (Sizes.empty())
      Plan.Sizes.push_back({enterSize(nullptr), dispatch(Top)});
    for (const YamlNode &Item : Sizes.take_front(MaxSizes)) {
      const std::string Label = enterSize(&Item);
      if (any_of(Plan.Sizes, [&](const Size &S) { return S.Label == Label; }))
        complain(Item, "this size is given twice");
      Plan.Sizes.push_back({Label, dispatch(Top)});
    }
    if (!Complaint.empty())
      return createStringError(Complaint);
    return Plan;
  }

private:
  void complain(const YamlNode &At, const Twine &Message) {
    if (Complaint.empty())
      Complaint = (Path + ":" + Twine(At.Line) + ": " + At.Key +
                   (At.Key.empty() ? "" : ": ") + Message)
                      .str();
  }

  void allowOnly(const YamlNode &Map, ArrayRef<StringRef> Fields) {
    if (Map.Is != Shape::Map)
      complain(Map, "expected fields, among " + join(Fields, ", "));
    for (const YamlNode &Child : Map.Children)
      if (!is_contained(Fields, Child.Key))
        complain(Child, "unknown field; those here are " + join(Fields, ", "));
  }

  const YamlNode &required(const YamlNode &Map, StringRef Field) {
    const YamlNode *Found = Map.find(Field);
    if (!Found)
      complain(Map, "the field '" + Field + "' is missing");
    return Found ? *Found : Absent;
  }

  std::string text(const YamlNode &Node) {
    if (Node.Text.empty())
      complain(Node, "expected one value");
    return Node.Text;
  }

  double number(const YamlNode &Node) {
    Expected<double> Value = evaluate(text(Node), Known);
    if (Value)
      return *Value;
    complain(Node, toString(Value.takeError()));
    return 0;
  }

  uint64_t whole(const YamlNode &Node, uint64_t Least, uint64_t Most) {
    const double Value = number(Node);
    if (Value == std::floor(Value) && Value >= Least && Value <= Most)
      return Value;
    complain(Node, "'" + Node.Text + "' is " + formatNumber(Value) +
                       ", but must be a whole number from " + Twine(Least) +
                       " to " + Twine(Most));
    return Least;
  }

  /// Defines the size's names, and returns its label.
  std::string enterSize(const YamlNode *Item) {
    Known = {{"wave", Gpu.starts_with("gfx9") ? 64 : 32}};
    if (!Item)
      return "";
    if (Item->Is != Shape::Map)
      complain(*Item, "expected names with values, such as {N: 1024}");
    SmallVector<std::string> Parts;
    for (const YamlNode &Child : Item->Children) {
      const double Value = number(Child);
      Known[Child.Key] = Value;
      Parts.push_back(Child.Key + "=" + formatNumber(Value));
    }
    sort(Parts);
    return join(Parts, " ");
  }

  std::vector<uint64_t> extents(const YamlNode &Node, uint64_t Most) {
    std::vector<uint64_t> Extents;
    for (const YamlNode &Item : itemsOf(&Node))
      Extents.push_back(whole(Item, 1, Most));
    if (Extents.empty() || Extents.size() > 3)
      complain(Node, "expected one to three extents");
    Extents.resize(3, 1);
    return Extents;
  }

  Element element(const YamlNode &Node) {
    if (Node.Text == "fp8")
      return Gpu == "gfx942" ? Element::E4M3Fnuz : Element::E4M3;
    const std::optional<Element> Found = valueNamed<Element>(Node.Text);
    if (!Found)
      complain(Node, "'" + Node.Text + "' is not one of fp8, " +
                         join(enumNames(Element()), ", "));
    return Found.value_or(Element::U8);
  }

  double elementValue(const YamlNode &Node, Element Type) {
    const double Value = number(Node);
    if (!canHold(Type, Value))
      complain(Node, nameOf(Type) + " cannot hold " + formatNumber(Value));
    return Value;
  }

  void readFileFill(const YamlNode &Node, Argument &A) {
    A.Contents = Fill::File;
    A.File = absolutePath(pathFrom(Path, text(Node)));
    Expected<std::string> Bytes = readFile(A.File, MaxBufferBytes >> 20);
    if (!Bytes)
      return complain(Node, toString(Bytes.takeError()));
    if (Bytes->size() != A.bufferBytes())
      complain(Node, "it has " + Twine(Bytes->size()) +
                         " bytes, but the buffer has " +
                         Twine(A.bufferBytes()));
    A.FileDigest = digestOf(*Bytes);
  }

  void readFill(const YamlNode &Node, Argument &A) {
    const YamlNode *Given = Node.find("fill"), *File = Node.find("file");
    if (Given && File)
      complain(*File, "give a fill or a file, but not both");
    if (File)
      return readFileFill(*File, A);
    if (!Given && A.Use == Role::Input && A.Count != 0)
      complain(Node, "an input needs a 'fill' or a 'file'");
    if (!Given)
      return;
    if (Given->Text == "index") {
      A.Contents = Fill::Index;
    } else if (Given->Is != Shape::List) {
      A.Low = elementValue(*Given, A.Type);
    } else if (Given->Children.size() == 2) {
      A.Contents = Fill::Random;
      A.Low = elementValue(Given->Children[0], A.Type);
      A.High = elementValue(Given->Children[1], A.Type);
    }
    if (Given->Is == Shape::List &&
        (A.Contents != Fill::Random || A.Low > A.High))
      complain(*Given, "a random range is [LOW, HIGH]");
  }

  Argument argument(const YamlNode &Node) {
    Argument A;
    if (Node.find("input") || Node.find("output")) {
      A.Use = Node.find("input") ? Role::Input : Role::Output;
      allowOnly(Node, {"name", nameOf(A.Use), "count", "fill", "file"});
      A.Type = element(required(Node, nameOf(A.Use)));
      A.Count =
          whole(required(Node, "count"), 0, MaxBufferBytes / sizeOf(A.Type));
      readFill(Node, A);
    } else {
      allowOnly(Node, {"name", "type", "value", "input", "output"});
      A.Type = element(required(Node, "type"));
      A.Low = elementValue(required(Node, "value"), A.Type);
    }
    A.Name = text(required(Node, "name"));
    return A;
  }

  Tolerance tolerance(const YamlNode &Node) {
    allowOnly(Node, {"absolute", "relative"});
    const auto Read = [&](StringRef Field) {
      const YamlNode *Given = Node.find(Field);
      const double Value = Given ? number(*Given) : 0;
      if (Given && Value < 0)
        complain(*Given, "it cannot be negative");
      return Value;
    };
    return {Read("absolute"), Read("relative")};
  }

  Dispatch dispatch(const YamlNode &Top) {
    constexpr uint64_t MaxBlock = 1024, MaxLds = 1 << 20;
    Dispatch D;
    D.Grid = extents(required(Top, "grid"), UINT32_MAX);
    D.Block = extents(required(Top, "block"), MaxBlock);
    for (const auto &[Groups, Items] : zip_equal(D.Grid, D.Block))
      if (Groups * Items > UINT32_MAX)
        complain(required(Top, "grid"), "it has 2^32 work-items or more");
    if (const YamlNode *Lds = Top.find("lds"))
      D.DynamicLds = whole(*Lds, 0, MaxLds);
    if (const YamlNode *Allowed = Top.find("tolerance"))
      D.Allowed = tolerance(*Allowed);
    const YamlNode &Arguments = required(Top, "arguments");
    uint64_t Bytes = 0;
    for (const YamlNode &Item : itemsOf(&Arguments))
      Bytes += D.Arguments.emplace_back(argument(Item)).bufferBytes();
    if (Bytes > MaxBufferBytes)
      complain(Arguments, "the buffers exceed the limit of " +
                              Twine(MaxBufferBytes >> 30) + " GiB");
    if (none_of(D.Arguments,
                [](const Argument &A) { return A.Use == Role::Output; }))
      complain(Arguments, "there is no output to check");
    return D;
  }

  StringRef Path;
  StringRef Gpu;
  Variables Known;
  YamlNode Absent;
  std::string Complaint;
};

} // namespace

Expected<std::vector<LaunchPlan>> readLaunchFile(StringRef Path,
                                                 StringRef Gpu) {
  Expected<std::string> Text = readFile(Path, MaxMebibytes);
  if (!Text)
    return Text.takeError();
  Expected<std::vector<YamlNode>> Documents = parseYaml(*Text, Path);
  if (!Documents)
    return Documents.takeError();
  if (Documents->empty())
    return createStringError(Path + ":1: it describes no kernel");
  std::vector<LaunchPlan> Plans;
  for (const YamlNode &Top : *Documents) {
    Expected<LaunchPlan> Plan = Reader(Path, Gpu).run(Top);
    if (!Plan)
      return Plan.takeError();
    if (any_of(Plans, [&](auto &P) { return P.Kernel == Plan->Kernel; }))
      return createStringError(Plan->Place + ": kernel: '" + Plan->Kernel +
                               "' is described twice");
    Plans.push_back(std::move(*Plan));
  }
  return Plans;
}

} // namespace coexec::tune
