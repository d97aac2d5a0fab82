#include "mpi/attributes.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

namespace weft::mpi {
namespace {

/// Guards all keys and all lists of attributes. Dropping an attribute takes it again.
constinit std::recursive_mutex attributes_mutex;

std::shared_ptr<Keyval> keyval_for(abi::Kind owner_kind, int keyval) {
  if (abi::predefined_key(keyval) || abi::predefined_window_key(keyval)) {
    fail(MPI_ERR_KEYVAL, "keyval {:#x} is predefined, and can only be read on a {}",
         static_cast<unsigned>(keyval), abi::predefined_key(keyval) ? "communicator" : "window");
  }
  auto key = Keyval::table.share(keyval, "keyval");
  if (key->owner_kind != owner_kind) {
    fail(MPI_ERR_KEYVAL, "keyval {:#x} was made for another kind of object",
         static_cast<unsigned>(keyval));
  }
  return key;
}

void end_if_unused(const Keyval& key) {
  if (key.is_freed && key.attributes == 0) Keyval::table.remove(key.handle, "keyval");
}

}  // namespace

struct Attributes::Attribute {
  Attribute(std::shared_ptr<Keyval> of, void* content, AttributeFlavour set_as)
      : key{std::move(of)},
        value{content},
        narrow{static_cast<int>(reinterpret_cast<MPI_Aint>(content))},
        flavour{set_as} {
    const std::lock_guard lock{attributes_mutex};
    ++key->attributes;
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): the key is in its table while it has attributes
  ~Attribute() {
    const std::lock_guard lock{attributes_mutex};
    --key->attributes;
    end_if_unused(*key);
  }
  Attribute(const Attribute&) = delete;
  Attribute& operator=(const Attribute&) = delete;

  void* as_read_by(AttributeFlavour reader) {
    if (reader != AttributeFlavour::pointer || flavour == AttributeFlavour::pointer) return value;
    if (flavour == AttributeFlavour::fortran_int) return &narrow;
    return static_cast<void*>(&value);
  }

  /// Null if the duplicate is not to have it.
  Held copy(abi::AnyHandle owner) {
    if (key->copy == nullptr) return nullptr;
    // The standard ABI makes this one a constant, which cannot be called.
    if (key->copy == MPI_COMM_DUP_FN) return std::make_shared<Attribute>(key, value, flavour);
    void* copied = nullptr;
    int keep = 0;
    void* const as_pointer = as_read_by(AttributeFlavour::pointer);
    check_callback(key->copy_proxy != nullptr
                       ? key->copy_proxy(key->copy, owner, key->handle, key->extra_state,
                                         static_cast<int>(flavour), value, &copied, &keep)
                       : key->copy(owner, key->handle, key->extra_state, as_pointer,
                                   static_cast<void*>(&copied), &keep),
                   "attribute copy callback");
    if (keep == 0) return nullptr;
    if (key->copy_proxy != nullptr) return std::make_shared<Attribute>(key, copied, flavour);
    // A pointer to a Fortran integer would dangle once this attribute is gone.
    if (copied == as_pointer) return std::make_shared<Attribute>(key, value, flavour);
    return std::make_shared<Attribute>(key, copied, AttributeFlavour::pointer);
  }

  void run_delete_callback(abi::AnyHandle owner) {
    if (key->erase == nullptr) return;
    check_callback(key->delete_proxy != nullptr
                       ? key->delete_proxy(key->erase, owner, key->handle,
                                           static_cast<int>(flavour), value, key->extra_state)
                       : key->erase(owner, key->handle, as_read_by(AttributeFlavour::pointer),
                                    key->extra_state),
                   "attribute delete callback");
  }

  std::shared_ptr<Keyval> key;
  void* value;
  int narrow;
  AttributeFlavour flavour;
};

int add_keyval(const Keyval& keyval) {
  const auto key = std::make_shared<Keyval>(keyval);
  return key->handle = Keyval::table.add(key);
}

void free_keyval(abi::Kind owner_kind, int& keyval) {
  const std::lock_guard lock{attributes_mutex};
  const auto key = keyval_for(owner_kind, keyval);
  key->is_freed = true;  // again is harmless: delete callbacks often free their own key
  end_if_unused(*key);
  keyval = MPI_KEYVAL_INVALID;
}

Attributes::Held Attributes::find(int keyval) const {
  const std::lock_guard lock{attributes_mutex};
  const auto key = keyval_for(owner_kind_, keyval);
  for (const Held& attribute : attributes_) {
    if (attribute->key == key) return attribute;
  }
  return nullptr;
}

void Attributes::set(abi::AnyHandle owner, int keyval, void* value, AttributeFlavour flavour) {
  auto attribute = std::make_shared<Attribute>(keyval_for(owner_kind_, keyval), value, flavour);
  while (true) {
    std::unique_lock lock{attributes_mutex};
    const Held old = find(keyval);
    if (!old) return attributes_.push_back(std::move(attribute));
    lock.unlock();
    erase(owner, old);
  }
}

bool Attributes::get(int keyval, void* value, AttributeFlavour reader) const {
  not_null(value, "value");
  const Held attribute = find(keyval);
  if (!attribute) return false;
  const void* const content = attribute->as_read_by(reader);
  std::memcpy(value, static_cast<const void*>(&content), sizeof content);
  return true;
}

void Attributes::erase(abi::AnyHandle owner, int keyval) {
  if (const Held attribute = find(keyval)) erase(owner, attribute);
}

void Attributes::erase(abi::AnyHandle owner, const Held& attribute) {
  // It leaves the list first, so that its callback runs once whatever that or another thread does.
  std::unique_lock lock{attributes_mutex};
  if (std::erase(attributes_, attribute) == 0) return;
  lock.unlock();
  try {
    attribute->run_delete_callback(owner);
  } catch (...) {
    lock.lock();
    attributes_.push_back(attribute);
    throw;
  }
}

void Attributes::copy_to(Attributes& duplicate, abi::AnyHandle owner) const {
  std::unique_lock lock{attributes_mutex};
  const std::vector<Held> originals = attributes_;
  lock.unlock();
  for (const Held& original : originals) {
    if (Held copied = original->copy(owner)) duplicate.attributes_.push_back(std::move(copied));
  }
}

void Attributes::clear(abi::AnyHandle owner) {
  while (true) {
    std::unique_lock lock{attributes_mutex};
    if (attributes_.empty()) return;
    const Held newest = attributes_.back();
    lock.unlock();
    erase(owner, newest);
  }
}

}  // namespace weft::mpi
