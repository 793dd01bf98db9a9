//===- Expression.cpp - Arithmetic in launch files ------------------------===//

#include "coexec/Tune/Input/Expression.h"
#include "llvm/ADT/StringExtras.h"
#include <charconv>
#include <cmath>

using namespace llvm;

namespace coexec::tune {
namespace {

/// Parses by recursive descent. It keeps the first error and continues with 0.
class Evaluator {
public:
  Evaluator(StringRef Text, const Variables &Known)
      : Rest(Text), Known(Known) {}

  Expected<double> run() {
    const double Value = sum();
    if (!Rest.trim().empty())
      reportError("cannot read '" + Rest.trim() + "'");
    if (!std::isfinite(Value))
      reportError("it is not a finite number");
    if (!FirstError.empty())
      return createStringError(FirstError);
    return Value;
  }

private:
  bool consume(StringRef Token) {
    Rest = Rest.ltrim();
    return Rest.consume_front(Token);
  }

  double reportError(const Twine &Message) {
    if (FirstError.empty())
      FirstError = Message.str();
    return 0;
  }

  double sum() {
    for (double Value = product();;) {
      if (consume("+"))
        Value += product();
      else if (consume("-"))
        Value -= product();
      else
        return Value;
    }
  }

  double product() {
    for (double Value = factor();;) {
      if (consume("*"))
        Value *= factor();
      else if (consume("/"))
        Value /= factor();
      else
        return Value;
    }
  }

  double expectClose(double Value) {
    return consume(")") ? Value : reportError("a ')' is missing");
  }

  double factor() {
    if (consume("-"))
      return -factor();
    if (consume("+"))
      return factor();
    if (consume("("))
      return expectClose(sum());
    if (consume("ceil("))
      return std::ceil(expectClose(sum()));
    if (Rest.empty())
      return reportError("a number or a name is missing");
    return isAlpha(Rest.front()) ? variable() : number();
  }

  double variable() {
    const StringRef Name =
        Rest.take_while([](char C) { return isAlnum(C) || C == '_'; });
    Rest = Rest.drop_front(Name.size());
    if (const auto Found = Known.find(Name); Found != Known.end())
      return Found->second;
    return reportError("'" + Name + "' is not one of " +
                       join(make_first_range(Known), ", "));
  }

  double number() {
    double Value = 0;
    const auto [End, Failure] =
        std::from_chars(Rest.begin(), Rest.end(), Value);
    if (Failure != std::errc())
      return reportError("cannot read '" + Rest + "'");
    Rest = Rest.drop_front(End - Rest.begin());
    return Value;
  }

  StringRef Rest;
  const Variables &Known;
  std::string FirstError;
};

} // namespace

Expected<double> evaluate(StringRef Text, const Variables &Known) {
  constexpr size_t MaxLength = 1000; // Bounds the depth of recursion.
  if (Text.size() > MaxLength)
    return createStringError("it is longer than " + Twine(MaxLength) +
                             " characters");
  return Evaluator(Text, Known).run();
}

} // namespace coexec::tune
