//===- Build.h - The kernels of one input file ------------------*- C++ -*-===//
//
// A decoded instruction takes a hundred times its size in the file, and a
// library may have thousands of kernels. So past a limit they are not kept, and
// each view reads them from the file again, one at a time.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ANALYZE_BUILD_H
#define COEXEC_ANALYZE_BUILD_H

#include "coexec/Analyze/Contest.h"
#include "coexec/Analyze/SourceFiles.h"
#include "coexec/Analyze/Trace/Fit.h"
#include "coexec/Analyze/Trace/Rebuild.h"
#include "coexec/Object/Input.h"

namespace coexec {

struct Build {
  using KernelFilter = llvm::function_ref<bool(const Kernel &)>;
  using ReportVisitor =
      llvm::function_ref<void(const KernelReport &, SourceFiles &)>;

  /// Reads File, and shows each kernel to \p Inspect. It keeps them, or their
  /// reports if there is a way to Analyse them.
  llvm::Error read(llvm::function_ref<void(const Kernel &)> Inspect);

  /// For a build that is not analysed.
  void forEachKernel(llvm::function_ref<void(const Kernel &)> Visit) const;
  void
  forEachReport(llvm::function_ref<void(const KernelReport &)> Visit) const;
  /// Analyses only those that \p IsWanted accepts, when their turn comes.
  void forEachReport(KernelFilter IsWanted, ReportVisitor Visit) const;

  std::vector<std::string> skipped() const;

  std::string Path;
  FileContents File;
  InputOptions Options;
  std::function<KernelReport(Kernel)> Analyse;
  bool KeepsAll = false; ///< However many there are.
  bool FindsSources = false;

  KernelFile Read;
  size_t KernelCount = 0;
  bool IsKept = true;
  /// Only if they are kept. Otherwise, use forEachReport.
  std::vector<KernelReport> Reports;
  std::vector<std::shared_ptr<SourceFiles>> Sources; ///< Of each report.
  std::vector<FileContents> CodeObjects;             ///< The first two.

  /// With --measured, the reports are of these kernels instead.
  std::vector<MeasuredKernel> Measured;
  std::optional<ModelFit> Fit;
  /// With --judge, against the first build.
  std::optional<ObjectVerdict> Judged;
};
using Builds = llvm::ArrayRef<Build>;

} // namespace coexec

#endif // COEXEC_ANALYZE_BUILD_H
