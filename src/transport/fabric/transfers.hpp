// Reads and writes of peers' memory, cut into pieces that the provider accepts.
#pragma once

#include <memory>
#include <span>

#include "base/pool.hpp"
#include "base/queue.hpp"
#include "transport/fabric/registration_cache.hpp"

namespace weft::impl {

class Transfers {
 public:
  Transfers(Endpoint& endpoint, std::size_t cache_capacity);

  // As in `Transport` and `Link`.
  std::unique_ptr<Exposure> expose(std::span<std::byte> memory, Rights rights);
  std::unique_ptr<Exposure> expose(std::span<std::byte> memory, Direction use);
  void prepare(std::span<std::byte> memory);
  bool start(fi_addr_t peer, const RemoteTransfer& transfer);
  void abandon(fi_addr_t peer);

  [[nodiscard]] bool is_idle() const { return unreported_ == 0; }

  /// Posts what the provider had no room for, and reports what has ended. Says whether it did any.
  bool poll() {
    cache_.sweep();
    return (!waiting_.empty() || !ended_.empty()) && catch_up();
  }

 private:
  struct Job {
    fi_addr_t peer = 0;
    RemoteTransfer transfer;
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
    Job* job = nullptr;
  };

  bool catch_up();
  /// Says whether it has no piece left to post.
  bool post(Job& job);
  ssize_t post_piece(Job& job);
  void release(Job& job);
  void report(Job& job);

  Endpoint& endpoint_;
  RegistrationCache cache_;
  std::size_t piece_size_;
  Pool<Job> jobs_;
  std::size_t unreported_ = 0;
  Pool<Piece> pieces_;
  Queue<Job*> waiting_;
  Queue<Job*> ended_;
};

}  // namespace weft::impl
