//===- LaunchFile.cpp - Reads how to launch a kernel ----------------------===//

#include "coexec/Tune/Input/LaunchFile.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/Text.h"
#include "coexec/Tune/Input/Expression.h"
#include "coexec/Tune/Input/YamlTree.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include <cmath>

using namespace llvm;

namespace coexec::tune {
namespace {

using NodeKind = YamlNode::NodeKind;

constexpr unsigned FormatVersion = 1;
/// These limits are far above real use, and make a wrong file fail quickly.
constexpr unsigned MaxMebibytes = 1;
constexpr unsigned MaxSizes = 256;
/// Each size evaluates the whole document, so this bounds time and memory.
constexpr uint64_t MaxExpandedMebibytes = 16;

/// About the bytes that \p Node takes when it is written out.
uint64_t lengthOf(const YamlNode &Node) {
  constexpr uint64_t Punctuation = 4;
  uint64_t Length = Node.Key.size() + Node.Text.size() + Punctuation;
  for (const YamlNode &Child : Node.Children)
    Length += lengthOf(Child);
  return Length;
}

uint64_t expandedLengthOf(const YamlNode &Top) {
  const YamlNode *Sizes = Top.find("sizes");
  if (!Sizes || Sizes->Kind != NodeKind::List)
    return lengthOf(Top);
  return (lengthOf(Top) - lengthOf(*Sizes)) *
         std::clamp<size_t>(Sizes->Children.size(), 1, MaxSizes);
}

/// The items of a list. Any other node counts as a list of one.
ArrayRef<YamlNode> itemsOf(const YamlNode *Node) {
  if (!Node)
    return {};
  return Node->Kind == NodeKind::List ? ArrayRef(Node->Children)
                                      : ArrayRef(*Node);
}

/// Keeps the first error and continues with valid placeholder values, so that
/// its helpers need not return errors.
class SpecReader {
public:
  SpecReader(StringRef Path, StringRef Gpu) : Path(Path), Gpu(Gpu) {}

  Expected<LaunchSpec> run(const YamlNode &Top) {
    LaunchSpec Spec;
    Spec.Location = (Path + ":" + Twine(Top.Line)).str();
    if (const YamlNode *Version = Top.find("version");
        Version && number(*Version) != FormatVersion)
      reportError(*Version, "this release reads only version 1");
    checkKeys(Top, {"version", "kernel", "flags", "sizes", "grid", "block",
                    "lds", "arguments", "tolerance"});
    Spec.Kernel = text(required(Top, "kernel"));
    for (const YamlNode &Flag : itemsOf(Top.find("flags")))
      Spec.Flags.push_back(text(Flag));
    const ArrayRef<YamlNode> Sizes = itemsOf(Top.find("sizes"));
    if (Sizes.size() > MaxSizes)
      reportError(Sizes[MaxSizes],
                  "the limit is " + Twine(MaxSizes) + " sizes");
    if (Sizes.empty())
      Spec.Sizes.push_back({bindSize(nullptr), dispatch(Top)});
    for (const YamlNode &Item : Sizes.take_front(MaxSizes)) {
      const std::string Label = bindSize(&Item);
      if (any_of(Spec.Sizes,
                 [&](const ProblemSize &S) { return S.Label == Label; }))
        reportError(Item, "this size is given twice");
      Spec.Sizes.push_back({Label, dispatch(Top)});
    }
    if (!FirstError.empty())
      return createStringError(FirstError);
    return Spec;
  }

private:
  void reportError(const YamlNode &At, const Twine &Message) {
    if (FirstError.empty())
      FirstError = (Path + ":" + Twine(At.Line) + ": " + At.Key +
                    (At.Key.empty() ? "" : ": ") + Message)
                       .str();
  }

  void checkKeys(const YamlNode &Map, ArrayRef<StringRef> Fields) {
    if (Map.Kind != NodeKind::Map)
      reportError(Map, "expected fields, among " + join(Fields, ", "));
    for (const YamlNode &Child : Map.Children)
      if (!is_contained(Fields, Child.Key))
        reportError(Child,
                    "unknown field; those here are " + join(Fields, ", "));
  }

  const YamlNode &required(const YamlNode &Map, StringRef Field) {
    const YamlNode *Found = Map.find(Field);
    if (!Found)
      reportError(Map, "the field '" + Field + "' is missing");
    return Found ? *Found : Absent;
  }

  std::string text(const YamlNode &Node) {
    if (Node.Text.empty())
      reportError(Node, "expected one value");
    return Node.Text;
  }

  double number(const YamlNode &Node) {
    Expected<double> Value = evaluate(text(Node), Known);
    if (Value)
      return *Value;
    reportError(Node, toString(Value.takeError()));
    return 0;
  }

  uint64_t integer(const YamlNode &Node, uint64_t Min, uint64_t Max) {
    const double Value = number(Node);
    if (Value == std::floor(Value) && Value >= Min && Value <= Max)
      return Value;
    reportError(Node, "'" + Node.Text + "' is " + formatNumber(Value) +
                          ", but must be a whole number from " + Twine(Min) +
                          " to " + Twine(Max));
    return Min;
  }

  /// Defines the size's variables, and returns its label.
  std::string bindSize(const YamlNode *Item) {
    // Not from TargetParser: the user's compiler may know GPUs, such as gfx940,
    // that our LLVM does not.
    Known = {{"wave", Gpu.starts_with("gfx9") ? 64 : 32}};
    if (!Item)
      return "";
    if (Item->Kind != NodeKind::Map)
      reportError(*Item, "expected names with values, such as {N: 1024}");
    SmallVector<std::string> Parts;
    for (const YamlNode &Child : Item->Children) {
      const double Value = number(Child);
      Known[Child.Key] = Value;
      Parts.push_back(Child.Key + "=" + formatNumber(Value));
    }
    sort(Parts);
    return join(Parts, " ");
  }

  std::vector<uint64_t> extents(const YamlNode &Node, uint64_t Max) {
    std::vector<uint64_t> Extents;
    for (const YamlNode &Item : itemsOf(&Node))
      Extents.push_back(integer(Item, 1, Max));
    if (Extents.empty() || Extents.size() > 3)
      reportError(Node, "expected one to three extents");
    Extents.resize(3, 1);
    return Extents;
  }

  Element element(const YamlNode &Node) {
    if (Node.Text == "fp8")
      return Gpu == "gfx942" ? Element::E4M3Fnuz : Element::E4M3;
    const std::optional<Element> Found = valueNamed<Element>(Node.Text);
    if (!Found)
      reportError(Node, "'" + Node.Text + "' is not one of fp8, " +
                            join(enumNames(Element()), ", "));
    return Found.value_or(Element::U8);
  }

  double elementValue(const YamlNode &Node, Element Type) {
    const double Value = number(Node);
    if (!canHold(Type, Value))
      reportError(Node, nameOf(Type) + " cannot hold " + formatNumber(Value));
    return Value;
  }

  void readFileFill(const YamlNode &Node, Argument &A) {
    A.Contents = Fill::File;
    A.File = absolutePath(pathFrom(Path, text(Node)));
    sys::fs::file_status Status;
    if (const std::error_code Failure = sys::fs::status(A.File, Status))
      return reportError(Node, toString(createFileError(A.File, Failure)));
    if (!sys::fs::is_regular_file(Status))
      return reportError(Node, "'" + A.File + "' is not a regular file");
    if (Status.getSize() != A.bufferBytes())
      return reportError(Node, "it has " + Twine(Status.getSize()) +
                                   " bytes, but the buffer has " +
                                   Twine(A.bufferBytes()));
    std::string &Digest = FileDigests[A.File];
    if (Digest.empty() && FirstError.empty())
      if (Error E = digestOfFile(A.File).moveInto(Digest))
        reportError(Node, toString(std::move(E)));
    A.FileDigest = Digest;
  }

  void readFill(const YamlNode &Node, Argument &A) {
    const YamlNode *Given = Node.find("fill"), *File = Node.find("file");
    if (Given && File)
      reportError(*File, "give a fill or a file, but not both");
    if (File)
      return readFileFill(*File, A);
    if (!Given && A.Kind == ArgumentKind::Input && A.Count != 0)
      reportError(Node, "an input needs a 'fill' or a 'file'");
    if (!Given)
      return;
    if (Given->Text == "index") {
      A.Contents = Fill::Index;
    } else if (Given->Kind != NodeKind::List) {
      A.Low = elementValue(*Given, A.Type);
    } else if (Given->Children.size() == 2) {
      A.Contents = Fill::Random;
      A.Low = elementValue(Given->Children[0], A.Type);
      A.High = elementValue(Given->Children[1], A.Type);
    }
    if (Given->Kind == NodeKind::List &&
        (A.Contents != Fill::Random || A.Low > A.High))
      reportError(*Given, "a random range is [LOW, HIGH]");
  }

  Argument argument(const YamlNode &Node) {
    Argument A;
    if (Node.find("input") || Node.find("output")) {
      A.Kind = Node.find("input") ? ArgumentKind::Input : ArgumentKind::Output;
      checkKeys(Node, {"name", nameOf(A.Kind), "count", "fill", "file"});
      A.Type = element(required(Node, nameOf(A.Kind)));
      A.Count =
          integer(required(Node, "count"), 0, MaxBufferBytes / sizeOf(A.Type));
      readFill(Node, A);
    } else {
      checkKeys(Node, {"name", "type", "value", "input", "output"});
      A.Type = element(required(Node, "type"));
      A.Low = elementValue(required(Node, "value"), A.Type);
    }
    A.Name = text(required(Node, "name"));
    return A;
  }

  Tolerance tolerance(const YamlNode &Node) {
    checkKeys(Node, {"absolute", "relative"});
    const auto Read = [&](StringRef Field) {
      const YamlNode *Given = Node.find(Field);
      const double Value = Given ? number(*Given) : 0;
      if (Given && Value < 0)
        reportError(*Given, "it cannot be negative");
      return Value;
    };
    return {Read("absolute"), Read("relative")};
  }

  Dispatch dispatch(const YamlNode &Top) {
    // The largest workgroup of any AMD GPU, and more LDS than any has. The
    // kernel's and the device's own limits are checked later.
    constexpr uint64_t MaxBlock = 1024, MaxLds = 1 << 20;
    Dispatch D;
    D.Grid = extents(required(Top, "grid"), UINT32_MAX);
    D.Block = extents(required(Top, "block"), MaxBlock);
    for (const auto &[Groups, Items] : zip_equal(D.Grid, D.Block))
      if (Groups * Items > UINT32_MAX)
        reportError(required(Top, "grid"), "it has 2^32 work-items or more");
    if (const YamlNode *Lds = Top.find("lds"))
      D.DynamicLds = integer(*Lds, 0, MaxLds);
    if (const YamlNode *MaxError = Top.find("tolerance"))
      D.MaxError = tolerance(*MaxError);
    const YamlNode &Arguments = required(Top, "arguments");
    uint64_t Bytes = 0;
    for (const YamlNode &Item : itemsOf(&Arguments))
      Bytes += D.Arguments.emplace_back(argument(Item)).bufferBytes();
    if (Bytes > MaxBufferBytes)
      reportError(Arguments, "the buffers exceed the limit of " +
                                 Twine(MaxBufferBytes >> 30) + " GiB");
    if (none_of(D.Arguments, [](const Argument &A) {
          return A.Kind == ArgumentKind::Output;
        }))
      reportError(Arguments, "there is no output to check");
    return D;
  }

  StringRef Path;
  StringRef Gpu;
  Variables Known;
  StringMap<std::string> FileDigests;
  YamlNode Absent;
  std::string FirstError;
};

} // namespace

Expected<std::vector<LaunchSpec>> readLaunchFile(StringRef Path,
                                                 StringRef Gpu) {
  Expected<std::string> Text = readFile(Path, MaxMebibytes);
  if (!Text)
    return Text.takeError();
  return parseLaunchFile(*Text, Path, Gpu);
}

Expected<std::vector<LaunchSpec>>
parseLaunchFile(StringRef Text, StringRef Path, StringRef Gpu) {
  Expected<std::vector<YamlNode>> Documents = parseYaml(Text, Path);
  if (!Documents)
    return Documents.takeError();
  if (Documents->empty())
    return createStringError(Path + ":1: it describes no kernel");
  std::vector<LaunchSpec> Specs;
  SpecReader Reader(Path, Gpu);
  StringSet<> Described;
  uint64_t Expanded = 0;
  for (const YamlNode &Top : *Documents) {
    Expanded += expandedLengthOf(Top);
    if (Expanded > MaxExpandedMebibytes << 20)
      return createStringError(
          Path + ":" + Twine(Top.Line) +
          ": written out for each size, it is larger than the limit of " +
          Twine(MaxExpandedMebibytes) + " MiB");
    Expected<LaunchSpec> Spec = Reader.run(Top);
    if (!Spec)
      return Spec.takeError();
    if (!Described.insert(Spec->Kernel).second)
      return createStringError(Spec->Location + ": kernel: '" + Spec->Kernel +
                               "' is described twice");
    Specs.push_back(std::move(*Spec));
  }
  return Specs;
}

} // namespace coexec::tune
