// Shared ownership that can be taken up again from a plain pointer. Blocking calls pass plain
// pointers and count nothing; only work that outlives its call takes a `Ref`.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>

#include <atomic>
#include <cstddef>
#include <utility>

namespace weft::impl {

template <class T>
using Ref = boost::intrusive_ptr<T>;

/// Base of a `T` that a `Ref` can hold.
template <class T>
class Counted {
 public:
  Counted& operator=(const Counted&) = delete;

 private:
  friend T;
  Counted(const Counted&) = delete;
  Counted() = default;
  ~Counted() = default;

  friend void intrusive_ptr_add_ref(const Counted* object) {
    object->references_.fetch_add(1, std::memory_order_relaxed);
  }
  friend void intrusive_ptr_release([[maybe_unused]] const Counted* object) {
#ifndef __clang_analyzer__  // it cannot follow the count, and would see a use after free
    if (object->references_.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      delete static_cast<const T*>(object);
    }
#endif
  }

  mutable std::atomic<std::size_t> references_{0};
};

template <class T, class... Args>
Ref<T> make_ref(Args&&... args) {
  return Ref<T>{new T(std::forward<Args>(args)...)};
}

}  // namespace weft::impl
