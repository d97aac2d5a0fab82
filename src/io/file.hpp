// A file that the ranks of a communicator have opened together.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "comm/communicator.hpp"
#include "io/access.hpp"
#include "io/forwarding.hpp"
#include "io/io_thread.hpp"
#include "io/local_file.hpp"
#include "io/shared_words.hpp"
#include "io/two_phase.hpp"
#include "progress/start_policy.hpp"

namespace weft::impl::io {

/// All ranks must give the same.
struct Mode {
  [[nodiscard]] std::int64_t bits() const {
    std::int64_t word = 0;
    for (const bool flag : std::bit_cast<std::array<bool, sizeof(Mode)>>(*this)) {
      word = 2 * word + int{flag};
    }
    return word;
  }

  bool reads = false;
  bool writes = false;
  bool creates = false;
  bool must_be_new = false;
  /// Only once all ranks have the file open.
  bool truncates = false;
  /// The shared pointer starts at the end of the file.
  bool appends = false;
  bool deletes_on_close = false;
  bool is_sequential = false;
  /// Nobody else has the file open.
  bool is_unique = false;
};

struct OpenArguments {
  std::string path;
  Mode mode;
  mode_t permissions = 0666;
  Hints hints;
  /// Treats the file system as NFS, whatever it says it is.
  bool is_nfs = false;
};

/// A collective call takes the error that its caller has found in this rank's arguments, if any.
/// Then, and if it fails by itself, it fails on all ranks.
class File {
 public:
  using Refusal = std::exception_ptr;

  /// Collective.
  File(Communicator& parent, const OpenArguments& arguments, const Refusal& refusal = {});
  /// Without `close`, it waits only for nonblocking calls, and drops any error.
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  [[nodiscard]] Communicator& communicator() const { return *communicator_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const TwoPhase& two_phase() const { return *two_phase_; }
  [[nodiscard]] bool is_atomic() const { return is_atomic_; }
  /// Where the pointers start.
  [[nodiscard]] Offset first_position() const { return first_position_; }
  [[nodiscard]] Offset size() { return storage().size(); }
  /// Gives the pointer from before.
  Offset advance_shared_pointer(std::size_t bytes) { return words_.advance_pointer(bytes); }

  // These are collective.

  void close();
  void sync();
  void resize(Offset size, const Refusal& refusal = {});
  void preallocate(Offset size, const Refusal& refusal = {});
  void set_atomic(bool is_atomic);
  void set_hints(const Hints& hints);
  /// Rank 0 sets the shared pointer to `position(pointer)`. Gives the pointer from before. The
  /// ranks must agree on `same`, which `arguments` names.
  Offset move_shared_pointer(const std::function<Offset(Offset)>& position, const Refusal& refusal,
                             std::int64_t same, const char* arguments);

  /// Gives the access that `describe` fills in, once it is checked. If that fails in a collective
  /// call, this rank still takes part, with no data.
  Access prepare(Direction direction, Scope scope, Caller caller, const auto& describe) {
    try {
      Access access{direction, scope};
      describe(access);
      check(access);
      return access;
    } catch (const std::exception&) {
      stand_in({direction, scope}, caller);
      throw;
    }
  }
  /// Gives how many bytes of memory it has moved.
  Bytes run(const Access& access);
  /// The request's status has those bytes.
  [[nodiscard]] Request* start(Access access);

 private:
  /// The ranks' collective calls must agree in this.
  enum class Call : std::uint8_t {
    read,
    write,
    ordered_read,
    ordered_write,
    close,
    sync,
    resize,
    preallocate,
    set_atomic,
    set_hints,
    move_shared_pointer,
  };
  class Pieces;

  static Call call_of(const Access& access);
  Storage& storage() { return forwarded_ ? static_cast<Storage&>(*forwarded_) : *local_; }
  void open_everywhere(const OpenArguments& arguments);
  bool have_working_locks();
  void wait_for(const IoThread& thread);
  void enter(Call call);
  void log(Call call);
  void on_first_rank(const std::function<void()>& work);
  std::exception_ptr finish_writes(bool syncs);
  void require(Direction direction) const;

  void check(const Access& access) const;
  void stand_in(const Access& empty, Caller caller);
  Bytes perform(const Access& access);
  Offset take_turn(std::size_t bytes);
  Bytes move_pieces(const Access& access, Offset position);

  CommunicatorPtr communicator_;
  std::string path_;
  /// For deleting on close, since the program may change its folder meanwhile.
  std::string absolute_path_;
  Mode mode_;
  Offset first_position_ = 0;
  std::unique_ptr<LocalFile> local_;
  SharedWords words_;
  std::optional<bool> has_working_locks_;
  /// The file is on NFS, and several nodes may have it open.
  bool has_several_caches_ = false;
  /// Whether ranks on other nodes than rank 0's have `forwarded_`.
  bool is_forwarding_ = false;
  std::unique_ptr<ForwardedStorage> forwarded_;
  std::unique_ptr<StorageServer> server_;
  std::unique_ptr<TwoPhase> two_phase_;
  std::atomic<bool> is_atomic_ = false;
  // An independent call must not wait behind a collective one, which waits for other ranks.
  IoThread independent_thread_;
  IoThread collective_thread_;
};

}  // namespace weft::impl::io
