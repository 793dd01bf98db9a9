//===- YamlTree.h - YAML that remembers its lines ---------------*- C++ -*-===//

#ifndef COEXEC_TUNE_YAMLTREE_H
#define COEXEC_TUNE_YAMLTREE_H

#include "llvm/Support/Error.h"
#include <vector>

namespace coexec::tune {

struct YamlNode {
  enum class Shape { Scalar, List, Map };

  Shape Is = Shape::Scalar;
  unsigned Line = 1;
  std::string Key;  ///< Its own, or else that of the list that it is in.
  std::string Text; ///< Of a scalar.
  std::vector<YamlNode> Children;

  /// Null if this is no map, or has no such key.
  const YamlNode *find(llvm::StringRef Name) const;
};

/// One tree for each document that is not empty. Takes UTF-8 or UTF-16, and any
/// line ends. The error starts with \p Path and the line.
llvm::Expected<std::vector<YamlNode>> parseYaml(llvm::StringRef Text,
                                                llvm::StringRef Path);

} // namespace coexec::tune

#endif // COEXEC_TUNE_YAMLTREE_H
