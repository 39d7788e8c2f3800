/// The HDF5 files of sweeps and escape times, written piece by piece. Every call is collective.
#pragma once

#include <keel/io/staged_file.hpp>
#include <keel/physics/maps/piece.hpp>

namespace keel::maps {

/// Where a file goes, and the settings of the run for its provenance.
struct Destination {
  std::filesystem::path path;
  IfExists if_exists = IfExists::refuse;
  std::string options{};
};

/// Holds /r, /orbit as (keep, points), and /lyapunov if there are exponents.
class SweepFile : public StagedFile {
 public:
  SweepFile(const Communicator& comm, const Destination& destination, const std::vector<double>& parameters,
            std::int64_t keep, bool has_exponents);

  void write(const SweepPiece<double>& piece);

 private:
  bool has_exponents_;
};

/// Holds /cx, /cy, and /count as (ny, nx).
class EscapeFile : public StagedFile {
 public:
  EscapeFile(const Communicator& comm, const Destination& destination, const std::vector<double>& xs,
             const std::vector<double>& ys);

  void write(const EscapePiece& piece);
};

}  // namespace keel::maps
