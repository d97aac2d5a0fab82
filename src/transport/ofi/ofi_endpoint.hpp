// One context's libfabric endpoint and its completion queue. Weft's packets are untagged messages,
// which leaves all tags free for receives that the provider matches.
#pragma once

#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "transport/ofi/domain.hpp"

namespace weft::impl {

/// Something posted to an endpoint. It must stay where it is until it has ended.
class Operation {
 public:
  Operation() = default;
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;

  /// What libfabric's calls take as their context.
  void* context() { return &context_; }
  static Operation& of(void* context) { return *static_cast<Context*>(context)->operation; }

  // These may post, and must not poll.
  virtual void on_done(const fi_cq_tagged_entry& completion) = 0;
  /// `error` is a positive libfabric error code.
  virtual void on_failed(int error) = 0;

 protected:
  ~Operation() = default;

 private:
  struct Context {
    fi_context2 for_provider;
    Operation* operation;
  };
  Context context_{{}, this};
};

/// A buffer that stays registered, for frames.
struct FrameBuffer {
  std::unique_ptr<std::byte[]> bytes;
  Registration registration;
};

class OfiEndpoint {
 public:
  /// `on_stray_error` hears of errors that belong to no operation, such as an injected send's.
  OfiEndpoint(Domain& domain, int completion_batch, std::function<void(int)> on_stray_error);

  [[nodiscard]] Domain& domain() const { return domain_; }
  /// Where sends and transfers are posted, and where receives are.
  [[nodiscard]] fid_ep* transmitter() const { return endpoint_.get(); }
  [[nodiscard]] fid_ep* receiver() const { return receiver_ ? receiver_.get() : endpoint_.get(); }
  /// The bytes that peers add to their domains. A scalable endpoint has one name, and only once
  /// its last context is open.
  [[nodiscard]] std::string name() const;

  FrameBuffer make_buffer(std::size_t size, std::uint64_t access);

  /// Moves the provider along and ends a batch of operations. Says whether there were any.
  bool poll();
  /// Replaces `poll` where no `Operation` is posted. Returns a positive error of libfabric, or 0.
  int drain();

  /// Readable when there is something to poll for, after `prepare_to_sleep`. Negative for none.
  [[nodiscard]] int wait_descriptor() const { return wait_descriptor_; }
  /// How long a sleep on that descriptor may last.
  std::chrono::nanoseconds prepare_to_sleep();
  /// The provider had no room for something, and may not announce when it has.
  void note_refusal() { has_refused_ = true; }

  /// Drops all operations. After it their memory may go, and nothing else may be called.
  void close() {
    receiver_.reset();
    endpoint_.reset();
  }

  /// Called from a poll when the provider may have met memory that it cannot read or write.
  std::function<void()> on_fault;

 private:
  void open_queue();
  void open_alone(std::string_view action);
  void open_in(fid_ep* scalable, std::string_view action);
  void take_error();
  void report_fault();

  Domain& domain_;
  std::function<void(int)> on_stray_error_;
  std::vector<fi_cq_tagged_entry> completions_;
  Owned<fid_cq> queue_;
  /// In a scalable endpoint these are a transmit and a receive context. Else `endpoint_` serves as
  /// both.
  Owned<fid_ep> endpoint_;
  Owned<fid_ep> receiver_;
  int wait_descriptor_ = -1;
  bool has_refused_ = false;
};

}  // namespace weft::impl
