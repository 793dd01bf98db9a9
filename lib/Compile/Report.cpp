//===- Report.cpp - Whose code won, and why -------------------------------===//

#include "coexec/Compile/Report.h"
#include "coexec/Support/JsonFile.h"

using namespace llvm;

namespace coexec {

std::string CompileReport::describe() const {
  return (TakesOurs ? "took CoExec's code: " : "kept the compiler's code: ") +
         Reason;
}

Expected<CompileReport> CompileReport::parse(StringRef Json) {
  Expected<json::Value> Document = parseJson(Json);
  if (!Document)
    return createStringError("coexec-llc gave no verdict: " +
                             toString(Document.takeError()));
  return decodeJson<CompileReport>(*Document, "verdict");
}

} // namespace coexec
