// A value for each setting, the list of forced algorithms, and a tuning file.
#include "base/settings.hpp"
#include "fuzz/input.hpp"
#include "plan/select/tuning_file.hpp"

using namespace weft;

int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const impl::Settings defaults{{}};
  const std::string text{fuzz::Input{bytes, size}.take_text()};

  // The first byte picks the setting.
  if (size != 0 && text.find('\n') == std::string::npos) {
    const std::string& name = defaults.rows()[bytes[0] % defaults.rows().size()].name;
    fuzz::refuses([&] {
      const impl::Settings read{{.environment = {{name, text.substr(1)}, {"WEFT_" + text, "1"}}}};
      fuzz::require(read.warnings().size() <= 1);
    });
  }
  fuzz::refuses([&] {
    for (const impl::Rule& rule : impl::parse_forced(text)) {
      fuzz::require(!fuzz::refuses([&] { impl::parse_forced(impl::spell(rule)); }));
    }
  });
  // What Weft writes of a file that it has read means the same.
  std::string written;
  if (!fuzz::refuses([&] { written = impl::format_tuning(impl::parse_tuning(text, "file")); })) {
    fuzz::require(impl::format_tuning(impl::parse_tuning(written, "file")) == written);
  }
  return 0;
}
