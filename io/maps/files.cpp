#include <keel/core/device.hpp>
#include <keel/io/maps/files.hpp>

namespace keel::maps {
namespace {

void require_disk_space(const std::filesystem::path& path, double bytes) {
  std::error_code unknown;
  const auto free = double(std::filesystem::space(path.parent_path(), unknown).available);
  if (unknown || bytes <= free) return;
  throw InputError(path.string(), " needs ", bytes_text(bytes), " of disk space, but ", bytes_text(free), " are free");
}

/// The piece's indices along `axis`, and all of every other axis.
Hdf5Id select_piece(const Hdf5Dataset& dataset, int axis, const Piece& piece, std::size_t values) {
  const std::string action = "cannot select a piece of " + dataset.name();
  const Shape shape = dataset.shape();
  Hdf5Id space(H5Dget_space(dataset.id()), action);
  check_hdf5(H5Sselect_none(space), action);
  const auto add_blocks = [&](std::int64_t first, std::int64_t blocks, std::int64_t length) {
    if (values == 0 || blocks == 0 || length == 0) return;
    std::vector<hsize_t> start(shape.size(), 0), stride(shape.size(), 1), count(shape.size(), 1);
    std::vector<hsize_t> block(shape.begin(), shape.end());
    start[axis] = first;
    stride[axis] = piece.stride;
    count[axis] = blocks;
    block[axis] = length;
    check_hdf5(H5Sselect_hyperslab(space, H5S_SELECT_OR, start.data(), stride.data(), count.data(), block.data()),
               action);
  };
  const std::int64_t rest = piece.count % piece.block;
  add_blocks(piece.first, piece.count / piece.block, piece.block);
  add_blocks(piece[piece.count - rest], 1, rest);
  if (H5Sget_select_npoints(space) != hssize_t(values)) {
    throw InputError(dataset.name(), " takes ", H5Sget_select_npoints(space), " values for a piece that has ", values);
  }
  return space;
}

template <class T>
void write_piece(const Communicator& comm, Hdf5Dataset dataset, int axis, const Piece& piece,
                 std::span<const T> values) {
  const Hdf5Id selection = comm.collectively([&] { return select_piece(dataset, axis, piece, values.size()); });
  dataset.write_selection(values.data(), selection);
}

}  // namespace

StagedFile::StagedFile(const Communicator& comm, const Destination& destination, const std::string& format,
                       double bytes)
    : comm_(comm) {
  std::string target;
  comm.on_root([&] {
    check_output_path(destination.path, destination.if_exists);
    target = std::filesystem::weakly_canonical(std::filesystem::absolute(destination.path));
    if (std::filesystem::exists(target) && !std::filesystem::is_regular_file(target)) {
      throw InputError(destination.path.string(), " is not a regular file");
    }
    require_disk_space(target, bytes);
  });
  comm.broadcast(target);
  path_ = target;
  partial_path_ = target + ".keel-partial";
  file_ = Hdf5File::create(comm, partial_path_, {format, 1, destination.options}, IfExists::replace);
}

StagedFile::~StagedFile() {
  std::error_code ignored;
  if (comm_.is_root()) std::filesystem::remove(partial_path_, ignored);
}

void StagedFile::finish() {
  file_.value().flush();
  file_.reset();
  comm_.on_root([&] { std::filesystem::rename(partial_path_, path_); });
}

SweepFile::SweepFile(const Communicator& comm, const Destination& destination, const std::vector<double>& parameters,
                     std::int64_t keep, bool has_exponents)
    : StagedFile(comm, destination, "sweep", 8 * double(parameters.size()) * (double(keep) + 1 + has_exponents)),
      has_exponents_(has_exponents) {
  file_->write_vector("/r", parameters);
  file_->create_dataset<double>("/orbit", {keep, std::ssize(parameters)});
  if (has_exponents) file_->create_dataset<double>("/lyapunov", {std::ssize(parameters)});
}

void SweepFile::write(const SweepPiece<double>& piece) {
  write_piece(comm_, file_.value().dataset("/orbit"), 1, piece.parameters, piece.orbit);
  if (has_exponents_) write_piece(comm_, file_->dataset("/lyapunov"), 0, piece.parameters, piece.exponents);
}

EscapeFile::EscapeFile(const Communicator& comm, const Destination& destination, const std::vector<double>& xs,
                       const std::vector<double>& ys)
    : StagedFile(comm, destination, "escape_time",
                 4 * double(xs.size()) * double(ys.size()) + 8 * double(xs.size() + ys.size())) {
  file_->write_vector("/cx", xs);
  file_->write_vector("/cy", ys);
  file_->create_dataset<int>("/count", {std::ssize(ys), std::ssize(xs)});
}

void EscapeFile::write(const EscapePiece& piece) {
  write_piece(comm_, file_.value().dataset("/count"), 0, piece.rows, piece.counts);
}

}  // namespace keel::maps
