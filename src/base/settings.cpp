#include "base/settings.hpp"

#include <unistd.h>

namespace weft::impl {

const Settings& settings() {
  // Never destroyed: a program may call Weft from its own exit handlers.
  static const Settings& loaded = *new Settings{read_setting_sources(site_file(), environ)};
  return loaded;
}

}  // namespace weft::impl
