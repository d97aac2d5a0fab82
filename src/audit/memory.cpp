// A compiler may call these for any initialiser or copy, and the module has no C library.
#include <cstddef>

extern "C" void* memset(void* target, int value, std::size_t size) {
  // Volatile, or the loop could itself become a call of memset.
  auto* const bytes = static_cast<volatile unsigned char*>(target);
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<unsigned char>(value);
  return target;
}

extern "C" void* memcpy(void* target, const void* source, std::size_t size) {
  auto* const bytes = static_cast<volatile unsigned char*>(target);
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<const unsigned char*>(source)[i];
  return target;
}
