// Calls and their places in the program, as reports name them.
#pragma once

#include <string>

namespace weft::impl::watchdog {

/// A call of the C++ API gets its namespace. Takes null too.
std::string call_name(const char* name);
/// As "solver+0x1a2f", which addr2line takes. Empty for null, and for an address in Weft itself.
std::string describe_site(const void* return_address);

}  // namespace weft::impl::watchdog
