#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace keel::cli {

/// A user's muparser expression in x, y and z, with the constant pi. One object serves one thread.
class Expression {
 public:
  /// Throws an InputError that names `option` if `text` does not parse.
  Expression(std::string option, const std::string& text);

  /// Throws an InputError that names the option and the point if the value is not finite.
  double operator()(double x, double y, double z = 0) const;

  /// Sets each `values[k]` to the value at `position_of(k)`, on all cores. Throws for the first that is not finite.
  void sample(std::span<double> values, const std::function<std::array<double, 3>(std::size_t)>& position_of) const;

  bool is_constant() const;

 private:
  struct Parser;
  std::string option_, text_;
  std::shared_ptr<Parser> parser_;
};

}  // namespace keel::cli
