// The little string handling that code without a C library needs.
#pragma once

namespace weft::audit {

/// What follows `prefix` in `text`, or null when `text` does not start with it.
inline const char* after(const char* prefix, const char* text) {
  for (; *prefix != '\0'; ++prefix, ++text) {
    if (*prefix != *text) return nullptr;
  }
  return text;
}

inline bool same(const char* one, const char* other) {
  const char* const rest = after(one, other);
  return rest != nullptr && *rest == '\0';
}

/// Copies as much of `text` as fits before `end`, and returns where the copy stops.
inline char* append(char* out, const char* end, const char* text) {
  while (*text != '\0' && out < end) *out++ = *text++;
  return out;
}

/// The variable's value, or "". Its name is given with the `=`.
inline const char* variable(const char* name, char** environment) {
  for (; *environment != nullptr; ++environment) {
    if (const char* const value = after(name, *environment)) return value;
  }
  return "";
}

}  // namespace weft::audit
