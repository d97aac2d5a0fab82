// Defines a collective's blocking, nonblocking and persistent function, and the large-count form
// of each, at once. The definition describes the call and passes that to `form`.
#pragma once

#include <boost/preprocessor/arithmetic/add.hpp>
#include <boost/preprocessor/arithmetic/inc.hpp>
#include <boost/preprocessor/cat.hpp>

#include "comm/calls/collectives.hpp"
#include "mpi/buffer.hpp"
#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/request.hpp"

namespace weft::mpi {

using impl::Collective;

struct Blocking {
  void operator()(const Comm& comm, const impl::CollectiveCall& call) const {
    impl::run_collective(comm.core(), call);
  }
};

struct Nonblocking {
  MPI_Request* request;

  void operator()(const Comm& comm, const impl::CollectiveCall& call) const {
    MPI_Request& handle = *not_null(request, "request");
    handle = handle_of(impl::start_collective(comm.core(), call));
  }
};

struct Persistent {
  MPI_Info info;
  MPI_Request* request;

  void operator()(const Comm& comm, const impl::CollectiveCall& call) const {
    convert<const Info*>(info, "info");  // it has to be valid, though no hint is used
    MPI_Request& handle = *not_null(request, "request");
    handle = handle_of(impl::persistent_collective(comm.core(), call));
  }
};

/// This rank's part in a collective with a root. On an intercommunicator a rank has at most one.
struct Roles {
  Roles(const Comm& comm, int given_root) : root{abi::to_rank(given_root)} {
    if (!comm.core().is_inter()) [[likely]] {
      is_root = root == comm.core().rank();
      // Here and not only in the core: with a bad root it is unclear which buffers count.
      if (root < 0 || root >= comm.core().size()) refuse(given_root, comm);
      return;
    }
    is_root = given_root == MPI_ROOT;
    is_member = !is_root && root != no_rank;
    if (is_root) root = impl::this_rank_is_root;
    if (is_member && (root < 0 || root >= comm.core().peers().size())) refuse(given_root, comm);
  }

  /// Whether this rank is a root whose own block stays where it is.
  [[nodiscard]] bool is_in_place(const void* buffer) const {
    return buffer == MPI_IN_PLACE && is_root && is_member;
  }

  Rank root;
  bool is_root;
  /// It gives a block to the root, or gets one from it.
  bool is_member = true;

 private:
  [[noreturn]] static void refuse(int root, const Comm& comm) {
    fail(MPI_ERR_ROOT, "root {} is not among the {} {}ranks of the communicator", root,
         comm.core().peers().size(), comm.core().is_inter() ? "remote " : "");
  }
};

inline bool is_in_place(const void* buffer, const Comm& comm) {
  return buffer == MPI_IN_PLACE && !comm.core().is_inter();
}

inline void refuse_alias(const void* sendbuf, const void* recvbuf, Bytes size) {
  if (sendbuf == recvbuf && size != 0) [[unlikely]] {
    fail(MPI_ERR_BUFFER, "sendbuf and recvbuf are both {}; pass MPI_IN_PLACE as sendbuf", sendbuf);
  }
}

inline std::size_t peer_count(const Comm& comm) { return comm.core().peers().size(); }

/// So many equal blocks in a row.
[[gnu::always_inline]] inline impl::BlockViews equal_blocks(const void* address, MPI_Count count,
                                                            MPI_Datatype type, BufferNames names,
                                                            std::size_t blocks = 1) {
  const impl::View first = view_of(address, blocks == 0 ? 0 : count, type, names);
  if (std::ptrdiff_t total = 0; __builtin_mul_overflow(std::size_t{first.size}, blocks, &total))
      [[unlikely]] {
    fail(MPI_ERR_COUNT, "{} blocks with a {} of {} overflow 63 bits", blocks, names.count, count);
  }
  return {first, {}};
}

}  // namespace weft::mpi

/// One function. The C parameters that follow the first `arity` make up its `Form`.
#define WEFT_MPI_FORM(name, body, parameters, arity, extra, Count, Displacement, Form, ...) \
  WEFT_MPI_SYMBOL(name, BOOST_PP_ADD(arity, extra)) {                                       \
    return enter<When::running, body<Count, Displacement, Form>>(                           \
        #name, parameters, BOOST_PP_ENUM_PARAMS(arity, c), Form{__VA_ARGS__});              \
  }

#define WEFT_MPI_FORMS(blocking, nonblocking, persistent, body, parameters, arity, Count,  \
                       Displacement)                                                       \
  WEFT_MPI_FORM(blocking, body, parameters, arity, 0, Count, Displacement, Blocking, )     \
  WEFT_MPI_FORM(nonblocking, body, parameters, arity, 1, Count, Displacement, Nonblocking, \
                BOOST_PP_CAT(c, arity))                                                    \
  WEFT_MPI_FORM(persistent, body, parameters, arity, 2, Count, Displacement, Persistent,   \
                BOOST_PP_CAT(c, arity), BOOST_PP_CAT(c, BOOST_PP_INC(arity)))

/// The definition takes `Count` (int or MPI_Count) and `Displacement` (int or MPI_Aint).
#define WEFT_MPI_COLLECTIVE(name, nonblocking, ...)                                   \
  template <class Count, class Displacement, class Form>                              \
  [[gnu::always_inline]] static inline void name##_body(__VA_ARGS__, Form form);      \
  WEFT_MPI_FORMS(name, nonblocking, name##_init, name##_body, #__VA_ARGS__,           \
                 BOOST_PP_VARIADIC_SIZE(__VA_ARGS__), int, int)                       \
  WEFT_MPI_FORMS(name##_c, nonblocking##_c, name##_init_c, name##_body, #__VA_ARGS__, \
                 BOOST_PP_VARIADIC_SIZE(__VA_ARGS__), MPI_Count, MPI_Aint)            \
  template <class Count, class Displacement, class Form>                              \
  static inline void name##_body(__VA_ARGS__, Form form)
