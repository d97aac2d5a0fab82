#include "base/settings.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <sstream>

#include "base/error.hpp"
#include "base/log.hpp"

namespace weft::impl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Settings load(std::vector<const char*> environment, const std::string& file = "") {
  const std::string path = fmt::format("{}weft-{}.toml", testing::TempDir(), ::getpid());
  const std::unique_ptr<const char, int (*)(const char*)> remover{path.c_str(), std::remove};
  if (!file.empty()) std::ofstream{path} << file;
  environment.push_back(nullptr);
  return Settings{read_setting_sources(path, environment.data())};
}

std::string refusal(const std::string& variable, const std::string& file = "") {
  try {
    load({variable.c_str()}, file);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), Errc::setting);
    return error.what();
  }
  return "accepted";
}

TEST(Settings, HaveDefaults) {
  const Settings read = load({"PATH=/bin", "WEFT_LOG=", "WEFT_"});
  EXPECT_EQ(read.log, Settings::Log::warning);
  EXPECT_EQ(read.single_copy, Settings::SingleCopy::automatic);
  EXPECT_EQ(read.credit, 4U << 20);
  EXPECT_EQ(read.spin_microseconds, 2000);
  EXPECT_THAT(read.warnings(), testing::IsEmpty());
}

TEST(Settings, TheEnvironmentOverridesTheFile) {
  for (const char* const file :
       {"single_copy = 'never'\ncredit = 65536\nspin = 1\n",
        "\xEF\xBB\xBFsingle_copy = 'never'\r\ncredit = '64k'\r\nspin = 1"}) {
    const Settings read = load({"WEFT_SPIN=0"}, file);
    EXPECT_EQ(read.single_copy, Settings::SingleCopy::never);
    EXPECT_EQ(read.credit, 65536U);
    EXPECT_EQ(read.spin_microseconds, 0);
  }
}

TEST(Settings, SizesTakeUnits) {
  for (const std::string size :
       {"1073741824", "1048576k", "1048576K", "1048576KiB", "1024M", "1g"}) {
    EXPECT_EQ(load({("WEFT_CREDIT=" + size).c_str()}).credit, 1U << 30) << size;
  }
  for (const std::string size : {"65535", "1025G", "-1", "k", "1.5M", "64 k", "64kB", "1T",
                                 "17179869185G", "99999999999999999999"}) {
    EXPECT_EQ(refusal("WEFT_CREDIT=" + size),
              "WEFT_CREDIT is '" + size + "', but must be a size from 64KiB to 1024GiB");
  }
}

TEST(Settings, ABadValueNamesItsPlaceAndTheValidOnes) {
  EXPECT_EQ(refusal("WEFT_SINGLE_COPY=yes"),
            "WEFT_SINGLE_COPY is 'yes', but must be auto, always or never");
  EXPECT_THAT(refusal("WEFT_SPIN=-1"), HasSubstr("from 0 to"));
  EXPECT_THAT(refusal("", "log = true"), HasSubstr(".toml is 'true', but must be warning or info"));
  EXPECT_THAT(refusal("", "spin = 1\nlog = info\n"), HasSubstr(".toml:2: "));
  EXPECT_THROW(read_setting_sources("/", nullptr), Error);
}

TEST(Settings, AMisspeltNameGetsTheNearest) {
  EXPECT_THAT(load({"WEFT_TRANSPROT=shm", "WEFT_log=info"}, "single-copy = 'never'").warnings(),
              ElementsAre("WEFT_TRANSPROT is not a setting and is ignored; the nearest is "
                          "WEFT_TRANSPORT",
                          testing::EndsWith("WEFT_LOG"), testing::EndsWith("is single_copy")));
}

TEST(Settings, ThePageListsThem) {
  std::string table = "| Variable | Values | Default | Meaning |\n|---|---|---|---|\n";
  const Settings defaults = load({});
  for (const SettingRow& row : defaults.rows()) {
    table +=
        fmt::format("| `{}` | {} | {} | {} |\n", row.name, row.valid, row.fallback, row.meaning);
  }
  std::ostringstream page;
  page << std::ifstream{SETTINGS_PAGE}.rdbuf();
  EXPECT_NE(page.str().find(table + '\n'), std::string::npos)
      << SETTINGS_PAGE << " should have this table:\n"
      << table;
}

TEST(Settings, ThePageNamesThoseThatRanksShare) {
  std::ostringstream page;
  page << std::ifstream{SETTINGS_PAGE}.rdbuf();
  const std::string rest = page.str().substr(page.str().find("## Settings that all ranks share"));
  const std::string section = rest.substr(0, rest.find("\n## "));
  const Settings defaults = load({});
  for (const SettingRow& row : defaults.rows()) {
    if (row.shared_value.empty()) continue;
    EXPECT_NE(section.find('`' + row.name + '`'), std::string::npos) << row.name;
  }
}

TEST(Log, WritesOneLineWhateverItQuotes) {
  testing::internal::CaptureStderr();
  log_line("{} is '{}'", 1, "a\nb\x1b");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "weft: 1 is 'a\\x0ab\\x1b'\n");
}

}  // namespace
}  // namespace weft::impl
