#include "expression.hpp"

#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <keel/core/error.hpp>
#include <numbers>

namespace keel::cli {

/// Aligned, so that the parsers of two threads share no cache line.
struct alignas(128) Expression::Parser {
  mu::Parser mu;
  double x = 0, y = 0, z = 0;
  bool is_constant = false;
};

Expression::Expression(std::string option, const std::string& text)
    : option_(std::move(option)), text_(text), parser_(std::make_shared<Parser>()) {
  mu::Parser& mu = parser_->mu;
  const auto refuse = [&](const std::string& cause) { throw InputError(option_, " \"", text, "\": ", cause); };
  try {
    mu.DefineVar("x", &parser_->x);
    mu.DefineVar("y", &parser_->y);
    mu.DefineVar("z", &parser_->z);
    // muparser's own _pi has 13 digits under GCC.
    for (const char* name : {"pi", "_pi"}) mu.DefineConst(name, std::numbers::pi);
    mu.SetExpr(text);
    parser_->is_constant = mu.GetUsedVar().empty();
    mu.Eval();
    if (mu.GetNumResults() != 1) refuse("a comma makes this several expressions; use a point for decimals");
    const mu::ParserByteCode& code = mu.GetByteCode();
    for (std::size_t k = 0; k < code.GetSize(); ++k) {
      if (code.GetBase()[k].Cmd == mu::cmASSIGN) refuse("= assigns; use == to compare");
    }
  } catch (const mu::Parser::exception_type& error) {
    refuse(error.GetMsg());
  }
}

double Expression::operator()(double x, double y, double z) const {
  parser_->x = x;
  parser_->y = y;
  parser_->z = z;
  const double value = parser_->mu.Eval();
  if (!std::isfinite(value)) throw InputError(option_, " is ", value, " at x = ", x, ", y = ", y, ", z = ", z);
  return value;
}

void Expression::sample(std::span<double> values,
                        const std::function<std::array<double, 3>(std::size_t)>& position_of) const {
  constexpr std::size_t least_share = 20'000;
  const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  const std::size_t threads = std::clamp<std::size_t>(values.size() / least_share, 1, cores);
  std::vector<std::future<void>> shares;
  for (std::size_t thread = 0; thread < threads; ++thread) {
    // muparser can be set up on one thread only.
    const auto work = [&, thread, own = thread == 0 ? *this : Expression(option_, text_)] {
      for (std::size_t k = values.size() * thread / threads; k < values.size() * (thread + 1) / threads; ++k) {
        const auto [x, y, z] = position_of(k);
        values[k] = own(x, y, z);
      }
    };
    shares.push_back(std::async(thread == 0 ? std::launch::deferred : std::launch::async, work));
  }
  for (std::future<void>& share : shares) share.get();
}

bool Expression::is_constant() const { return parser_->is_constant; }

}  // namespace keel::cli
