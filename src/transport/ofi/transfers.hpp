// Reads and writes of peers' memory, cut into pieces that the provider accepts.
#pragma once

#include <boost/intrusive/list.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/pool.hpp"
#include "base/queue.hpp"
#include "transport/ofi/registration_cache.hpp"

namespace weft::impl {

/// Memory that peers may use now. Its destructor takes it off its list.
struct ExposedBuffer {
  using Hook = boost::intrusive::list_member_hook<
      boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

  std::span<std::byte> memory;
  Direction use{};
  Hook hook;
};
using ExposedBuffers = boost::intrusive::list<
    ExposedBuffer,
    boost::intrusive::member_hook<ExposedBuffer, ExposedBuffer::Hook, &ExposedBuffer::hook>,
    boost::intrusive::constant_time_size<false>>;

class Transfers {
 public:
  Transfers(OfiEndpoint& endpoint, std::size_t cache_capacity, Process self);

  // As in `Transport` and `Connection`.
  std::unique_ptr<Exposure> expose(std::span<std::byte> memory, Rights rights);
  std::unique_ptr<Exposure> expose(std::span<std::byte> memory, Direction use);
  void prepare(std::span<std::byte> memory);
  bool start(fi_addr_t peer, const RemoteTransfer& request);
  void abandon(fi_addr_t peer);

  [[nodiscard]] bool is_idle() const { return unreported_ == 0; }
  /// Whether a buffer is in a transfer, or is lent to a peer for one.
  [[nodiscard]] bool has_moving_buffers() const { return !is_idle() || !lent_.empty(); }
  enum class Buffers { moving, all };
  /// Describes one that is not mapped as its use needs. A window may be so until it is touched.
  std::optional<std::string> find_fault(Buffers buffers);
  /// The length of the latest transfer, if it was with this peer and failed.
  [[nodiscard]] std::optional<std::size_t> latest_failure(fi_addr_t peer) const {
    return failed_peer_ == peer ? std::optional{failed_size_} : std::nullopt;
  }

  /// Posts what the provider had no room for, and reports what has ended. Says whether it did
  /// either.
  bool poll() {
    cache_.sweep();
    return (!waiting_.empty() || !ended_.empty()) && catch_up();
  }

 private:
  struct Transfer {
    fi_addr_t peer = 0;
    RemoteTransfer request;
    /// Null where the device needs none.
    RegistrationCache::Held region;
    std::size_t posted = 0;
    /// One for each piece in flight, and one until all have been posted.
    std::size_t open = 1;
    bool has_failed = false;
  };
  struct Piece final : Operation {
    explicit Piece(Transfers& owner) : transfers{owner} {}
    void on_done(const fi_cq_tagged_entry& completion) override;
    void on_failed(int error) override;

    Transfers& transfers;
    Transfer* transfer = nullptr;
  };

  /// Null, with a line that says why, for a bad buffer or one that the device refuses.
  RegistrationCache::Held make_region(std::span<std::byte> memory, Direction use,
                                      std::uint64_t access, std::uint64_t if_possible = 0);
  bool passes_check(std::span<std::byte> memory, Direction use);
  bool report_if_bad(std::span<std::byte> memory, Direction use);
  bool catch_up();
  /// Says whether the transfer has no piece left to post.
  bool post(Transfer& transfer);
  ssize_t post_piece(Transfer& transfer);
  void release(Transfer& transfer);
  void report(Transfer& transfer);

  OfiEndpoint& endpoint_;
  Process self_;
  RegistrationCache cache_;
  ExposedBuffers exposed_;
  ExposedBuffers lent_;
  const std::byte* last_reported_ = nullptr;
  std::size_t piece_size_;
  Pool<Transfer> transfers_;
  std::size_t unreported_ = 0;
  std::optional<fi_addr_t> failed_peer_;
  std::size_t failed_size_ = 0;
  Pool<Piece> pieces_;
  Queue<Transfer*> waiting_;
  Queue<Transfer*> ended_;
};

}  // namespace weft::impl
