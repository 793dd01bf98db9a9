//===- ModelFile.h - Overrides a GPU's timing from a file -------*- C++ -*-===//

#ifndef COEXEC_MODEL_MODELFILE_H
#define COEXEC_MODEL_MODELFILE_H

#include "coexec/Model/Gpu.h"
#include "llvm/Support/Error.h"

namespace coexec {

/// A figure that a file may override.
struct ModelConstant {
  llvm::StringRef Name;
  /// Files hold whole numbers, so reading rounds a table's figure.
  struct Accessors {
    int (*Get)(Gpu &);
    void (*Set)(Gpu &, int);
  } Field;
  int Least;
  int Most;

  int of(Gpu G) const { return Field.Get(G); }
  void set(Gpu &G, int Value) const { Field.Set(G, Value); }
};

llvm::ArrayRef<ModelConstant> modelConstants();

/// \p Name must be one of them.
const ModelConstant &modelConstant(llvm::StringRef Name);

/// The text of a file that turns the table's model of that GPU into \p G.
std::string formatModelFile(const Gpu &G);

/// Returns \p G with the constants that the file at \p Path overrides.
/// docs/model.md has the format. An empty path changes nothing.
llvm::Expected<Gpu> applyModelFile(const Gpu &G, llvm::StringRef Path);

/// A warning if the file at \p Path overrides nothing of \p G's, since its
/// sections are for other GPUs. Empty otherwise, and for a file that is not
/// valid.
std::string describeMissingSection(const Gpu &G, llvm::StringRef Path);

} // namespace coexec

#endif // COEXEC_MODEL_MODELFILE_H
