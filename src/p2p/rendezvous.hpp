// The rendezvous protocol: an RTS waits for its receive, and the data moves only then.
#pragma once

#include <vector>

#include "base/thread_pool.hpp"
#include "endpoint/endpoint_table.hpp"
#include "p2p/packets.hpp"
#include "p2p/pool_access.hpp"
#include "p2p/request_pool.hpp"

namespace weft::impl {

class Rendezvous final : public Protocol, DeferredWork, ThreadPool::Work {
 public:
  struct Options {
    /// Long messages are pipelined only where the peer's memory is out of reach.
    bool insist_on_single_copy = false;
    /// Shares the reading of long messages, when it has workers.
    ThreadPool* thread_pool = nullptr;
  };

  Rendezvous(EndpointTable& endpoints, RequestPool& requests, const Options& options);

  PoolAccess& pool() { return pool_; }

  /// Sends the RTS.
  void send(Request& send, Endpoint& to, Rts::Cause cause);
  /// Asks the receiver to drop the RTS, unless that has matched.
  void cancel(Request& send);
  void end_cancelled(Request& send);
  /// For a receive that has matched an RTS, and has its status.
  void receive(Request& receive, Endpoint& from, const Rts& rts);

 private:
  /// The first `size` bytes of a message, which its receiver reads by itself.
  struct OwnShare {
    Request* receive = nullptr;
    std::size_t size = 0;
    /// The sender's buffer, if this process has it mapped. Else CMA reads it from `address`.
    const std::byte* mapped = nullptr;
    Connection* connection = nullptr;
    RemoteAddress address = 0;
    bool has_succeeded = false;
  };

  bool admits(Endpoint& from, const Header& header, Payload payload) override;

  // The sender's side.
  Rts make_rts(Endpoint& to, Request& send);
  void on_cts(Endpoint& from, const Header& header, Payload payload);
  bool write_as_asked(Endpoint& to, const Request& send, const Cts& cts);
  void on_cancelled(Endpoint& from, const Header& header, Payload payload);

  // The receiver's side. The first four each try one route.
  bool copy_from_self(Request& receive, const Rts& rts);
  bool read_by_rdma(Request& receive, Endpoint& from, const Rts& rts);
  bool fetch_by_pool(Request& receive, Endpoint& from, const Rts& rts);
  bool fetch_by_cma(Request& receive, Endpoint& from, const Rts& rts);
  void on_read(std::uint64_t request, bool succeeded);
  void send_cts(Request& receive, Cts cts);
  void ask_for_rest(Request& receive, Cts rest);
  void start_own_share(OwnShare share);
  static void read(OwnShare& share);
  void end_own_share(const OwnShare& share);
  void run_deferred() override;
  void run_piece(std::size_t index) noexcept override { read(shared_reads_[index]); }
  void on_data(Endpoint& from, const Header& header, Payload payload);
  void on_fin(Endpoint& from, const Header& header, Payload payload);
  void count_delivered(Request& receive, std::size_t size);

  EndpointTable& endpoints_;
  RequestPool& requests_;
  Options options_;
  PoolAccess pool_{endpoints_.site()};
  /// Long reads wait for the end of the poll, so that several threads can share them.
  std::vector<OwnShare> shared_reads_;
};

}  // namespace weft::impl
