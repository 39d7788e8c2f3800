/// The HDF5 files of sweeps and escape times, written piece by piece. Every call is collective.
#pragma once

#include <keel/io/hdf5.hpp>
#include <keel/physics/maps/piece.hpp>

namespace keel::maps {

/// Where a file goes, and the settings of the run for its provenance.
struct Destination {
  std::filesystem::path path;
  IfExists if_exists = IfExists::refuse;
  std::string options{};
};

/// A file that gets its name only from `finish`. Until then it is NAME.keel-partial, and an older file stays as it is.
class StagedFile {
 public:
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  /// The root group, for attributes.
  Hdf5Object& root() { return *file_; }

  void finish();

 protected:
  /// Throws an InputError if the disk has no room for `bytes`.
  StagedFile(const Communicator& comm, const Destination& destination, const std::string& format, double bytes);
  ~StagedFile();

  Communicator comm_;
  std::filesystem::path path_, partial_path_;
  std::optional<Hdf5File> file_;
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
