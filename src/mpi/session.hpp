#pragma once

#include <memory>

#include "mpi/errhandler.hpp"
#include "mpi/handle_table.hpp"
#include "mpi/send_buffer.hpp"

namespace weft::mpi {

/// The groups and communicators that are made from a session share it.
struct Session : ErrorTarget, std::enable_shared_from_this<Session> {
  static inline constinit HandleTable<Session, MPI_Session, abi::Kind::session> table;

  Session() : ErrorTarget{abi::Kind::session} {}
  /// Gives it a handle.
  static MPI_Session adopt(const std::shared_ptr<Session>& session);

  int thread_level = MPI_THREAD_MULTIPLE;
  SendBuffer send_buffer;
};

using SessionPtr = std::shared_ptr<Session>;

/// Fails for a number that is no thread level.
const char* name_of_thread_level(int level);

enum class Model : bool { world, session };
/// The world model joins the job at once, and a session when it first needs another process.
void open_model(Model model, int level);
/// The ranks shut down together only once, and sessions may come and go. So the last model leaves
/// at once if it is the world's, and else when the process exits, with whatever status.
void close_model(Model model);

inline constexpr const char* world_set = "mpi://WORLD";
inline constexpr const char* self_set = "mpi://SELF";

}  // namespace weft::mpi
