#include "command.hpp"

#include <cmath>
#include <iomanip>
#include <keel/core/version.hpp>
#include <keel/io/text_file.hpp>

#include "blame.hpp"
#include "toml_config.hpp"

namespace keel::cli {
namespace {

CLI::Validator number_check(const std::string& kind, bool (*accepts)(double)) {
  const auto check = [kind, accepts](const std::string& text) {
    const auto value = parse_number<double>(text);
    return value && std::isfinite(*value) && accepts(*value) ? "" : concat(text, " is not a ", kind, " number");
  };
  return {check, ""};
}

std::string overview() {
  std::string text = "Usage: keel COMMAND [OPTIONS]\n\n";
  for (const auto& [name, info] : commands()) text += concat("  ", std::left, std::setw(15), name, info.summary, '\n');
  return text + "\n`keel COMMAND --help` lists a command's options. Every command also runs under mpirun.\n";
}

/// Feeds a TOML file to CLI11, which lets the command line take precedence.
class TomlOptions : public CLI::ConfigTOML {
 public:
  TomlOptions(CLI::App& app, std::string command) : app_(app), command_(std::move(command)) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& /*unnamed*/) const override {
    std::vector<CLI::ConfigItem> settings;
    for (const ConfigEntry& entry : read_toml_config(app_.get_config_ptr()->as<std::string>(), command_)) {
      const std::string name = entry.option.substr(2);
      const CLI::Option* option = app_.get_option_no_throw(entry.option);
      if (!option) option = app_.get_option_no_throw(name);
      if (!option || !option->get_configurable()) {
        throw InputError(entry.place, ": ", command_, " has no option ", name);
      }
      settings.push_back({{}, name, entry.values});
    }
    return settings;
  }

 private:
  CLI::App& app_;
  std::string command_;
};

std::string options_as_toml(const CLI::App& app) {
  std::string text;
  for (const CLI::Option* option : app.get_options()) {
    if (option->empty() || !option->get_configurable()) continue;
    const CLI::results_t& values = option->results();
    const Json value = values.size() == 1 ? Json(values.front()) : Json(values);
    text += concat(option->get_single_name(), " = ", value.dump(-1, ' ', false, Json::error_handler_t::replace), '\n');
  }
  return text;
}

/// No file may be named both as an output and as another output or an input, even with --force.
void check_distinct_files(const CLI::App& app, const std::string& option, const std::string& path) {
  const auto resolved = [](const std::string& name) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name, ignored), ignored);
  };
  for (const CLI::Option* other : app.get_options()) {
    if (other->get_name() == option || !other->get_type_name().starts_with("FILE")) continue;
    for (const std::string& name : other->results()) {
      std::error_code ignored;
      if (resolved(name) == resolved(path) || std::filesystem::equivalent(name, path, ignored)) {
        throw InputError(option, ": ", path, " is also given as ", other->get_name(), "; choose another name");
      }
    }
  }
}

}  // namespace

std::map<std::string, CommandInfo>& commands() {
  static std::map<std::string, CommandInfo> registered;
  return registered;
}

CLI::Validator finite() {
  return number_check("finite", [](double) { return true; });
}

CLI::Validator positive() {
  return number_check("positive", [](double value) { return value > 0; });
}

CLI::Validator non_negative() {
  return number_check("non-negative", [](double value) { return value >= 0; });
}

void Context::check_output(const std::string& option, const std::string& path) const {
  comm.on_root([&] {
    blaming(option, [&] { check_output_path(path, IfExists::replace); });
    if (if_exists == IfExists::refuse && std::filesystem::exists(path)) {
      throw InputError(option, ": ", path, " exists already; --force replaces it");
    }
  });
}

Outcome run_command(const Communicator& comm, const Arguments& arguments) {
  const std::string name = arguments.empty() ? "--help" : arguments.front();
  if (name == "--help" || name == "-h" || name == "help") return {overview()};
  if (name == "--version") return {"keel " + version() + "\n"};
  if (!commands().contains(name)) throw InputError("there is no command \"", name, "\"; `keel --help` lists them");
  const CommandInfo& info = commands().at(name);

  Context context{comm};
  bool as_json = false, force = false;
  CLI::App app(info.summary, "keel " + name);
  const std::unique_ptr<Command> command = info.make();
  command->add_options(app);
  app.option_defaults()->group("Common options");
  if (info.writes_hdf5) app.add_option("--output", context.output, "Write an HDF5 file")->type_name("FILE.h5");
  if (info.draws) app.add_option("--picture", context.picture, "Draw a picture")->type_name("FILE.png");
  app.add_flag("--force", force, "Replace existing files");
  app.add_flag("--json", as_json, "Print the result as JSON");
  app.set_config("--config", "", "Read options from a file; the command line takes precedence")->type_name("FILE.toml");
  app.config_formatter(std::make_shared<TomlOptions>(app, name));

  const bool wants_help = comm.collectively([&] {
    try {
      app.parse(Arguments(arguments.rbegin(), arguments.rend() - 1));
      return false;
    } catch (const CLI::CallForHelp&) {
      return true;
    } catch (const CLI::ParseError& error) {
      throw InputError(error.what());
    }
  });
  if (wants_help) return {app.help()};

  context.if_exists = force ? IfExists::replace : IfExists::refuse;
  context.options = options_as_toml(app);
  Outcome outcome;
  for (const auto& file : {std::pair{"--output", context.output}, std::pair{"--picture", context.picture}}) {
    if (file.second.empty()) continue;
    comm.on_root([&] { check_distinct_files(app, file.first, file.second); });
    context.check_output(file.first, file.second);
    outcome.files.push_back(file.second);
  }
  const Json result = command->run(context);
  outcome.files.insert(outcome.files.end(), context.side_files.begin(), context.side_files.end());
  if (comm.is_root()) outcome.text = as_json ? to_json_text(result) : command->table(result);
  return outcome;
}

}  // namespace keel::cli
