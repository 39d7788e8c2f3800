/// What a `Reduction` is made of: named expressions of the grid point, each with an operation, and groups of them.
#pragma once

#include <keel/core/reduction_results.hpp>
#include <keel/core/reproducible_sum.hpp>
#include <tuple>

namespace keel {
namespace detail {

// An operation has a `neutral` value, a `Running` form for one thread's packs, and a mergeable `Partial`.

template <bool is_average>
struct SumOperation {
  static constexpr double neutral = 0;
  using Running = RunningSum<>;
  using Partial = ReproducibleSum;

  KOKKOS_FORCEINLINE_FUNCTION static double result(const Partial& sum, std::int64_t points) {
    return !is_average ? sum.value() : points > 0 ? sum.divided_by(double(points)) : quiet_nan<double>;
  }
};

/// The minimum for `sign` 1, and the maximum, as the negated minimum of the negated values, for -1.
template <int sign>
struct ExtremeOperation {
  static constexpr double neutral = sign * infinity<double>;

  template <class Number>
  KOKKOS_FORCEINLINE_FUNCTION static Number least_or_nan(Number least, Number value) {
    return select((value < least) | (value != value), value, least);  // NOLINT(misc-redundant-expression)
  }

  struct Partial {
    double least = infinity<double>;

    KOKKOS_FORCEINLINE_FUNCTION void merge(const Partial& other) {
      least = least_or_nan<Pack<double, 1>>(least, other.least)[0];
    }
  };

  struct Running {
    Pack<double> least = infinity<double>;

    template <int Count>
    KOKKOS_FORCEINLINE_FUNCTION void add(const Pack<double> (&values)[Count]) {
      KEEL_UNROLL
      for (int k = 0; k < Count; ++k) least = least_or_nan(least, sign > 0 ? values[k] : -values[k]);
    }

    KOKKOS_FORCEINLINE_FUNCTION Partial total() const {
      Partial partial;
      for (int lane = 0; lane < native_width<double>; ++lane) partial.merge({least[lane]});
      return partial;
    }
  };

  /// Which NaN, or which zero, is left would depend on the order.
  KOKKOS_FORCEINLINE_FUNCTION static double result(const Partial& partial, std::int64_t /*points*/) {
    return partial.least <= infinity<double> ? sign * partial.least + 0.0 : quiet_nan<double>;
  }
};

struct ProductOperation {
  static constexpr double neutral = 1;

  /// The exponent is kept apart, so that nothing overflows on the way.
  struct Partial {
    double mantissa = 1;
    std::int64_t exponent = 0;

    KOKKOS_FORCEINLINE_FUNCTION void multiply(double factor) {
      int more = 0;
      mantissa *= frexp(factor, &more);
      exponent += more;
    }

    KOKKOS_FORCEINLINE_FUNCTION void merge(const Partial& other) {
      const double product = mantissa * other.mantissa;
      *this = {1, exponent + other.exponent};
      multiply(product);
    }

    template <int Count>
    KOKKOS_FORCEINLINE_FUNCTION void add(const Pack<double> (&values)[Count]) {
      Partial batch;
      KEEL_UNROLL
      for (int k = 0; k < Count; ++k) {
        for (int lane = 0; lane < native_width<double>; ++lane) batch.multiply(values[k][lane]);
      }
      merge(batch);
    }

    KOKKOS_FORCEINLINE_FUNCTION Partial total() const { return *this; }
  };
  using Running = Partial;

  KOKKOS_FORCEINLINE_FUNCTION static double result(const Partial& product, std::int64_t /*points*/) {
    constexpr std::int64_t beyond_range = 4096;
    return ldexp(product.mantissa, int(min(max(product.exponent, -beyond_range), +beyond_range)));
  }
};

template <class TermOperation, class Expression>
struct Term {
  using Operation = TermOperation;
  Expression expression;
};

/// Terms in depth-first order, and their names.
template <class... Terms>
struct NamedTerms {
  std::tuple<Terms...> terms;
  ReductionResults names;
};

template <class Operation, class Expression>
NamedTerms<Term<Operation, Expression>> named_term(std::string name, const Expression& expression) {
  return {{{expression}}, ReductionResults(std::move(name))};
}

template <class... Terms>
NamedTerms<Terms...> named_terms(const std::tuple<Terms...>& terms, ReductionResults names) {
  return {terms, std::move(names)};
}

}  // namespace detail

/// An expression is a KOKKOS_LAMBDA that takes a point's indices and returns a number. A NaN at any point makes its
/// result NaN. Without points, avg is NaN, sum 0, prod 1, min infinity and max minus infinity.
namespace reduce {

template <class Expression>
auto avg(std::string name, const Expression& expression) {
  return detail::named_term<detail::SumOperation<true>>(std::move(name), expression);
}

template <class Expression>
auto sum(std::string name, const Expression& expression) {
  return detail::named_term<detail::SumOperation<false>>(std::move(name), expression);
}

/// Alone among the operations, its last bits depend on the number of threads and ranks.
template <class Expression>
auto prod(std::string name, const Expression& expression) {
  return detail::named_term<detail::ProductOperation>(std::move(name), expression);
}

template <class Expression>
auto min(std::string name, const Expression& expression) {
  return detail::named_term<detail::ExtremeOperation<1>>(std::move(name), expression);
}

template <class Expression>
auto max(std::string name, const Expression& expression) {
  return detail::named_term<detail::ExtremeOperation<-1>>(std::move(name), expression);
}

/// Members are terms or further groups.
template <class... Members>
auto group(std::string name, const Members&... members) {
  return detail::named_terms(std::tuple_cat(members.terms...), ReductionResults(std::move(name), {members.names...}));
}

}  // namespace reduce
}  // namespace keel
