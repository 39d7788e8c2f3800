#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <keel/core/error.hpp>
#include <keel/io/output_path.hpp>

namespace keel {

void check_output_path(const std::filesystem::path& path, IfExists if_exists) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw InputError(path.string(), " is a folder");
  const bool exists = std::filesystem::exists(path, ignored);
  if (exists && if_exists == IfExists::refuse) throw InputError(path.string(), " exists already");
  const std::filesystem::path target = exists ? path : path.parent_path() / ".";
  if (access(target.c_str(), W_OK) != 0) throw InputError("cannot write ", path.string(), ": ", std::strerror(errno));
}

}  // namespace keel
