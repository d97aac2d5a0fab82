// Error codes, error handlers, and the objects that have one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "mpi/handle_table.hpp"

namespace weft::mpi {

/// A new code of a predefined class. It keeps its text until many more errors have come.
int code_with_text(int error_class, std::string text);

struct Described {
  int error_class;
  std::string text;
};

/// Nothing for a number that is no error code.
std::optional<Described> describe(int code);

/// Such as "MPI_ERR_RANK", or the number of a class that the program added.
std::string name_of_class(int error_class);

/// The attribute MPI_LASTUSEDCODE.
const int& last_used_class();

/// The predefined handlers are not in the table, as they need no object.
struct Errhandler {
  static inline constinit HandleTable<Errhandler, MPI_Errhandler, abi::Kind::errhandler> table;

  using Function = std::function<void(abi::AnyHandle* owner, int* code)>;

  abi::Kind owner_kind;
  Function function;
  /// The program's own function, for the bindings of a language that call it in their own way.
  void (*given)() = nullptr;
  /// The handle lasts until the program has freed each copy that it got, and no object uses it.
  std::size_t copies = 1;
  std::size_t users = 0;
};

/// The base of communicators, and of all else that has an error handler.
class ErrorTarget {
 public:
  explicit ErrorTarget(abi::Kind kind)
      : handle_{abi::handle_from<abi::AnyHandle>(facts_of(kind).null)}, kind_{kind} {}
  ~ErrorTarget();
  ErrorTarget(const ErrorTarget&) = delete;
  ErrorTarget& operator=(const ErrorTarget&) = delete;

  [[nodiscard]] abi::AnyHandle any_handle() const { return handle_; }

  void set_errhandler(MPI_Errhandler errhandler);
  void inherit_errhandler(const ErrorTarget& parent);
  /// Until it has one, errors are fatal.
  [[nodiscard]] bool has_errhandler() const;
  /// A copy of the handle for the program, which must free it.
  [[nodiscard]] MPI_Errhandler copy_errhandler() const;

  /// Gives the code as the handler has left it. A fatal one prints `text` and ends the job.
  int raise(int code, std::string_view text) const;

 protected:
  abi::AnyHandle handle_;

 private:
  abi::Kind kind_;
  MPI_Errhandler errhandler_ = MPI_ERRHANDLER_NULL;
};

}  // namespace weft::mpi
