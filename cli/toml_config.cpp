#include "toml_config.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <keel/core/error.hpp>

namespace keel::cli {
namespace {

std::string option_name(std::string_view key) {
  std::string name(key);
  for (char& c : name) c = c == '_' ? '-' : char(std::tolower(static_cast<unsigned char>(c)));
  return name;
}

void append_values(const toml::node& node, ConfigEntry& entry) {
  if (const auto* list = node.as_array()) {
    for (const toml::node& item : *list) append_values(item, entry);
  } else if (const auto* text = node.as_string()) {
    entry.values.push_back(text->get());
  } else if (const auto* integer = node.as_integer()) {
    entry.values.push_back(std::to_string(integer->get()));
  } else if (const auto* real = node.as_floating_point()) {
    entry.values.push_back(fmt::format("{}", real->get()));
  } else if (const auto* flag = node.as_boolean()) {
    entry.values.emplace_back(flag->get() ? "true" : "false");
  } else {
    throw InputError(entry.place, ": ", entry.option.substr(2), " must be text, a number, true, false or a list");
  }
}

void append_entries(const toml::table& table, const std::string& path, const std::string& command,
                    std::vector<ConfigEntry>& entries) {
  for (const auto& [key, node] : table) {
    const std::string name = option_name(key.str()), place = concat(path, ':', node.source().begin.line);
    if (node.is_table()) {
      if (name != command) throw InputError(place, ": the table [", key.str(), "] is not for the command ", command);
      append_entries(*node.as_table(), path, command, entries);
      continue;
    }
    ConfigEntry entry{"--" + name, {}, place};
    if (std::any_of(entries.begin(), entries.end(), [&](const auto& other) { return other.option == entry.option; })) {
      throw InputError(place, ": ", name, " is given twice");
    }
    append_values(node, entry);
    entries.push_back(std::move(entry));
  }
}

}  // namespace

std::vector<ConfigEntry> read_toml_config(const std::string& path, const std::string& command) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) throw InputError("--config: there is no file ", path);
  std::vector<ConfigEntry> entries;
  try {
    append_entries(toml::parse_file(path), path, command, entries);
  } catch (const toml::parse_error& mistake) {
    throw InputError(path, ':', mistake.source().begin.line, ": ", mistake.description());
  }
  return entries;
}

}  // namespace keel::cli
