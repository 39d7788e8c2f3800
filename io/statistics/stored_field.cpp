#include <algorithm>
#include <keel/core/device.hpp>
#include <keel/core/math.hpp>
#include <keel/io/statistics/stored_field.hpp>
#include <numeric>

namespace keel {
namespace {

/// A failure to read is the fault of the user's file.
Hdf5Id opened(hid_t id, const std::string& action) {
  try {
    return {id, action};
  } catch (const Error& error) {
    throw InputError(error.what());
  }
}

Hdf5Id open_dataset(const Hdf5File& file, const std::string& path, const std::string& name,
                    hid_t access = H5P_DEFAULT) {
  const QuietHdf5 quiet;
  return opened(H5Dopen2(file.id(), path.c_str(), access), "cannot read " + name);
}

bool is_number(hid_t type) { return H5Tget_class(type) == H5T_INTEGER || H5Tget_class(type) == H5T_FLOAT; }

bool is_dimension_placeholder(const Hdf5Dataset& dataset) {
  try {
    return dataset.has_attribute("NAME") &&
           dataset.text_attribute("NAME").starts_with("This is a netCDF dimension but not a netCDF variable");
  } catch (const InputError&) {
    return false;  // A NAME that is not text is the user's own.
  }
}

std::vector<long double> attribute_numbers(hid_t dataset, const char* key, const std::string& name) {
  if (H5Aexists(dataset, key) <= 0) return {};
  const std::string action = concat("cannot read the attribute ", key, " of ", name);
  const Hdf5Id attribute = opened(H5Aopen(dataset, key, H5P_DEFAULT), action);
  std::vector<long double> values(H5Sget_simple_extent_npoints(opened(H5Aget_space(attribute), action)));
  if (!values.empty() && H5Aread(attribute, H5T_NATIVE_LDOUBLE, values.data()) < 0) {
    throw InputError(action, ": it is not a number; reading raw values ignores it");
  }
  return values;
}

/// The stored value that an attribute means, if there is one.
template <class Stored>
std::optional<Stored> as_stored(long double value, bool is_marked_unsigned) {
  if constexpr (std::is_integral_v<Stored>) {
    using Limits = std::numeric_limits<Stored>;
    if (is_marked_unsigned && value > Limits::max()) value += 2.0L * Limits::min();
    if (!(value >= Limits::min() && value <= Limits::max()) || value != std::floor(value)) return std::nullopt;
  }
  return Stored(value);
}

}  // namespace

std::vector<std::string> numeric_datasets(const Hdf5File& file) {
  const QuietHdf5 quiet;
  std::vector<std::string> links, paths;
  const auto collect = [](hid_t /*group*/, const char* path, const H5L_info_t* link, void* list) -> herr_t {
    if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(list)->push_back(concat('/', path));
    return 0;
  };
  if (H5Lvisit(file.id(), H5_INDEX_NAME, H5_ITER_INC, collect, &links) < 0) {
    opened(H5I_INVALID_HID, "cannot list the contents of " + file.name());
  }
  for (const std::string& path : links) {
    const std::string action = concat("cannot read ", file.name(), ':', path);
    const Hdf5Id object = opened(H5Oopen(file.id(), path.c_str(), H5P_DEFAULT), action);
    if (H5Iget_type(object) != H5I_DATASET || !is_number(opened(H5Dget_type(object), action))) continue;
    if (!is_dimension_placeholder(file.dataset(path))) paths.push_back(path);
  }
  return paths;
}

std::int64_t Block::size() const {
  return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies());
}

StoredField::StoredField(const Hdf5File& file, const std::string& path, Decoding decoding)
    : name_(file.dataset(path).name()),
      dataset_(open_dataset(file, path, name_)),
      type_(opened(H5Dget_type(dataset_), "cannot read the type of " + name_)),
      shape_(file.dataset(path).shape()),
      chunk_(shape_.size(), 1) {
  const QuietHdf5 quiet;
  const std::string action = "cannot read " + name_;
  if (H5Tget_class(type_) == H5T_ENUM) type_ = opened(H5Tget_super(type_), action);
  if (!is_number(type_)) throw InputError(name_, " holds neither integers nor real floating-point numbers");
  if (H5Tget_class(type_) == H5T_FLOAT && H5Tget_size(type_) == 2) {
    half_values_.resize(1 << 16);
    std::vector<std::uint16_t> patterns(half_values_.size());
    std::iota(patterns.begin(), patterns.end(), 0);
    std::memcpy(half_values_.data(), patterns.data(), 2 * patterns.size());
    check_hdf5(H5Tconvert(type_, H5T_NATIVE_FLOAT, patterns.size(), half_values_.data(), nullptr, H5P_DEFAULT), action);
  }
  const Hdf5Id creation = opened(H5Dget_create_plist(dataset_), action);
  inspect_storage(creation, action);
  if (decoding == Decoding::apply) read_conventions(file, file.dataset(path), creation);

  // A chunk that is read in parts is unpacked once if it stays in the cache, which is sized as a dataset is opened.
  const Hdf5Id access(H5Pcreate(H5P_DATASET_ACCESS), action);
  const std::size_t chunk_bytes = Block{{}, chunk_}.size() * H5Tget_size(type_);
  // Without the cache, each row of a chunk is a read of its own.
  const bool has_short_rows = !chunk_.empty() && chunk_.back() < 4096 && chunk_bytes <= 64 << 20;
  H5Pset_chunk_cache(access, 1, H5Pget_nfilters(creation) > 0 || has_short_rows ? chunk_bytes : 0, 1);
  {
    const Hdf5Id closed = std::move(dataset_);
  }
  dataset_ = open_dataset(file, path, name_, access);
}

void StoredField::inspect_storage(hid_t creation, const std::string& action) {
  double count = 1;
  for (const std::int64_t extent : shape_) count *= double(std::uint64_t(extent));
  const bool is_elsewhere = H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0;
  if (count > 0x1p60 || (count > 0x1p38 && !is_elsewhere && count > 1e4 * double(H5Dget_storage_size(dataset_)))) {
    throw InputError(name_, " claims ", count, " values, but the file holds only ",
                     bytes_text(double(H5Dget_storage_size(dataset_))), " of them");
  }
  if (H5Pget_layout(creation) != H5D_CHUNKED) return;
  std::vector<hsize_t> extents(shape_.size());
  check_hdf5(H5Pget_chunk(creation, int(extents.size()), extents.data()), action);
  chunk_.assign(extents.begin(), extents.end());
  for (int k = 0; k < H5Pget_nfilters(creation); ++k) {
    char filter_name[64] = {};
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, k, nullptr, nullptr, nullptr, sizeof(filter_name) - 1, filter_name, nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    absent_filter_ = concat("it needs the HDF5 filter ", filter, " \"", filter_name,
                            "\"; install that plugin, or name its folder in HDF5_PLUGIN_PATH");
  }
}

void StoredField::read_conventions(const Hdf5File& file, const Hdf5Dataset& dataset, hid_t creation) {
  const auto one_number = [&](const char* key, double otherwise) {
    const std::vector<long double> values = attribute_numbers(dataset_, key, name_);
    if (values.size() > 1 || (!values.empty() && !std::isfinite(values[0]))) {
      throw InputError("the attribute ", key, " of ", name_,
                       " is not one finite number; reading raw values ignores it");
    }
    return values.empty() ? otherwise : double(values[0]);
  };
  scale_ = one_number("scale_factor", 1);
  offset_ = one_number("add_offset", 0);
  is_marked_unsigned_ =
      dataset.has_attribute("_Unsigned") && dataset.text_attribute("_Unsigned").find_first_of("tT") == 0;
  missing_values_ = attribute_numbers(dataset_, "_FillValue", name_);

  // Without that attribute netCDF fills unwritten values with a default, which marks them except in bytes.
  H5D_fill_value_t fill = H5D_FILL_VALUE_UNDEFINED;
  H5Pfill_value_defined(creation, &fill);
  if (missing_values_.empty() && fill == H5D_FILL_VALUE_USER_DEFINED && H5Tget_size(type_) > 1 &&
      file.has_attribute("_NCProperties")) {
    H5Pget_fill_value(creation, H5T_NATIVE_LDOUBLE, &missing_values_.emplace_back());
  }
  for (const long double value : attribute_numbers(dataset_, "missing_value", name_)) missing_values_.push_back(value);
}

bool StoredField::holds_plain_floats() const {
  return is_plain() && H5Tget_class(type_) == H5T_FLOAT && H5Tget_size(type_) == sizeof(float);
}

void StoredField::read_as(hid_t type, const Block& block, void* values) const {
  const QuietHdf5 quiet;
  const std::string action = "cannot read " + name_;
  const std::vector<hsize_t> offset(block.offset.begin(), block.offset.end()),
      extents(block.extents.begin(), block.extents.end());
  const Hdf5Id source = opened(H5Dget_space(dataset_), action);
  const Hdf5Id target = opened(H5Screate_simple(int(extents.size()), extents.data(), nullptr), action);
  if (!extents.empty()) {
    check_hdf5(H5Sselect_hyperslab(source, H5S_SELECT_SET, offset.data(), nullptr, extents.data(), nullptr), action);
  }
  if (H5Dread(dataset_, type, target, source, H5P_DEFAULT, values) >= 0) return;
  if (!absent_filter_.empty()) throw InputError(action, ": ", absent_filter_);
  opened(H5I_INVALID_HID, action);
}

void StoredField::read(const Block& block, float* values) const { read_as(H5T_NATIVE_FLOAT, block, values); }

void StoredField::read(const Block& block, double* values, std::span<std::int64_t> missing) {
  const std::int64_t count = block.size();
  const std::size_t bytes = H5Tget_size(type_);
  const bool is_float = H5Tget_class(type_) == H5T_FLOAT;
  if (is_float && bytes > sizeof(float) && is_plain()) return read_as(H5T_NATIVE_DOUBLE, block, values);

  // HDF5 only swaps bytes here: its conversions between types of another byte order go bit by bit.
  stored_.resize(std::max(stored_.size(), count * sizeof(double)));
  const auto read_and_decode = [&](auto kind, hid_t type) {
    read_as(type, block, stored_.data());
    decode(reinterpret_cast<const decltype(kind)*>(stored_.data()), count, values, missing);
  };
  if (!half_values_.empty()) {
    auto* floats = reinterpret_cast<float*>(stored_.data());
    auto* patterns = reinterpret_cast<std::uint16_t*>(floats + count);
    read_as(type_, block, patterns);
    std::transform(patterns, patterns + count, floats, [&](std::uint16_t pattern) { return half_values_[pattern]; });
    decode(floats, count, values, missing);
  } else if (is_float) {
    bytes <= 4 ? read_and_decode(float{}, H5T_NATIVE_FLOAT) : read_and_decode(double{}, H5T_NATIVE_DOUBLE);
  } else if (H5Tget_sign(type_) == H5T_SGN_NONE) {
    bytes == 1   ? read_and_decode(std::uint8_t{}, H5T_NATIVE_UINT8)
    : bytes == 2 ? read_and_decode(std::uint16_t{}, H5T_NATIVE_UINT16)
    : bytes <= 4 ? read_and_decode(std::uint32_t{}, H5T_NATIVE_UINT32)
                 : read_and_decode(std::uint64_t{}, H5T_NATIVE_UINT64);
  } else {
    bytes == 1   ? read_and_decode(std::int8_t{}, H5T_NATIVE_INT8)
    : bytes == 2 ? read_and_decode(std::int16_t{}, H5T_NATIVE_INT16)
    : bytes <= 4 ? read_and_decode(std::int32_t{}, H5T_NATIVE_INT32)
                 : read_and_decode(std::int64_t{}, H5T_NATIVE_INT64);
  }
}

template <class Stored>
void StoredField::decode(const Stored* stored, std::int64_t count, double* values,
                         std::span<std::int64_t> missing) const {
  const double scale = scale_, offset = offset_;
  const auto unpack = [&](auto kind) {
    // A fused product would make the values depend on the compiler's flags.
    for (std::int64_t k = 0; k < count; ++k) values[k] = double(decltype(kind)(stored[k])) * scale;
    if (offset != 0) std::for_each(values, values + count, [offset](double& value) { value += offset; });
  };
  if constexpr (std::is_integral_v<Stored>) {
    is_marked_unsigned_ ? unpack(std::make_unsigned_t<Stored>{}) : unpack(Stored{});
  } else {
    unpack(Stored{});
  }

  std::vector<Stored> done;
  const std::int64_t length = count / std::int64_t(missing.size());
  for (const long double value : missing_values_) {
    const std::optional<Stored> found = as_stored<Stored>(value, is_marked_unsigned_);
    const bool is_nan = std::isnan(value);
    const auto matches = [is_nan, mark = found.value_or(0)](Stored x) {
      return (x == mark) | (is_nan & std::isnan(float(x)));
    };
    if (!found || std::any_of(done.begin(), done.end(), matches)) continue;
    done.push_back(*found);
    for (std::size_t stretch = 0; stretch < missing.size(); ++stretch) {
      std::int64_t marked = 0;
      for (std::int64_t k = stretch * length, end = k + length; k < end; ++k) {
        marked += matches(stored[k]);
        values[k] = matches(stored[k]) ? quiet_nan<double> : values[k];
      }
      missing[stretch] += marked;
    }
  }
}

}  // namespace keel
