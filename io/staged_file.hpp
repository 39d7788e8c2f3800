#pragma once

#include <keel/io/hdf5.hpp>

namespace keel {

/// An HDF5 file that gets its name only from `finish`. Until then it is NAME.keel-partial, and an older file stays as
/// it is. Collective.
class StagedFile {
 public:
  /// Throws an InputError if the disk has no room for `bytes`.
  StagedFile(const Communicator& comm, const std::filesystem::path& path, const Provenance& provenance,
             IfExists if_exists, double bytes);
  ~StagedFile() { discard(); }
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  const Communicator& comm() const { return comm_; }
  Hdf5File& file() { return file_.value(); }

  /// The file's datasets and groups must have gone out of scope.
  void finish();

  /// Also waits for the disk, so that a crash of the machine cannot leave the name on data that never got there.
  void finish_on_disk();

 private:
  void close();
  void discard() const;

  Communicator comm_;
  std::filesystem::path path_, partial_path_;
  std::optional<Hdf5File> file_;
};

}  // namespace keel
