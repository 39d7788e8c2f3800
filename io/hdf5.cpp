#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <keel/core/version.hpp>
#include <keel/io/hdf5.hpp>
#include <tuple>

namespace keel {
namespace {

using Hdf5Extents = std::vector<hsize_t>;

Hdf5Extents to_hdf5(const Shape& shape) { return {shape.begin(), shape.end()}; }

/// The innermost entry of HDF5's error stack, which names the cause; of a system error, only its message.
std::string hdf5_reason() {
  std::string reason = "unknown HDF5 error";
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* entry, void* text) -> herr_t {
    if (depth == 0 && entry->desc) *static_cast<std::string*>(text) = entry->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
  const std::string marker = "error message = '";
  const std::size_t start = reason.find(marker);
  if (start == std::string::npos) return reason;
  reason.erase(0, start + marker.size());
  return reason.substr(0, reason.find('\''));
}

Hdf5Id new_properties(hid_t kind) { return {H5Pcreate(kind), "cannot make an HDF5 property list"}; }

Hdf5Id new_dataspace(const Shape& shape, const hsize_t* limits = nullptr) {
  return {shape.empty() ? H5Screate(H5S_SCALAR) : H5Screate_simple(int(shape.size()), to_hdf5(shape).data(), limits),
          concat("cannot describe the shape ", join(shape, "x"))};
}

Hdf5Id with_missing_groups() {
  Hdf5Id links = new_properties(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(links, 1);
  return links;
}

/// Chunks of about a megabyte within one frame, or of a few kilobytes across tiny frames. They divide each axis
/// evenly, because HDF5 stores a partly used chunk whole.
Hdf5Extents series_chunk(const Shape& shape) {
  constexpr hsize_t most_values = 1 << 18, least_values = 512;
  Hdf5Extents chunk(shape.size(), 1);
  hsize_t values = 1;
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    const auto extent = std::max<hsize_t>(shape[axis], 1);
    const hsize_t pieces = (extent - 1) / (most_values / values) + 1;
    chunk[axis] = (extent - 1) / pieces + 1;
    values *= chunk[axis];
  }
  chunk[0] = std::max<hsize_t>(least_values / values, 1);
  return chunk;
}

Hdf5Id select_block(const Hdf5Dataset& dataset, const Shape& offset, const Shape& extents) {
  const Shape shape = dataset.shape();
  bool fits = offset.size() == shape.size() && extents.size() == shape.size();
  for (std::size_t axis = 0; fits && axis < shape.size(); ++axis) {
    fits = offset[axis] >= 0 && extents[axis] >= 0 && extents[axis] <= shape[axis] - offset[axis];
  }
  if (!fits) {
    throw InputError(dataset.name(), " is ", join(shape, "x"), " and has no block of ", join(extents, "x"), " at (",
                     join(offset, ", "), ")");
  }
  Hdf5Id space(H5Dget_space(dataset.id()), "cannot read the shape of " + dataset.name());
  if (!shape.empty()) {
    check_hdf5(
        H5Sselect_hyperslab(space, H5S_SELECT_SET, to_hdf5(offset).data(), nullptr, to_hdf5(extents).data(), nullptr),
        "cannot select a block of " + dataset.name());
  }
  return space;
}

std::string child_name(const std::string& file, const std::string& path) {
  return concat(file, path.starts_with('/') ? ":" : ":/", path);
}

/// A failure to read is the fault of the user's file.
template <class Work>
auto reading(Work&& work) {
  const QuietHdf5 quiet;
  try {
    return work();
  } catch (const Error& error) {
    throw InputError(error.what());
  }
}

template <class Work>
auto writing(const Communicator& comm, Work&& work) {
  const QuietHdf5 quiet;
  return comm.collectively(work);
}

}  // namespace

void check_hdf5(std::int64_t status, const std::string& action) {
  if (status < 0) throw Error(action, ": ", hdf5_reason());
}

Hdf5Id::Hdf5Id(hid_t id, const std::string& action) : id_(id) { check_hdf5(id, action); }

Hdf5Id::~Hdf5Id() {
  if (id_ < 0) return;
  const QuietHdf5 quiet;
  H5Idec_ref(id_);
}

QuietHdf5::QuietHdf5() {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

QuietHdf5::~QuietHdf5() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

const Communicator& Hdf5Object::writers() const {
  if (!writers_) throw InputError(name_, " is open for reading only");
  return *writers_;
}

void Hdf5Object::write_attribute(const std::string& key, hid_t type, const Shape& shape, const void* data) {
  writing(writers(), [&] {
    const std::string action = concat("cannot write the attribute ", key, " of ", name_);
    if (has_attribute(key)) check_hdf5(H5Adelete(id_, key.c_str()), action);
    const Hdf5Id attribute(H5Acreate2(id_, key.c_str(), type, new_dataspace(shape), H5P_DEFAULT, H5P_DEFAULT), action);
    if (data) check_hdf5(H5Awrite(attribute, type, data), action);
  });
}

void Hdf5Object::set_attribute(const std::string& key, const std::string& text) {
  const Hdf5Id type(H5Tcopy(H5T_C_S1), "cannot make a string type");
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  const char* characters = text.c_str();
  write_attribute(key, type, {}, static_cast<const void*>(&characters));
}

bool Hdf5Object::has_attribute(const std::string& key) const {
  return reading([&] { return H5Aexists(id_, key.c_str()) > 0; });
}

std::string Hdf5Object::text_attribute(const std::string& key) const {
  return reading([&] {
    const std::string action = concat("cannot read the attribute ", key, " of ", name_);
    const Hdf5Id attribute(H5Aopen(id_, key.c_str(), H5P_DEFAULT), action);
    const Hdf5Id type(H5Aget_type(attribute), action), space(H5Aget_space(attribute), action);
    if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1) {
      throw Error(action, ": it is not one string");
    }
    if (H5Tis_variable_str(type) > 0) {
      char* characters = nullptr;
      check_hdf5(H5Aread(attribute, type, static_cast<void*>(&characters)), action);
      std::string text = characters ? characters : "";
      H5free_memory(characters);
      return text;
    }
    std::string text(H5Tget_size(type), '\0');
    check_hdf5(H5Aread(attribute, type, text.data()), action);
    return text.substr(0, text.find('\0'));
  });
}

std::vector<double> Hdf5Object::numbers_attribute(const std::string& key) const {
  return reading([&] {
    const std::string action = concat("cannot read the attribute ", key, " of ", name_, " as numbers");
    const Hdf5Id attribute(H5Aopen(id_, key.c_str(), H5P_DEFAULT), action);
    std::vector<double> values(H5Sget_simple_extent_npoints(Hdf5Id(H5Aget_space(attribute), action)));
    if (!values.empty()) check_hdf5(H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()), action);
    return values;
  });
}

double Hdf5Object::number_attribute(const std::string& key) const {
  const std::vector<double> values = numbers_attribute(key);
  if (values.size() != 1)
    throw InputError("the attribute ", key, " of ", name_, " has ", values.size(), " values, not 1");
  return values.front();
}

Shape Hdf5Dataset::shape() const {
  return reading([&] {
    const Hdf5Id space(H5Dget_space(id_), "cannot read the shape of " + name_);
    if (H5Sget_simple_extent_type(space) == H5S_NULL) return Shape{0};
    Hdf5Extents extents(H5Sget_simple_extent_ndims(space));
    H5Sget_simple_extent_dims(space, extents.data(), nullptr);
    return Shape(extents.begin(), extents.end());
  });
}

std::size_t Hdf5Dataset::count_for_reading(std::size_t value_bytes) const {
  double count = 1;
  for (const std::int64_t extent : shape()) count *= double(extent);
  const double needed = count * double(value_bytes);
  const double memory = double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGE_SIZE));
  if (count < 0 || needed > memory) {
    throw InputError(name_, " needs ", needed / 1e9, " GB of memory; there are ", memory / 1e9, " GB");
  }
  return std::size_t(count);
}

void Hdf5Dataset::write_block(hid_t type, const void* data, const Shape& offset, const Shape& extents) {
  const Hdf5Id block = writing(writers(), [&] { return select_block(*this, offset, extents); });
  write_selected(type, data, block, extents);
}

void Hdf5Dataset::write_selected(hid_t type, const void* data, hid_t selection, const Shape& extents) {
  writing(writers(), [&] {
    const Hdf5Id transfer = new_properties(H5P_DATASET_XFER);
    if (writers().size() > 1) H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    // HDF5 wants an address even from a rank that writes nothing.
    const void* source = data ? data : &type;
    check_hdf5(H5Dwrite(id_, type, new_dataspace(extents), selection, transfer, source), "cannot write " + name_);
  });
}

void Hdf5Dataset::read_block(hid_t type, void* data, const Shape& offset, const Shape& extents) const {
  if (std::find(extents.begin(), extents.end(), 0) != extents.end()) return;
  reading([&] {
    check_hdf5(H5Dread(id_, type, new_dataspace(extents), select_block(*this, offset, extents), H5P_DEFAULT, data),
               "cannot read " + name_);
  });
}

void Hdf5Dataset::resize(std::int64_t length) {
  writing(writers(), [&] {
    Shape extents = shape();
    extents.at(0) = length;
    check_hdf5(H5Dset_extent(id_, to_hdf5(extents).data()), "cannot extend " + name_);
  });
}

Hdf5File Hdf5File::create(const Communicator& comm, const std::filesystem::path& path, const Provenance& provenance,
                          IfExists if_exists) {
  comm.on_root([&] { check_output_path(path, if_exists); });
  Hdf5Id id = writing(comm, [&] {
    const Hdf5Id access = new_properties(H5P_FILE_ACCESS);
    if (comm.size() > 1) H5Pset_fapl_mpio(access, comm.mpi(), MPI_INFO_NULL);
    // Blocks are written once, so a chunk cache would only copy them.
    H5Pset_cache(access, 0, 0, 0, 1);
    return Hdf5Id(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), "cannot create " + path.string());
  });
  Hdf5File file(std::move(id), path.string(), comm);
  file.set_attribute("keel_format", provenance.format);
  file.set_attribute("keel_format_version", provenance.format_version);
  file.set_attribute("keel_version", version());
  file.set_attribute("kokkos_version", kokkos_version());
  file.set_attribute("backend", backend_name());
  file.set_attribute("ranks", comm.size());
  file.set_attribute("options", provenance.options);
  return file;
}

Hdf5File Hdf5File::open(const std::filesystem::path& path) {
  return reading([&] {
    const std::string action = "cannot read " + path.string();
    if (access(path.c_str(), R_OK) != 0) throw Error(action, ": ", std::strerror(errno));
    if (H5Fis_hdf5(path.c_str()) <= 0) {
      const char* advice = "; `nccopy -k nc4` converts a classic netCDF file";
      throw Error(action, ": it is not an HDF5 file", path.extension() == ".nc" ? advice : "");
    }
    return Hdf5File(Hdf5Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), action), path.string(), std::nullopt);
  });
}

int Hdf5File::require_format(const std::string& format, int newest_version) const {
  if (!has_attribute("keel_format") || text_attribute("keel_format") != format) {
    throw InputError(name_, " is not a ", format, " file of Keel's");
  }
  const double found = number_attribute("keel_format_version");
  if (!(found >= 1 && found <= newest_version)) {
    throw InputError(name_, " has format version ", found, "; Keel ", version(), " reads up to ", newest_version);
  }
  return int(found);
}

bool Hdf5File::contains(const std::string& path) const {
  return reading([&] { return H5Oexists_by_name(id_, path.c_str(), H5P_DEFAULT) > 0; });
}

Hdf5Dataset Hdf5File::dataset(const std::string& path) const {
  if (!contains(path)) throw InputError(name_, " has no dataset ", path);
  return reading([&] {
    const std::string name = child_name(name_, path);
    return Hdf5Dataset(Hdf5Id(H5Dopen2(id_, path.c_str(), H5P_DEFAULT), "cannot read " + name), name, writers_);
  });
}

Hdf5Object Hdf5File::group(const std::string& path) const {
  if (!contains(path)) throw InputError(name_, " has no group ", path);
  return reading([&] {
    const std::string name = child_name(name_, path);
    return Hdf5File(Hdf5Id(H5Gopen2(id_, path.c_str(), H5P_DEFAULT), "cannot read " + name), name, writers_);
  });
}

Hdf5Object Hdf5File::create_group(const std::string& path) {
  writing(writers(), [&] {
    const Hdf5Id created(H5Gcreate2(id_, path.c_str(), with_missing_groups(), H5P_DEFAULT, H5P_DEFAULT),
                         "cannot create " + child_name(name_, path));
  });
  return group(path);
}

Hdf5Dataset Hdf5File::make_dataset(const std::string& path, hid_t type, const Shape& shape, bool grows) {
  return writing(writers(), [&] {
    const std::string name = child_name(name_, path);
    const Hdf5Id creation = new_properties(H5P_DATASET_CREATE);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    Hdf5Extents limits = to_hdf5(shape);
    if (grows) {
      limits[0] = H5S_UNLIMITED;
      H5Pset_chunk(creation, int(shape.size()), series_chunk(shape).data());
    }
    Hdf5Id id(H5Dcreate2(id_, path.c_str(), type, new_dataspace(shape, limits.data()), with_missing_groups(), creation,
                         H5P_DEFAULT),
              "cannot create " + name);
    return Hdf5Dataset(std::move(id), name, writers_);
  });
}

void Hdf5File::reserve(double bytes) {
  writers().on_root([&] {
    std::error_code is_gone;
    const std::uintmax_t used = std::filesystem::file_size(name_, is_gone);
    if (is_gone) return;
    const off_t wanted = off_t(1.02 * bytes) + 65536;
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && used + wanted > limit.rlim_cur) {
      throw Error("cannot write ", name_, ": it would pass the limit on file size, ", limit.rlim_cur, " bytes");
    }
    const int descriptor = ::open(name_.c_str(), O_WRONLY | O_CLOEXEC);
    // Keeping the size leaves HDF5's own idea of the file's end true.
    const bool is_full = descriptor >= 0 && fallocate(descriptor, FALLOC_FL_KEEP_SIZE, off_t(used), wanted) != 0 &&
                         (errno == ENOSPC || errno == EDQUOT || errno == EFBIG);
    const int cause = errno;
    if (is_full) std::ignore = ftruncate(descriptor, lseek(descriptor, 0, SEEK_END));
    if (descriptor >= 0) close(descriptor);
    if (is_full) throw Error("cannot write ", name_, ": ", std::strerror(cause));
  });
}

void Hdf5File::flush() {
  writing(writers(), [&] { check_hdf5(H5Fflush(id_, H5F_SCOPE_GLOBAL), "cannot write " + name_); });
}

}  // namespace keel
