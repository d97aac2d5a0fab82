#include "cli/options.hpp"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <utility>

#include "base/text.hpp"
#include "cli/failure.hpp"

namespace weft::cli {
namespace {

class FormatterWithProgram final : public CLI::Formatter {
  std::string make_usage(const CLI::App* /*app*/, std::string name) const override {
    return fmt::format("Usage: {} [OPTIONS] PROGRAM [ARGUMENT...]\n", name);
  }
};

}  // namespace

Options::Options(const Usage& usage, Words words)
    : app_{std::make_unique<CLI::App>(std::string{usage.summary},
                                      fmt::format("weft {}", usage.name))},
      words_{std::move(words)} {
  app_->footer(fmt::format("Example:\n  {}", usage.example));
}

Options::~Options() = default;

void Options::argument(const std::string& name, std::string& value, const std::string& help) {
  app_->add_option(name, value, help)->required();
}

void Options::flag(const std::string& names, bool& value, const std::string& help) {
  app_->add_flag(names, value, help);
}

void Options::count(const std::string& names, std::optional<int>& value, int most,
                    const std::string& help) {
  const auto read = [this, names, most, &value](const std::string& text) {
    value = impl::parse_integer<int>(text);
    if (value < 1 || value > most) {
      refuse(fmt::format("{} is '{}', but must be a whole number from 1 to {}",
                         impl::split(names, ",").front(), text, most));
    }
  };
  app_->add_option_function<std::string>(names, read, help)->type_name("N");
}

void Options::text(const std::string& names, std::string& value, const std::string& shape,
                   const std::string& help) {
  app_->add_option(names, value, help)->type_name(shape)->capture_default_str();
}

void Options::choice(const std::string& names, std::string& value, const Words& choices,
                     const std::string& help) {
  app_->add_option(names, value, help)->check(CLI::IsMember(choices))->capture_default_str();
}

void Options::parse() {
  try {
    app_->parse(Words{words_.rbegin(), words_.rend()});
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app_->help());
    std::exit(0);
  } catch (const CLI::ParseError& error) {
    refuse(error.what());
  }
}

Words Options::parse_up_to_program() {
  app_->formatter(std::make_shared<FormatterWithProgram>());
  app_->prefix_command();
  parse();
  Words program = app_->remaining();
  if (!program.empty() && program.front() == "--") {
    program.erase(program.begin());
  } else if (!program.empty() && program.front().starts_with('-')) {
    refuse(fmt::format("{} is not an option", program.front()));
  }
  if (program.empty()) refuse("name a program to run");
  return program;
}

void Options::refuse(std::string_view reason) const {
  throw Failure{Failure::bad_usage, "{}; see {} --help", reason, app_->get_name()};
}

}  // namespace weft::cli
