// What the audit library needs of the C library, which it does not link.
#pragma once

namespace weft::audit {

inline long system_call(long number, long first, long second = 0, long third = 0, long fourth = 0) {
#if defined(__x86_64__)
  register long r10 asm("r10") = fourth;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(first), "S"(second), "d"(third), "r"(r10)
               : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 asm("x8") = number;
  register long x0 asm("x0") = first;
  register long x1 asm("x1") = second;
  register long x2 asm("x2") = third;
  register long x3 asm("x3") = fourth;
  asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return x0;
#else
#error "Weft runs on x86-64 and AArch64"
#endif
}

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
