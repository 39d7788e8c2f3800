#include <keel/io/maps/files.hpp>

namespace keel::maps {
namespace {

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

SweepFile::SweepFile(const Communicator& comm, const Destination& destination, const std::vector<double>& parameters,
                     std::int64_t keep, bool has_exponents)
    : StagedFile(comm, destination.path, {"sweep", 1, destination.options}, destination.if_exists,
                 8 * double(parameters.size()) * (double(keep) + 1 + has_exponents)),
      has_exponents_(has_exponents) {
  file().write_vector("/r", parameters);
  file().create_dataset<double>("/orbit", {keep, std::ssize(parameters)});
  if (has_exponents) file().create_dataset<double>("/lyapunov", {std::ssize(parameters)});
}

void SweepFile::write(const SweepPiece<double>& piece) {
  write_piece(comm(), file().dataset("/orbit"), 1, piece.parameters, piece.orbit);
  if (has_exponents_) write_piece(comm(), file().dataset("/lyapunov"), 0, piece.parameters, piece.exponents);
}

EscapeFile::EscapeFile(const Communicator& comm, const Destination& destination, const std::vector<double>& xs,
                       const std::vector<double>& ys)
    : StagedFile(comm, destination.path, {"escape_time", 1, destination.options}, destination.if_exists,
                 4 * double(xs.size()) * double(ys.size()) + 8 * double(xs.size() + ys.size())) {
  file().write_vector("/cx", xs);
  file().write_vector("/cy", ys);
  file().create_dataset<int>("/count", {std::ssize(ys), std::ssize(xs)});
}

void EscapeFile::write(const EscapePiece& piece) {
  write_piece(comm(), file().dataset("/count"), 0, piece.rows, piece.counts);
}

}  // namespace keel::maps
