//===- YamlTree.cpp - YAML that remembers its lines -----------------------===//

#include "coexec/Tune/YamlTree.h"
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

class Reader {
public:
  explicit Reader(StringRef Text) : Stream(Text, Sources) {
    Sources.setDiagHandler(
        [](const SMDiagnostic &Said, void *Self) {
          static_cast<Reader *>(Self)->complain(
              Said.getLineNo(),
              Said.getLineContents().ltrim(' ').starts_with("\t")
                  ? "YAML is indented with spaces, not tabs"
                  : Said.getMessage());
        },
        this);
  }

  Expected<std::vector<YamlNode>> run(StringRef Path) {
    std::vector<YamlNode> Documents;
    for (yaml::Document &Document : Stream) {
      if (!isa_and_nonnull<yaml::NullNode>(Document.getRoot()))
        fill(Documents.emplace_back(), Document.getRoot(), 0);
      if (!Complaint.empty())
        break;
    }
    if (!Complaint.empty())
      return createStringError(Path + ":" + Complaint);
    return Documents;
  }

private:
  void complain(unsigned Line, const Twine &Message) {
    if (Complaint.empty())
      Complaint = (Twine(Line) + ": " + Message).str();
  }

  void fill(YamlNode &To, yaml::Node *From, unsigned Depth) {
    constexpr unsigned MaxDepth = 8;
    if (!From || isa<yaml::NullNode>(From))
      return;
    if (const SMLoc Start = From->getSourceRange().Start; Start.isValid())
      To.Line = Sources.FindLineNumber(Start);
    SmallString<64> Storage;
    if (Depth > MaxDepth)
      complain(To.Line, "it nests too deeply");
    else if (auto *Scalar = dyn_cast<yaml::ScalarNode>(From))
      To.Text = Scalar->getValue(Storage).trim();
    else if (auto *Block = dyn_cast<yaml::BlockScalarNode>(From))
      To.Text = Block->getValue().trim();
    else if (auto *List = dyn_cast<yaml::SequenceNode>(From))
      fillList(To, *List, Depth + 1);
    else if (auto *Map = dyn_cast<yaml::MappingNode>(From))
      fillMap(To, *Map, Depth + 1);
    else
      complain(To.Line, To.Key + ": aliases are not supported");
  }

  void fillList(YamlNode &To, yaml::SequenceNode &From, unsigned Depth) {
    To.Is = YamlNode::Shape::List;
    for (yaml::Node &Item : From) {
      YamlNode &Child = To.Children.emplace_back();
      Child.Key = To.Key;
      Child.Line = To.Line;
      fill(Child, &Item, Depth);
      if (!Complaint.empty())
        return;
    }
  }

  void fillMap(YamlNode &To, yaml::MappingNode &From, unsigned Depth) {
    To.Is = YamlNode::Shape::Map;
    StringSet<> Seen;
    for (yaml::KeyValueNode &Pair : From) {
      YamlNode Key;
      Key.Line = To.Line;
      fill(Key, Pair.getKey(), Depth);
      if (!Seen.insert(Key.Text).second)
        complain(Key.Line, Key.Text + ": it is given twice");
      if (!Complaint.empty())
        return;
      YamlNode &Child = To.Children.emplace_back();
      Child.Key = Key.Text;
      fill(Child, Pair.getValue(), Depth);
      Child.Line = Key.Line;
      if (!Complaint.empty())
        return;
    }
  }

  SourceMgr Sources;
  yaml::Stream Stream;
  std::string Complaint;
};

} // namespace

const YamlNode *YamlNode::find(StringRef Name) const {
  const auto Found = find_if(
      Children, [&](const YamlNode &Child) { return Child.Key == Name; });
  return Is == Shape::Map && Found != Children.end() ? &*Found : nullptr;
}

Expected<std::vector<YamlNode>> parseYaml(StringRef Text, StringRef Path) {
  const std::string Plain = blankCommentLines(normaliseText(Text));
  return Reader(Plain).run(Path);
}

} // namespace coexec::tune
