//===- YamlTree.h - A YAML document with line numbers -----------*- C++ -*-===//
//
// llvm::yaml::Stream can be walked only once, and a launch file is evaluated
// once for each problem size, so it is copied into this tree. llvm::yaml::IO
// does not fit: a mapped value no longer knows its line, and most mistakes show
// only when a formula is evaluated.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_INPUT_YAMLTREE_H
#define COEXEC_TUNE_INPUT_YAMLTREE_H

#include "llvm/Support/Error.h"
#include <vector>

namespace coexec::tune {

struct YamlNode {
  enum class NodeKind { Scalar, List, Map };

  NodeKind Kind = NodeKind::Scalar;
  unsigned Line = 1;
  std::string Key;  ///< A list item has the key of its list.
  std::string Text; ///< Of a scalar.
  std::vector<YamlNode> Children;

  /// Null if this is not a map, or has no such key.
  const YamlNode *find(llvm::StringRef Name) const;
};

/// One tree for each document that is not empty. Takes UTF-8 or UTF-16, and any
/// line ends. The error starts with \p Path and the line.
llvm::Expected<std::vector<YamlNode>> parseYaml(llvm::StringRef Text,
                                                llvm::StringRef Path);

} // namespace coexec::tune

#endif // COEXEC_TUNE_INPUT_YAMLTREE_H
