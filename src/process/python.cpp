#include "process/python.hpp"

#include <fmt/core.h>

#include <memory>
#include <string>

// These are null in any other program.
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] int Py_IsInitialized();
[[gnu::weak]] int Py_AddPendingCall(int (*call)(void*), void* argument);
[[gnu::weak]] int PyRun_SimpleStringFlags(const char* code, void* flags);
}
#pragma GCC visibility pop

namespace weft::impl {

bool run_in_python(std::string_view statement) {
  if (Py_IsInitialized == nullptr || Py_IsInitialized() == 0) return false;
  const auto run = [](void* argument) {
    const std::unique_ptr<std::string> code{static_cast<std::string*>(argument)};
    PyRun_SimpleStringFlags(code->c_str(), nullptr);
    return 0;
  };
  // `exec` keeps the imports out of the program's own names.
  auto* const code = new std::string{
      fmt::format("try: exec(\"import os, sys; {}\", {{}})\nexcept Exception: pass\n", statement)};
  if (Py_AddPendingCall(run, code) != 0) delete code;
  return true;
}

}  // namespace weft::impl
