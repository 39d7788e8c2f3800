#pragma once

#include <filesystem>

namespace keel {

/// What to do when a file to be written is already there.
enum class IfExists { refuse, replace };

/// Throws an InputError that names the cause unless `path` can be written. Changes nothing.
void check_output_path(const std::filesystem::path& path, IfExists if_exists);

}  // namespace keel
