#pragma once

#include <memory>

#include "mpi/attributes.hpp"
#include "mpi/errhandler.hpp"
#include "mpi/handle_table.hpp"
#include "mpi/info.hpp"
#include "mpi/object_name.hpp"
#include "mpi/session.hpp"
#include "window/window.hpp"

namespace weft::mpi {

/// What MPI adds to a window.
class Win : public ErrorTarget {
 public:
  static inline constinit HandleTable<Win, MPI_Win, abi::Kind::window> table;

  Win(impl::Communicator& parent, const impl::window::WindowArguments& arguments);

  /// Collective. The new window has a handle.
  static Win& create(impl::Communicator& parent, const impl::window::WindowArguments& arguments,
                     const Info* hints);
  /// Collective. Deletes its attributes and ends `handle`, which is its own.
  void free(MPI_Win& handle);

  [[nodiscard]] impl::window::Window& core() { return core_; }
  [[nodiscard]] MPI_Win handle() const { return abi::handle_from<MPI_Win>(abi::bits_of(handle_)); }

  /// Keeps the hints that MPI defines for windows, and drops the rest.
  void set_hints(const Info* info);
  [[nodiscard]] Info::Entries hints() const;

  /// As `Attributes::get`, with the predefined ones.
  bool get_attribute(int keyval, void* value, AttributeFlavour reader) const;

  Attributes attributes{abi::Kind::window};
  ObjectName name;
  /// Null in the world model.
  SessionPtr session;

 private:
  impl::window::Window core_;
  Info hints_;
  // The predefined attributes, which the program reads through pointers.
  MPI_Aint size_;
  int unit_;
  int flavor_;
};

}  // namespace weft::mpi
