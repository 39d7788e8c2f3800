#include <fcntl.h>
#include <unistd.h>

#include <keel/core/device.hpp>
#include <keel/io/staged_file.hpp>

namespace keel {
namespace {

void require_disk_space(const std::filesystem::path& path, double bytes) {
  std::error_code unknown;
  const auto free = double(std::filesystem::space(path.parent_path(), unknown).available);
  if (unknown || bytes <= free) return;
  throw InputError(path.string(), " needs ", bytes_text(bytes), " of disk space, but ", bytes_text(free), " are free");
}

}  // namespace

StagedFile::StagedFile(const Communicator& comm, const std::filesystem::path& path, const Provenance& provenance,
                       IfExists if_exists, double bytes)
    : comm_(comm) {
  std::string target;
  comm.on_root([&] {
    check_output_path(path, if_exists);
    target = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    if (std::filesystem::exists(target) && !std::filesystem::is_regular_file(target)) {
      throw InputError(path.string(), " is not a regular file");
    }
    require_disk_space(target, bytes);
  });
  comm.broadcast(target);
  path_ = target;
  partial_path_ = target + ".keel-partial";
  file_ = Hdf5File::create(comm, partial_path_, provenance, IfExists::replace);
  try {
    file_->reserve(bytes);
  } catch (const Error&) {
    discard();
    throw;
  }
}

void StagedFile::discard() const {
  std::error_code ignored;
  if (comm_.is_root()) std::filesystem::remove(partial_path_, ignored);
}

void StagedFile::close() {
  if (file_) file_->flush();
  file_.reset();
}

void StagedFile::finish() {
  close();
  comm_.on_root([&] { std::filesystem::rename(partial_path_, path_); });
}

void StagedFile::finish_on_disk() {
  close();
  comm_.barrier();
  comm_.on_root([&] {
    const int descriptor = ::open(partial_path_.c_str(), O_RDONLY | O_CLOEXEC);
    const bool is_synced = descriptor >= 0 && fsync(descriptor) == 0;
    if (descriptor >= 0) ::close(descriptor);
    if (!is_synced) throw Error("cannot write ", path_.string(), " to the disk");
  });
  finish();
}

}  // namespace keel
