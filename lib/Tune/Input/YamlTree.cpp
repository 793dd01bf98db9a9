//===- YamlTree.cpp - A YAML document with line numbers -------------------===//

#include "coexec/Tune/Input/YamlTree.h"
#include "coexec/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;

namespace coexec::tune {
namespace {

/// LLVM's parser stops at bytes that are not UTF-8, and an editor may have
/// saved a comment in another encoding.
std::string blankCommentLines(StringRef Text) {
  SmallVector<StringRef> Lines;
  Text.split(Lines, '\n');
  for (StringRef &Line : Lines)
    if (Line.starts_with("# "))
      Line = "#";
  return join(Lines, "\n");
}

class TreeBuilder {
public:
  explicit TreeBuilder(StringRef Text) : Stream(Text, Sources) {
    Sources.setDiagHandler(
        [](const SMDiagnostic &Message, void *Self) {
          static_cast<TreeBuilder *>(Self)->reportError(
              Message.getLineNo(),
              Message.getLineContents().ltrim(' ').starts_with("\t")
                  ? "YAML is indented with spaces, not tabs"
                  : Message.getMessage());
        },
        this);
  }

  Expected<std::vector<YamlNode>> run(StringRef Path) {
    std::vector<YamlNode> Documents;
    for (yaml::Document &Document : Stream) {
      if (!isa_and_nonnull<yaml::NullNode>(Document.getRoot()))
        fill(Documents.emplace_back(), Document.getRoot(), 0);
      if (!FirstError.empty())
        break;
    }
    if (!FirstError.empty())
      return createStringError(Path + ":" + FirstError);
    return Documents;
  }

private:
  void reportError(unsigned Line, const Twine &Message) {
    if (FirstError.empty())
      FirstError = (Twine(Line) + ": " + Message).str();
  }

  void fill(YamlNode &To, yaml::Node *From, unsigned Depth) {
    constexpr unsigned MaxDepth = 8; // A launch file needs only 4.
    if (!From || isa<yaml::NullNode>(From))
      return;
    if (const SMLoc Start = From->getSourceRange().Start; Start.isValid())
      To.Line = Sources.FindLineNumber(Start);
    SmallString<64> Storage;
    if (Depth > MaxDepth)
      reportError(To.Line, "it nests too deeply");
    else if (auto *Scalar = dyn_cast<yaml::ScalarNode>(From))
      To.Text = Scalar->getValue(Storage).trim();
    else if (auto *Block = dyn_cast<yaml::BlockScalarNode>(From))
      To.Text = Block->getValue().trim();
    else if (auto *List = dyn_cast<yaml::SequenceNode>(From))
      fillList(To, *List, Depth + 1);
    else if (auto *Map = dyn_cast<yaml::MappingNode>(From))
      fillMap(To, *Map, Depth + 1);
    else
      reportError(To.Line, To.Key + ": aliases are not supported");
  }

  void fillList(YamlNode &To, yaml::SequenceNode &From, unsigned Depth) {
    To.Kind = YamlNode::NodeKind::List;
    for (yaml::Node &Item : From) {
      YamlNode &Child = To.Children.emplace_back();
      Child.Key = To.Key;
      Child.Line = To.Line;
      fill(Child, &Item, Depth);
      if (!FirstError.empty())
        return;
    }
  }

  void fillMap(YamlNode &To, yaml::MappingNode &From, unsigned Depth) {
    To.Kind = YamlNode::NodeKind::Map;
    StringSet<> Seen;
    for (yaml::KeyValueNode &Pair : From) {
      YamlNode Key;
      Key.Line = To.Line;
      fill(Key, Pair.getKey(), Depth);
      if (!Seen.insert(Key.Text).second)
        reportError(Key.Line, Key.Text + ": it is given twice");
      if (!FirstError.empty())
        return;
      YamlNode &Child = To.Children.emplace_back();
      Child.Key = Key.Text;
      fill(Child, Pair.getValue(), Depth);
      Child.Line = Key.Line;
      if (!FirstError.empty())
        return;
    }
  }

  SourceMgr Sources;
  yaml::Stream Stream;
  std::string FirstError;
};

} // namespace

const YamlNode *YamlNode::find(StringRef Name) const {
  const auto Found = find_if(
      Children, [&](const YamlNode &Child) { return Child.Key == Name; });
  return Kind == NodeKind::Map && Found != Children.end() ? &*Found : nullptr;
}

Expected<std::vector<YamlNode>> parseYaml(StringRef Text, StringRef Path) {
  const std::string Plain = blankCommentLines(normaliseText(Text));
  return TreeBuilder(Plain).run(Path);
}

} // namespace coexec::tune
