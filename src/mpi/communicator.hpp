#pragma once

#include <memory>
#include <optional>

#include "comm/communicator.hpp"
#include "mpi/attributes.hpp"
#include "mpi/errhandler.hpp"
#include "mpi/handle_table.hpp"
#include "mpi/info.hpp"
#include "mpi/object_name.hpp"
#include "mpi/send_buffer.hpp"
#include "mpi/session.hpp"

namespace weft::mpi {

/// What MPI adds to a communicator. The core's object owns it, so the error of a request still
/// finds its handler after the program has freed the handle.
class Comm : public ErrorTarget {
 public:
  static inline constinit HandleTable<Comm, MPI_Comm, abi::Kind::communicator> table;

  explicit Comm(impl::Communicator& core) : ErrorTarget{abi::Kind::communicator}, core_{&core} {}

  /// Gives a communicator that has no handle a new one, or `predefined`. The handle shares it.
  static Comm& adopt(const impl::CommunicatorPtr& core, MPI_Comm predefined = MPI_COMM_NULL);
  /// Null if it has never had a handle.
  static std::shared_ptr<Comm> of(const impl::Communicator& core) {
    return std::static_pointer_cast<Comm>(core.attachment);
  }
  /// Marks a communicator that has no handle as that of a window or a file, whose handler hears its
  /// errors.
  static void serve(impl::Communicator& core, const std::shared_ptr<ErrorTarget>& owner);
  /// Who hears of an error in one of its requests. Null for nobody in particular.
  static std::shared_ptr<ErrorTarget> error_target_of(const impl::Communicator& core);

  /// The handle of a communicator made from this one, or MPI_COMM_NULL for none.
  [[nodiscard]] MPI_Comm adopt_child(const impl::CommunicatorPtr& child,
                                     const Info* hints = nullptr) const;
  /// Deletes its attributes, waits for its buffered sends and ends its handle.
  void free(void (*before_end)(impl::Communicator&) = nullptr);

  [[nodiscard]] impl::Communicator& core() const { return *core_; }
  [[nodiscard]] MPI_Comm handle() const { return handle_; }
  /// As `core`, but they fail unless it is of that kind.
  impl::Communicator& require_intra() const;
  impl::Communicator& require_inter() const;

  /// Keeps the hints that MPI defines for communicators, and drops the rest.
  void set_hints(const Info* info);
  [[nodiscard]] Info::Entries hints() const;

  /// As `Attributes::get`, with the predefined ones.
  bool get_attribute(int keyval, void* value, AttributeFlavour reader) const;

  Attributes attributes{abi::Kind::communicator};
  void rename(std::string_view text);

  ObjectName name;
  SendBuffer send_buffer;
  /// Null in the world model.
  SessionPtr session;

 private:
  impl::Communicator* core_;
  Info hints_;
  std::optional<std::weak_ptr<ErrorTarget>> owner_;
};

}  // namespace weft::mpi
