/// HDF5 files, written by all ranks together or read by each rank alone. Data are host arrays in row-major order.
#pragma once

#include <hdf5.h>

#include <cstdint>
#include <keel/io/output_path.hpp>
#include <keel/parallel/communicator.hpp>
#include <optional>
#include <string>
#include <vector>

namespace keel {

/// Extents or offsets, the slowest axis first. Empty for a scalar.
using Shape = std::vector<std::int64_t>;

/// Owns an HDF5 identifier of any kind.
class Hdf5Id {
 public:
  /// Takes the result of an HDF5 call. If it failed, throws "`action`: HDF5's reason".
  Hdf5Id(hid_t id, const std::string& action);
  Hdf5Id(Hdf5Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Hdf5Id& operator=(Hdf5Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Hdf5Id();

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// Throws "`action`: HDF5's reason" if `status` is negative.
void check_hdf5(std::int64_t status, const std::string& action);

/// While it lives, HDF5 does not print its errors. The caller's own setting comes back afterwards.
class QuietHdf5 {
 public:
  QuietHdf5();
  ~QuietHdf5();
  QuietHdf5(const QuietHdf5&) = delete;
  QuietHdf5& operator=(const QuietHdf5&) = delete;

 private:
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

template <class T>
hid_t hdf5_type() {
  static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8), "keel: a 4- or 8-byte number is needed");
  if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  } else if constexpr (std::is_signed_v<T>) {
    return sizeof(T) == 4 ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64;
  } else {
    return sizeof(T) == 4 ? H5T_NATIVE_UINT32 : H5T_NATIVE_UINT64;
  }
}

/// A file, group or dataset. In a file that is being written, every call that changes it is collective, takes the
/// same names, shapes and attribute values on all ranks, and throws on all of them.
class Hdf5Object {
 public:
  hid_t id() const { return id_; }

  /// "file" or "file:/path", for messages.
  const std::string& name() const { return name_; }

  void set_attribute(const std::string& key, const std::string& text);

  template <class T>
    requires std::is_arithmetic_v<T>
  void set_attribute(const std::string& key, T value) {
    write_attribute(key, hdf5_type<T>(), {}, &value);
  }

  template <class T>
  void set_attribute(const std::string& key, const std::vector<T>& values) {
    write_attribute(key, hdf5_type<T>(), {std::int64_t(values.size())}, values.data());
  }

  bool has_attribute(const std::string& key) const;
  std::string text_attribute(const std::string& key) const;
  std::vector<double> numbers_attribute(const std::string& key) const;
  double number_attribute(const std::string& key) const;

 protected:
  Hdf5Object(Hdf5Id id, std::string name, std::optional<Communicator> writers)
      : id_(std::move(id)), name_(std::move(name)), writers_(std::move(writers)) {}

  const Communicator& writers() const;
  void write_attribute(const std::string& key, hid_t type, const Shape& shape, const void* data);

  Hdf5Id id_;
  std::string name_;
  std::optional<Communicator> writers_;
};

class Hdf5Dataset : public Hdf5Object {
 public:
  Shape shape() const;

  /// Writes this rank's block of `extents` at `offset`. A rank with nothing to write passes an extent of 0.
  template <class T>
  void write(const T* data, const Shape& offset, const Shape& extents) {
    write_block(hdf5_type<T>(), data, offset, extents);
  }

  /// Writes a block that the root holds; the other ranks' `data` is not read.
  template <class T>
  void write_from_root(const T* data, const Shape& offset, const Shape& extents) {
    write(data, offset, writers().is_root() ? extents : Shape(extents.size(), 0));
  }

  /// Writes the entries that `selection`, a dataspace of this dataset, selects. `data` holds them in row-major order.
  template <class T>
  void write_selection(const T* data, hid_t selection) {
    write_selected(hdf5_type<T>(), data, selection, {H5Sget_select_npoints(selection)});
  }

  /// Reads a block, converted to T. Not collective.
  template <class T>
  void read(T* data, const Shape& offset, const Shape& extents) const {
    read_block(hdf5_type<T>(), data, offset, extents);
  }

  template <class T>
  std::vector<T> read_all() const {
    const Shape extents = shape();
    std::vector<T> values(count_for_reading(sizeof(T)));
    read(values.data(), Shape(extents.size(), 0), extents);
    return values;
  }

  /// Sets the length of the first axis of a series.
  void resize(std::int64_t length);

 private:
  friend class Hdf5File;
  using Hdf5Object::Hdf5Object;

  std::size_t count_for_reading(std::size_t value_bytes) const;
  void write_block(hid_t type, const void* data, const Shape& offset, const Shape& extents);
  void write_selected(hid_t type, const void* data, hid_t selection, const Shape& extents);
  void read_block(hid_t type, void* data, const Shape& offset, const Shape& extents) const;
};

/// What a file of Keel's is, and what made it. Stored as attributes of the root group, with the versions of Keel and
/// Kokkos, the back end and the number of ranks.
struct Provenance {
  std::string format;
  int format_version = 1;
  /// The settings of the run, as free text.
  std::string options{};
};

class Hdf5File : public Hdf5Object {
 public:
  /// Collective.
  static Hdf5File create(const Communicator& comm, const std::filesystem::path& path, const Provenance& provenance,
                         IfExists if_exists = IfExists::refuse);

  /// For reading by this rank alone.
  static Hdf5File open(const std::filesystem::path& path);

  /// Throws unless Keel wrote this file as `format`, in a version up to `newest_version`. Returns the version.
  int require_format(const std::string& format, int newest_version) const;

  bool contains(const std::string& path) const;
  Hdf5Dataset dataset(const std::string& path) const;
  Hdf5Object group(const std::string& path) const;

  /// Groups on the way to `path` are made as needed.
  Hdf5Object create_group(const std::string& path);

  template <class T>
  Hdf5Dataset create_dataset(const std::string& path, const Shape& shape) {
    return make_dataset(path, hdf5_type<T>(), shape, false);
  }

  /// A dataset of shape (0, frame...) that grows along its first axis.
  template <class T>
  Hdf5Dataset create_series(const std::string& path, Shape frame) {
    frame.insert(frame.begin(), 0);
    return make_dataset(path, hdf5_type<T>(), frame, true);
  }

  /// A 1D dataset of values that every rank holds.
  template <class T>
  Hdf5Dataset write_vector(const std::string& path, const std::vector<T>& values) {
    const Shape shape{std::int64_t(values.size())};
    Hdf5Dataset result = create_dataset<T>(path, shape);
    result.write_from_root(values.data(), {0}, shape);
    return result;
  }

  /// Claims disk space for `bytes` more data and their index. HDF5 cannot keep a file whole once the disk fills in the
  /// middle of a write; this throws first, and leaves the file as it was.
  void reserve(double bytes);

  /// Makes all that was written so far readable, even if the program then dies.
  void flush();

 private:
  using Hdf5Object::Hdf5Object;

  Hdf5Dataset make_dataset(const std::string& path, hid_t type, const Shape& shape, bool grows);
};

}  // namespace keel
