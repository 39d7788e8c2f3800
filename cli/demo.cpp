#include <algorithm>
#include <filesystem>
#include <iostream>

#include "command.hpp"

namespace keel::cli {
namespace {

/// Marks a folder whose files the demo made, and so may replace.
constexpr const char* demo_marker = ".keel-demo";

class DemoCommand : public Command {
 public:
  void add_options(CLI::App& app) override {
    app.add_option("--directory", directory_, "Where the files go")->type_name("DIR")->capture_default_str();
  }

  Json run(const Context& context) override {
    const bool may_replace = enter_directory(context.comm) || context.if_exists == IfExists::replace;
    std::vector<CommandInfo> parts;
    for (const auto& entry : commands()) {
      if (!entry.second.demo.empty()) parts.push_back(entry.second);
    }
    std::stable_sort(parts.begin(), parts.end(), [](auto& a, auto& b) { return a.demo_order < b.demo_order; });

    Json made = Json::object();
    for (const CommandInfo& part : parts) {
      Arguments arguments{part.name};
      arguments.insert(arguments.end(), part.demo.begin(), part.demo.end());
      if (part.writes_hdf5) arguments.insert(arguments.end(), {"--output", part.name + ".h5"});
      if (part.draws) arguments.insert(arguments.end(), {"--picture", part.name + ".png"});
      if (context.comm.is_root()) std::cerr << "keel " << as_shell_words(arguments) << '\n';
      if (may_replace) arguments.emplace_back("--force");
      for (const std::string& file : run_command(context.comm, arguments).files) {
        made[part.name].push_back((std::filesystem::path(directory_) / file).string());
      }
    }
    return made;
  }

 private:
  /// Returns whether the folder is the demo's own: new, empty, or made by an earlier demo.
  bool enter_directory(const Communicator& comm) const {
    const std::filesystem::path folder = directory_;
    bool is_own = false;
    comm.on_root([&] {
      std::error_code error;
      std::filesystem::create_directories(folder, error);
      if (error) throw InputError("--directory: cannot make ", directory_, ": ", error.message());
      is_own = std::filesystem::is_empty(folder) || std::filesystem::exists(folder / demo_marker);
      if (is_own) std::ofstream(folder / demo_marker).flush();
    });
    comm.broadcast(is_own);
    comm.collectively([&] { std::filesystem::current_path(folder); });
    return is_own;
  }

  static std::string as_shell_words(Arguments words) {
    for (std::string& word : words) {
      if (word.find_first_of(" ()*<>?&|") != std::string::npos) word = concat('\'', word, '\'');
    }
    return join(words, " ");
  }

  std::string directory_ = "keel-demo";
};

const Registration<DemoCommand> demo_registration(
    {.name = "demo", .summary = "Run each part on a small example", .writes_hdf5 = false, .draws = false});

}  // namespace
}  // namespace keel::cli
