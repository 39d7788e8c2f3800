/// What the commands of `keel` share. A command is a class in a folder of its own, made known by a `Registration`.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <keel/io/output_path.hpp>
#include <keel/parallel/communicator.hpp>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "report.hpp"

namespace keel::cli {

using Arguments = std::vector<std::string>;

/// The options common to all commands. `output` and `picture` are empty or have been checked.
struct Context {
  Communicator comm;
  std::string output{};
  std::string picture{};
  IfExists if_exists = IfExists::refuse;
  /// The options that were given, as TOML, for a file's provenance.
  std::string options{};
  /// Further files that the command wrote, for `keel demo` to list.
  mutable std::vector<std::string> side_files{};

  /// Throws an InputError on every rank unless `path`, which `option` asks for, may be written.
  void check_output(const std::string& option, const std::string& path) const;
};

class Command {
 public:
  virtual ~Command() = default;

  /// Binds the command's own options to its members. An option of type name "FILE" is an input file, which
  /// --output and --picture may not replace.
  virtual void add_options(CLI::App& app) = 0;

  /// Runs on every rank. The root's result is printed.
  virtual Json run(const Context& context) = 0;

  /// The result for people.
  virtual std::string table(const Json& result) const { return to_table(result); }
};

struct CommandInfo {
  std::string name;
  std::string summary;
  /// Whether the command takes --output and --picture.
  bool writes_hdf5 = true;
  bool draws = true;
  /// The options with which `keel demo` runs it, in the demo's folder; the demo adds --output NAME.h5 and
  /// --picture NAME.png. Empty if the command has no part in the demo.
  Arguments demo{};
  /// Demos run in rising order, so that one may read what another wrote.
  int demo_order = 0;
  std::function<std::unique_ptr<Command>()> make{};
};

/// The commands of this build, by name.
std::map<std::string, CommandInfo>& commands();

template <class ConcreteCommand>
struct Registration {
  explicit Registration(CommandInfo info) {
    info.make = [] { return std::make_unique<ConcreteCommand>(); };
    commands().emplace(info.name, info);
  }
};

/// Checks for options. Each refuses NaN and infinity.
CLI::Validator finite();
CLI::Validator positive();
CLI::Validator non_negative();

struct Outcome {
  /// What belongs on standard output.
  std::string text;
  /// The files that were written.
  std::vector<std::string> files{};
};

/// Runs a command line, less the program's name, on every rank.
Outcome run_command(const Communicator& comm, const Arguments& arguments);

}  // namespace keel::cli
