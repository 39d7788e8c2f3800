/// A line of N values in registers, and the 1D matrices that act on it.
///
/// Nodes and quadrature points lie symmetrically, so each matrix maps the even and the odd part of a line separately,
/// for half the products. A folded line holds the (N + 1) / 2 entries of the even part, then those of the odd part.
#pragma once

#include <keel/core/backend.hpp>
#include <vector>

namespace keel::helmholtz::detail {

template <class Number, int N>
struct Line {
  Number at[N];
};

template <class Number, int N>
struct FoldedLine {
  Number at[N];
};

template <int N, class Number>
KOKKOS_FORCEINLINE_FUNCTION Line<Number, N> load_line(const Number* first, int stride) {
  Line<Number, N> line;
  KEEL_UNROLL
  for (int i = 0; i < N; ++i) line.at[i] = first[i * stride];
  return line;
}

template <class Number, int N>
KOKKOS_FORCEINLINE_FUNCTION void store_line(const Line<Number, N>& line, Number* first, int stride) {
  KEEL_UNROLL
  for (int i = 0; i < N; ++i) first[i * stride] = line.at[i];
}

template <class Number, int N>
KOKKOS_FORCEINLINE_FUNCTION FoldedLine<Number, N> fold(const Line<Number, N>& line) {
  FoldedLine<Number, N> folded;
  KEEL_UNROLL
  for (int i = 0; i < N / 2; ++i) {
    folded.at[i] = line.at[i] + line.at[N - 1 - i];
    folded.at[(N + 1) / 2 + i] = line.at[i] - line.at[N - 1 - i];
  }
  if constexpr (N % 2 == 1) folded.at[N / 2] = line.at[N / 2];
  return folded;
}

template <class Number, int N>
KOKKOS_FORCEINLINE_FUNCTION Line<Number, N> unfold(const FoldedLine<Number, N>& folded) {
  Line<Number, N> line;
  KEEL_UNROLL
  for (int i = 0; i < N / 2; ++i) {
    line.at[i] = folded.at[i] + folded.at[(N + 1) / 2 + i];
    line.at[N - 1 - i] = folded.at[i] - folded.at[(N + 1) / 2 + i];
  }
  if constexpr (N % 2 == 1) line.at[N / 2] = folded.at[N / 2];
  return line;
}

template <class Number, int N>
KOKKOS_FORCEINLINE_FUNCTION FoldedLine<Number, N> operator*(const Number& factor, FoldedLine<Number, N> line) {
  KEEL_UNROLL
  for (int i = 0; i < N; ++i) line.at[i] *= factor;
  return line;
}

/// A first derivative swaps the even and the odd part; values and second derivatives keep them.
enum class Parity { keeps, swaps };

template <class Real, int N, Parity parity>
class FoldedMatrix {
 public:
  /// From the N x N matrix, row by row.
  explicit FoldedMatrix(const std::vector<double>& full) {
    for (int row = 0; row < N; ++row) {
      const double* source = &full[(row < half ? row : row - half) * N];
      const double sign = reads_even(row) ? 1 : -1;
      for (int j = 0; j < N / 2; ++j) entries_[row][j] = Real((source[j] + sign * source[N - 1 - j]) / 2);
      if (N % 2 == 1) entries_[row][N / 2] = Real(source[N / 2]);
    }
  }

  template <class Number>
  KOKKOS_FORCEINLINE_FUNCTION FoldedLine<Number, N> operator()(const FoldedLine<Number, N>& line) const {
    return multiply<false>(line, line);
  }

  /// The product with `line`, plus `sum`.
  template <class Number>
  KOKKOS_FORCEINLINE_FUNCTION FoldedLine<Number, N> operator()(const FoldedLine<Number, N>& line,
                                                               const FoldedLine<Number, N>& sum) const {
    return multiply<true>(line, sum);
  }

 private:
  static constexpr int half = (N + 1) / 2;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr bool reads_even(int row) {
    return (row < half) == (parity == Parity::keeps);
  }

  template <bool adds, class Number>
  KOKKOS_FORCEINLINE_FUNCTION FoldedLine<Number, N> multiply(const FoldedLine<Number, N>& line,
                                                             FoldedLine<Number, N> sum) const {
    KEEL_UNROLL
    for (int row = 0; row < N; ++row) {
      const int first = reads_even(row) ? 0 : half, count = reads_even(row) ? half : N / 2;
      KEEL_UNROLL
      for (int j = 0; j < half; ++j) {
        if (j >= count) continue;
        const auto product = entries_[row][j] * line.at[first + j].lanes;
        sum.at[row].lanes = adds || j > 0 ? sum.at[row].lanes + product : product;
      }
    }
    return sum;
  }

  Real entries_[N][half];
};

}  // namespace keel::helmholtz::detail
