/// Numbers in HDF5 and netCDF-4 files, whatever wrote them.
#pragma once

#include <keel/io/hdf5.hpp>
#include <span>

namespace keel {

/// The paths of the datasets of integers or floating-point numbers, without netCDF's placeholders for dimensions.
std::vector<std::string> numeric_datasets(const Hdf5File& file);

/// Whether the attributes of the CF conventions apply: `scale_factor`, `add_offset`, `_FillValue`, `missing_value`
/// and `_Unsigned`.
enum class Decoding { apply, raw };

struct Block {
  Shape offset{}, extents{};

  std::int64_t size() const;
};

/// A dataset of any numeric type, byte order, chunking and compression, read by this rank alone.
class StoredField {
 public:
  StoredField(const Hdf5File& file, const std::string& path, Decoding decoding = Decoding::apply);

  const std::string& name() const { return name_; }
  const Shape& shape() const { return shape_; }

  /// The extents that are best read whole: a chunk's, or ones.
  const Shape& chunk() const { return chunk_; }

  /// Whether `read` into floats gives the values as they are.
  bool holds_plain_floats() const;
  void read(const Block& block, float* values) const;

  /// Missing values become NaN. The block is taken as `missing.size()` equal stretches, and each entry grows by the
  /// missing values of its stretch.
  void read(const Block& block, double* values, std::span<std::int64_t> missing);

 private:
  void inspect_storage(hid_t creation, const std::string& action);
  void read_conventions(const Hdf5File& file, const Hdf5Dataset& dataset, hid_t creation);
  bool is_plain() const { return scale_ == 1 && offset_ == 0 && missing_values_.empty(); }
  void read_as(hid_t type, const Block& block, void* values) const;

  template <class Stored>
  void decode(const Stored* stored, std::int64_t count, double* values, std::span<std::int64_t> missing) const;

  std::string name_;
  Hdf5Id dataset_, type_;
  Shape shape_, chunk_;
  /// Why reading may fail, if this HDF5 lacks a filter.
  std::string absent_filter_;
  double scale_ = 1, offset_ = 0;
  bool is_marked_unsigned_ = false;
  /// Long doubles hold 64-bit integers too.
  std::vector<long double> missing_values_;
  /// The value of each 16-bit pattern, for floating-point types of that size.
  std::vector<float> half_values_;
  std::vector<std::byte> stored_;
};

}  // namespace keel
