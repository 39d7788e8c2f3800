/// The host peer: the same method as plain scalar loops over a periodic grid, with each cell reconstructed and each
/// face's flux found once.
#pragma once

#include <keel/physics/shallow_water/methods.hpp>
#include <vector>

namespace keel::perf {

template <class Method, class Real>
class PlainLoop {
  using Scalar = Pack<Real, 1>;
  using Water = shallow_water::Water<Scalar>;
  using Cell = shallow_water::Cell<Scalar>;
  using Flux = shallow_water::Flux<Scalar>;

 public:
  PlainLoop(int n, const shallow_water::Constants<Real>& constants, const std::vector<double>& bed,
            const std::vector<double>& depth)
      : n_(n), pitch_(n + 4), constants_(constants), bed_(bed.begin(), bed.end()), cells_(pitch_ * pitch_) {
    for (const double h : depth) state_.push_back({h, 0, 0});
    middle_ = state_;
    for (Axis& axis : axes_) axis = {std::vector<Flux>(cells_.size()), std::vector<Scalar>(cells_.size())};
  }

  /// Returns the largest signal rate of the new state.
  Real step(Real dt, int stages) {
    if (stages == 2) stage(dt, state_, middle_, false);
    stage(dt, stages == 2 ? middle_ : state_, state_, stages == 2);
    Scalar rate = 0;
    for (int j = 0; j < n_; ++j) {
      for (int i = 0; i < n_; ++i) {
        const std::size_t at = padded(i, j);
        const Scalar lowest =
            min(min(cells_[at - 1].bed, cells_[at + 1].bed), min(cells_[at - pitch_].bed, cells_[at + pitch_].bed));
        rate = max(rate, signal_rate(state_[j * n_ + i], cells_[at].bed, lowest, constants_));
      }
    }
    return rate[0];
  }

  Real depth(std::size_t cell) const { return state_[cell].h[0]; }

 private:
  struct Axis {
    std::vector<Flux> low_flux;
    std::vector<Scalar> level_rise;
  };

  std::size_t padded(int i, int j) const { return (j + 2) * pitch_ + i + 2; }
  int wrapped(int i) const { return i < 0 ? i + n_ : i >= n_ ? i - n_ : i; }

  /// `before` is the high face of the cell before this one, and becomes that of this one.
  template <bool along_y>
  void find_low_flux(std::size_t at, Cell& before, Real ratio) {
    const std::size_t step = along_y ? pitch_ : 1;
    const auto cell = [&](std::size_t k) { return along_y ? turned(cells_[k]) : cells_[k]; };
    const auto profile = Method::reconstruct(cell(at - step), cell(at), cell(at + step), constants_);
    axes_[along_y].level_rise[at] = profile.level_rise;
    axes_[along_y].low_flux[at] = shallow_water::face_flux<Method>(
        before, profile.low, adjacent(cells_[at - step], cells_[at]), Real(0.25) / ratio, constants_);
    before = profile.high;
  }

  void stage(Real dt, const std::vector<Water>& input, std::vector<Water>& output, bool averages) {
    const Real rx = dt * constants_.inverse_dx, ry = dt * constants_.inverse_dy;
    for (int j = -2; j < n_ + 2; ++j) {
      for (int i = -2; i < n_ + 2; ++i) {
        const int from = wrapped(j) * n_ + wrapped(i);
        cells_[padded(i, j)] = to_cell(input[from], Scalar(bed_[from]), constants_);
      }
    }
    std::vector<Cell> south(pitch_, Cell{0, 0, 0, 0});
    for (int j = -1; j <= n_; ++j) {
      Cell west{0, 0, 0, 0};
      for (int i = -1; i <= n_; ++i) {
        find_low_flux<false>(padded(i, j), west, rx);
        find_low_flux<true>(padded(i, j), south[i + 1], ry);
      }
    }
    for (int j = 0; j < n_; ++j) {
      for (int i = 0; i < n_; ++i) {
        const std::size_t at = padded(i, j);
        const Water old = input[j * n_ + i];
        const auto x =
            loss_between(axes_[0].low_flux[at], axes_[0].low_flux[at + 1], old.h, axes_[0].level_rise[at], constants_);
        const auto y = loss_between(axes_[1].low_flux[at], axes_[1].low_flux[at + pitch_], old.h,
                                    axes_[1].level_rise[at], constants_);
        const Water next{max(old.h - (rx * x.mass + ry * y.mass), 0),
                         select(x.is_shut, 0, old.hu) - (rx * x.momentum + ry * y.cross_momentum),
                         select(y.is_shut, 0, old.hv) - (ry * y.momentum + rx * x.cross_momentum)};
        Water& out = output[j * n_ + i];
        out = averages ? Water{(out.h + next.h) / 2, (out.hu + next.hu) / 2, (out.hv + next.hv) / 2} : next;
      }
    }
  }

  int n_;
  std::size_t pitch_;
  shallow_water::Constants<Real> constants_;
  std::vector<Real> bed_;
  std::vector<Water> state_, middle_;
  std::vector<Cell> cells_;
  Axis axes_[2];
};

}  // namespace keel::perf
