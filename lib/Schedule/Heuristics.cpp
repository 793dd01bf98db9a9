//===- Heuristics.cpp - The constants that were tuned ---------------------===//

#include "coexec/Schedule/Heuristics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

struct Row {
  StringRef Member;
  bool IsWhole;
  double Least;
  double Most;
  void (*Store)(Heuristics &, double);

  std::string name() const { return convertToSnakeFromCamelCase(Member); }
};

constexpr Row Table[] = {
#define HEURISTIC(Type, Name, Default, Least, Most, Probe)                     \
  {#Name, std::is_integral_v<Type>, Least, Most,                               \
   [](Heuristics &Into, double Value) {                                        \
     Into.Name = static_cast<Type>(Value);                                     \
   }},
#include "coexec/Schedule/Heuristics.def"
};

} // namespace

std::string Heuristics::set(StringRef List) {
  for (const StringRef Item : split(List, ',')) {
    const auto [Name, Text] = Item.split('=');
    const Row *Found =
        find_if(Table, [&](const Row &R) { return R.name() == Name.trim(); });
    if (Found == std::end(Table))
      return formatv("a list of name=value, where '{0}' is none of {1}",
                     Name.trim(),
                     join(map_range(Table, std::mem_fn(&Row::name)), ", "));
    double Value = 0;
    if (Text.trim().getAsDouble(Value) || std::isnan(Value) ||
        Value < Found->Least || Value > Found->Most ||
        (Found->IsWhole && Value != std::floor(Value)))
      return formatv("a list in which {0} is a {1}number from {2} to {3}",
                     Found->name(), Found->IsWhole ? "whole " : "",
                     format("%g", Found->Least), format("%g", Found->Most));
    Found->Store(*this, Value);
  }
  return "";
}

} // namespace coexec
