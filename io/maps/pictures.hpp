/// Pictures of sweeps and escape times. Each rank adds its own pieces; `draw` is collective and gives every rank the
/// same picture, whatever the number of ranks. Parameters and coordinates are taken to be evenly spaced.
#pragma once

#include <keel/io/plot.hpp>
#include <keel/parallel/communicator.hpp>
#include <keel/physics/maps/piece.hpp>

namespace keel::maps {

/// Shades each pixel by the share of the iterates that fall in it. Lyapunov exponents go in a panel below.
class BifurcationDiagram {
 public:
  BifurcationDiagram(std::string title, const PlotAxis& parameter, PlotAxis state, std::int64_t points,
                     bool has_exponents);

  /// Takes orbits of one component.
  void add(const SweepPiece<double>& piece);
  Image draw(const Communicator& comm) const;

 private:
  Image draw_exponents(const Communicator& comm) const;

  std::string title_;
  PlotAxis parameter_, state_;
  std::int64_t points_, bins_;
  /// For each bin of parameters, the iterates in each row and then those outside the picture.
  std::vector<std::int64_t> hits_;
  /// The largest exponent of each bin.
  std::vector<double> exponents_;
};

/// Colours points by the logarithm of their count; those at the limit are black. A grid of more than 4096 points a
/// side is sampled, and a small one is enlarged.
class EscapePicture {
 public:
  EscapePicture(std::string title, const PlotAxis& x, const PlotAxis& y, std::int64_t nx, std::int64_t ny, int limit);

  void add(const EscapePiece& piece);
  Image draw(const Communicator& comm);

 private:
  std::string title_;
  PlotAxis x_, y_;
  std::int64_t nx_, ny_;
  int limit_, columns_, rows_;
  std::vector<int> counts_;
};

}  // namespace keel::maps
