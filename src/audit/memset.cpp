// A compiler may call this for any initialiser, and the module is linked without the C library.
#include <cstddef>

extern "C" void* memset(void* target, int value, std::size_t size) {
  // Volatile, or the loop could itself become a call of memset.
  auto* const bytes = static_cast<volatile unsigned char*>(target);
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<unsigned char>(value);
  return target;
}
