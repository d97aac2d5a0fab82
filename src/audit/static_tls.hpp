#pragma once

#include <link.h>

namespace weft::audit {

/// Call this for each library that is loaded. It may start the program again.
void make_static_tls_room_for(const link_map& library);

}  // namespace weft::audit
