// A subcommand's flags. CLI11 does the work, behind this class because it is slow to compile.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/program.hpp"

namespace CLI {
class App;
}

namespace weft::cli {

struct Usage {
  std::string_view name;
  std::string_view summary;
  std::string_view example;
};

class Options {
 public:
  Options(const Usage& usage, Words words);
  ~Options();

  /// A word that must be given, without a flag.
  void argument(const std::string& name, std::string& value, const std::string& help);
  void flag(const std::string& names, bool& value, const std::string& help);
  /// A whole number from 1 to `most`.
  void count(const std::string& names, std::optional<int>& value, int most,
             const std::string& help);
  /// Any text, which the help calls `shape`. What `value` holds now is the default.
  void text(const std::string& names, std::string& value, const std::string& shape,
            const std::string& help);
  /// One of `choices`. What `value` holds now is the default.
  void choice(const std::string& names, std::string& value, const Words& choices,
              const std::string& help);

  /// All that follows the subcommand's name.
  [[nodiscard]] const Words& words() const { return words_; }

  /// Both throw `Failure` for bad flags, and exit after `--help`.
  void parse();
  /// Flags end at the first word that is none. Returns that word and the rest, untouched.
  Words parse_up_to_program();

 private:
  [[noreturn]] void refuse(std::string_view reason) const;

  std::unique_ptr<CLI::App> app_;
  Words words_;
};

}  // namespace weft::cli
