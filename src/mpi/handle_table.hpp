// Which object a handle stands for. Looking one up takes no lock and writes nothing.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "mpi/abi/abi.hpp"
#include "mpi/failure.hpp"

namespace weft::mpi {

struct KindFacts {
  abi::HandleBits null;
  const char* null_name;
  const char* noun;
  int error_class;
};

[[gnu::always_inline]] inline KindFacts facts_of(abi::Kind kind) {
  using enum abi::Kind;
  switch (kind) {
    case communicator:
      return {abi::bits_of(MPI_COMM_NULL), "MPI_COMM_NULL", "communicator", MPI_ERR_COMM};
    case group:
      return {abi::bits_of(MPI_GROUP_NULL), "MPI_GROUP_NULL", "group", MPI_ERR_GROUP};
    case datatype:
      return {abi::bits_of(MPI_DATATYPE_NULL), "MPI_DATATYPE_NULL", "datatype", MPI_ERR_TYPE};
    case file:
      return {abi::bits_of(MPI_FILE_NULL), "MPI_FILE_NULL", "file", MPI_ERR_FILE};
    case errhandler:
      return {abi::bits_of(MPI_ERRHANDLER_NULL), "MPI_ERRHANDLER_NULL", "error handler",
              MPI_ERR_ERRHANDLER};
    case op:
      return {abi::bits_of(MPI_OP_NULL), "MPI_OP_NULL", "operator", MPI_ERR_OP};
    case info:
      return {abi::bits_of(MPI_INFO_NULL), "MPI_INFO_NULL", "info object", MPI_ERR_INFO};
    case window:
      return {abi::bits_of(MPI_WIN_NULL), "MPI_WIN_NULL", "window", MPI_ERR_WIN};
    case keyval:
      return {abi::bits_of(MPI_KEYVAL_INVALID), "MPI_KEYVAL_INVALID", "attribute key",
              MPI_ERR_KEYVAL};
    case request:
      return {abi::bits_of(MPI_REQUEST_NULL), "MPI_REQUEST_NULL", "request", MPI_ERR_REQUEST};
    case message:
      return {abi::bits_of(MPI_MESSAGE_NULL), "MPI_MESSAGE_NULL", "message", MPI_ERR_REQUEST};
    case session:
      break;
  }
  return {abi::bits_of(MPI_SESSION_NULL), "MPI_SESSION_NULL", "session", MPI_ERR_SESSION};
}

/// What a `HandleTable` does for any type. It is never destroyed, and nor are the objects in it: a
/// program that exits without finalising must not communicate from destructors.
class HandleSlots {
 public:
  /// Any handle that is not in the table gives null, be it freed, of another kind or garbage.
  [[nodiscard]] void* find(abi::Kind kind, abi::HandleBits bits) const {
    const Slot* slot = &predefined_[abi::predefined_slot(bits)];
    if (slot->bits.load(std::memory_order_acquire) != bits) {
      if (!abi::is_from(abi::Origin::table, kind, bits)) return nullptr;
      const abi::HandleBits index = bits % max_objects;
      const Slot* const chunk = chunks_[index / chunk_size].load(std::memory_order_acquire);
      if (chunk == nullptr) return nullptr;
      slot = &chunk[index % chunk_size];
      if (slot->bits.load(std::memory_order_acquire) != bits) return nullptr;
    }
    return slot->object.load(std::memory_order_relaxed);
  }

  abi::HandleBits add(abi::Kind kind, std::shared_ptr<void> object);
  void predefine(abi::HandleBits bits, std::shared_ptr<void> object);
  /// Both give null for a handle that is not in the table.
  [[nodiscard]] std::shared_ptr<void> share(abi::Kind kind, abi::HandleBits bits);
  std::shared_ptr<void> remove(abi::Kind kind, abi::HandleBits bits);

  [[noreturn, gnu::cold]] static void refuse(abi::Kind kind, abi::HandleBits bits,
                                             Argument argument);

 private:
  /// The rest of a handle's payload counts the uses of its slot, which exposes most stale handles.
  static constexpr abi::HandleBits max_objects = 1U << 22;
  static constexpr abi::HandleBits chunk_size = 1U << 10;

  struct Slot {
    std::atomic<abi::HandleBits> bits;
    std::atomic<void*> object;
  };
  struct Owners;

  Owners& owners();
  Slot& slot_of(abi::HandleBits bits, bool predefined);

  std::array<Slot, abi::predefined_slots> predefined_{};
  std::array<std::atomic<Slot*>, max_objects / chunk_size> chunks_{};
  std::mutex mutex_;
  Owners* owners_ = nullptr;
};

/// A class whose objects have handles declares one of these as `static inline constinit table`.
/// A binding can then take the object in place of its handle; see entry.hpp.
template <class Object, class Handle, abi::Kind kind>
class HandleTable {
 public:
  [[nodiscard]] Object* find(Handle handle) const {
    return static_cast<Object*>(slots_.find(kind, abi::bits_of(handle)));
  }

  /// Fails with the kind's error class unless the handle is in the table.
  [[nodiscard, gnu::always_inline]] Object& at(Handle handle, Argument argument) const {
    Object* const object = find(handle);
    if (object == nullptr) [[unlikely]] {
      HandleSlots::refuse(kind, abi::bits_of(handle), argument);
    }
    return *object;
  }

  [[nodiscard]] std::shared_ptr<Object> share(Handle handle, Argument argument) {
    return checked(slots_.share(kind, abi::bits_of(handle)), handle, argument);
  }

  [[nodiscard]] Handle add(std::shared_ptr<Object> object) {
    return abi::handle_from<Handle>(slots_.add(kind, std::move(object)));
  }

  void predefine(Handle handle, std::shared_ptr<Object> object) {
    slots_.predefine(abi::bits_of(handle), std::move(object));
  }

  /// Ends the handle. The object lasts while others share it.
  std::shared_ptr<Object> remove(Handle handle, Argument argument) {
    return checked(slots_.remove(kind, abi::bits_of(handle)), handle, argument);
  }

  static bool is_null(Handle handle) { return abi::bits_of(handle) == facts_of(kind).null; }
  /// For a valid handle.
  static bool is_predefined(Handle handle) {
    return !abi::is_from(abi::Origin::table, kind, abi::bits_of(handle));
  }

 private:
  static std::shared_ptr<Object> checked(std::shared_ptr<void> object, Handle handle,
                                         Argument argument) {
    if (!object) HandleSlots::refuse(kind, abi::bits_of(handle), argument);
    return std::static_pointer_cast<Object>(std::move(object));
  }

  HandleSlots slots_;
};

}  // namespace weft::mpi
