// Values that a program caches on communicators, datatypes and windows, and their keys.
#pragma once

#include <memory>
#include <vector>

#include "mpi/handle_table.hpp"
#include "mpi/language_hooks.hpp"

namespace weft::mpi {

struct Keyval {
  static inline constinit HandleTable<Keyval, int, abi::Kind::keyval> table;

  using Copy = MPI_Comm_copy_attr_function;
  using Delete = MPI_Comm_delete_attr_function;

  abi::Kind owner_kind;
  Copy* copy;
  Delete* erase;
  void* extra_state;
  CopyProxy* copy_proxy = nullptr;
  DeleteProxy* delete_proxy = nullptr;

  /// The handle lasts until the program has freed it and no attribute has this key.
  int handle = MPI_KEYVAL_INVALID;
  bool is_freed = false;
  std::size_t attributes = 0;
};

int add_keyval(const Keyval& keyval);

template <class Copy, class Delete>
int create_keyval(abi::Kind owner_kind, Copy* copy, Delete* erase, void* extra_state) {
  return add_keyval({owner_kind, reinterpret_cast<Keyval::Copy*>(copy),
                     reinterpret_cast<Keyval::Delete*>(erase), extra_state});
}

void free_keyval(abi::Kind owner_kind, int& keyval);

/// The attributes of one object, whose handle is `owner`. Callbacks run with no lock held, and may
/// use MPI. One that fails makes the call fail with its code.
class Attributes {
 public:
  explicit Attributes(abi::Kind owner_kind) : owner_kind_{owner_kind} {}

  void set(abi::AnyHandle owner, int keyval, void* value,
           AttributeFlavour flavour = AttributeFlavour::pointer);
  /// Whether there is one. If so it goes to `value`, which points to a `void*` or an MPI_Aint.
  bool get(int keyval, void* value, AttributeFlavour reader = AttributeFlavour::pointer) const;
  void erase(abi::AnyHandle owner, int keyval);

  /// Fills those of a new duplicate, as the copy callbacks decide.
  void copy_to(Attributes& duplicate, abi::AnyHandle owner) const;
  /// Deletes all, the newest first. The owner calls it before its handle ends.
  void clear(abi::AnyHandle owner);

 private:
  struct Attribute;
  using Held = std::shared_ptr<Attribute>;

  [[nodiscard]] Held find(int keyval) const;
  void erase(abi::AnyHandle owner, const Held& attribute);

  abi::Kind owner_kind_;
  std::vector<Held> attributes_;
};

}  // namespace weft::mpi

/// Defines the five functions on the attributes of one class of object.
// NOLINTBEGIN(bugprone-macro-parentheses): `Object` and `object` declare a parameter
#define WEFT_MPI_ATTRIBUTES(Object, object, kind)                                               \
  WEFT_MPI(MPI_##Object##_create_keyval, MPI_##Object##_copy_attr_function* copy_fn,            \
           MPI_##Object##_delete_attr_function* delete_fn, int& keyval, void* extra_state) {    \
    keyval = create_keyval(kind, copy_fn, delete_fn, extra_state);                              \
  }                                                                                             \
  WEFT_MPI(MPI_##Object##_free_keyval, int& keyval) { free_keyval(kind, keyval); }              \
  WEFT_MPI(MPI_##Object##_set_attr, Object& object, int keyval, void* value) {                  \
    object.attributes.set(object.any_handle(), keyval, value);                                  \
  }                                                                                             \
  WEFT_MPI(MPI_##Object##_get_attr, const Object& object, int keyval, void* value, int& flag) { \
    flag = object.get_attribute(keyval, value, AttributeFlavour::pointer);                      \
  }                                                                                             \
  WEFT_MPI(MPI_##Object##_delete_attr, Object& object, int keyval) {                            \
    object.attributes.erase(object.any_handle(), keyval);                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)
