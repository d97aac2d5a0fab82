#pragma once

#include <string_view>

namespace weft::impl {

/// If the program is a Python interpreter, has it run `statement` as soon as it runs anything, with
/// `os` and `sys` imported. This takes none of its locks, and any exception is dropped. Says
/// whether there is an interpreter.
bool run_in_python(std::string_view statement);

}  // namespace weft::impl
