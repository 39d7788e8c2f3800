#pragma once

#include <memory>
#include <string>

namespace keel::cli {

/// A user's muparser expression in x, y and z, with the constant pi. One object serves one thread.
class Expression {
 public:
  /// Throws an InputError that names `option` if `text` does not parse.
  Expression(std::string option, const std::string& text);

  /// Throws an InputError that names the option and the point if the value is not finite.
  double operator()(double x, double y, double z = 0) const;

  bool is_constant() const;

 private:
  struct Parser;
  std::string option_;
  std::shared_ptr<Parser> parser_;
};

}  // namespace keel::cli
