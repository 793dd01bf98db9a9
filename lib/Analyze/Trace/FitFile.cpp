//===- FitFile.cpp - Adds a fit to a model file ---------------------------===//

#include "coexec/Analyze/Trace/Fit.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Support/JsonFile.h"
#include "coexec/Support/System/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {

static Error checkNothingIsLost(const Gpu &Fitted, StringRef Path,
                                StringRef Fitter,
                                function_ref<bool(StringRef)> MayMove) {
  const Gpu &Table = *findGpu(Fitted.Name);
  Expected<Gpu> Old = applyModelFile(Table, Path);
  if (!Old)
    return createStringError(Fitter + " adds only to a sound model file: " +
                             toString(Old.takeError()));
  for (const ModelConstant &C : modelConstants())
    if (!MayMove(C.Name) && C.of(*Old) != C.of(Table) &&
        C.of(Fitted) == C.of(Table))
      return createStringError(formatv(
          "'{0}' sets {1}.{2}, which {3} would drop; write the fit elsewhere",
          Path, Fitted.Name, C.Name, Fitter));
  return Error::success();
}

Error saveFit(const Gpu &Fitted, StringRef Path, StringRef Fitter,
              function_ref<bool(StringRef)> MayMove) {
  constexpr unsigned MaxMebibytes = 1;
  const std::string Text = formatModelFile(Fitted);
  if (uint64_t Size = 0; isStream(Path) || !sys::fs::is_regular_file(Path) ||
                         sys::fs::file_size(Path, Size) || Size == 0)
    return writeFile(Path, Text);
  if (Error E = checkNothingIsLost(Fitted, Path, Fitter, MayMove))
    return E;
  Expected<json::Value> Old = readJsonFile(Path, MaxMebibytes);
  if (!Old)
    return createFileError(Path, Old.takeError());
  json::Value New = cantFail(parseJson(Text));
  if (const json::Object *Sections = Old->getAsObject())
    for (const auto &[Name, Section] : *Sections)
      if (findGpu(Name) != findGpu(Fitted.Name))
        New.getAsObject()->try_emplace(Name, Section);
  return writeFile(Path, formatv("{0:2}\n", New).str());
}

} // namespace coexec
