// One rank's end of active messages among the ranks of a communicator.
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <optional>
#include <unordered_map>

#include "core/lending/errands.hpp"
#include "core/lending/loan.hpp"
#include "core/lending/reception.hpp"

namespace weft::impl::lending {

class Dispatcher final : Office {
 public:
  /// Its letter has to stay within `remote::longest_letter`.
  static constexpr std::size_t most_buffers = 1'000'000;

  // No context may be held in these.
  /// Collective.
  Dispatcher(Communicator& parent, CallbackPlace place);
  ~Dispatcher();
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  /// For the end of the job, which would cut their messages off.
  static void close_all();
  /// Throws if this thread is in a handler and the request is an active message under way, whose
  /// own handler could be queued behind that one.
  static void refuse_wait_in_handler(const Request& request) {
    if (request.kind == Request::Kind::active_message) refuse_if_in_handler(request);
  }

  void add(const detail::Handlers& handlers);
  /// Returns null if it is detached.
  Request* send(const detail::Invocation& invocation, Loan::OnFree on_free, bool is_detached);
  /// Collective. Throws the first failure of a detached message since the last call.
  void drain();

  // For its loans and receptions.
  [[nodiscard]] const Communicator& ranks() const { return *ranks_; }
  [[nodiscard]] OfficeKey key() const { return key_; }
  [[nodiscard]] bool is_closing() const { return is_closing_; }
  /// The rest need the home context entered.
  Errands& errands() { return errands_; }
  /// Null if there are none.
  [[nodiscard]] const detail::Handlers* handlers_of(std::uint32_t action) const;
  /// Those who pull a broadcast of that rank from this one.
  [[nodiscard]] std::vector<Process> children_under(Rank root) const;
  void note_detached_failure(const std::exception_ptr& error);
  /// Lets the next message of the same line begin.
  void end_turn(const Reception& reception);
  /// That message of this rank's has been pulled by all whom it was lent to.
  void release_own_handler(std::uint64_t number);
  void retire(Loan& loan) { loans_.erase(loan.position); }
  void retire(Reception& reception) { receptions_.erase(reception.position); }

 private:
  /// A sender's broadcasts take another way than its other messages, so they queue apart.
  using LineKey = std::pair<int, bool>;
  static LineKey line_of(const Reception& reception) {
    return {reception.head().origin, reception.head().is_broadcast != 0};
  }

  static void refuse_if_in_handler(const Request& message);
  /// Fails what has come and not been handled, and waits for what this rank has sent.
  void close();
  void on_letter(const ReturnAddress& sender, LetterReader letter) override;
  /// Waits, and runs this dispatcher's errands meanwhile if no other thread has to.
  void work_until(Condition done);
  std::uint64_t count_all_sent();

  CommunicatorPtr ranks_;
  OfficeKey key_;
  Errands errands_;
  std::atomic<bool> is_closing_ = false;
  std::unordered_map<std::uint32_t, detail::Handlers> handlers_;
  std::list<Loan> loans_;
  std::list<Reception> receptions_;
  /// Only the first of each has begun.
  std::map<LineKey, Queue<Reception*>> lines_;
  std::uint64_t sent_ = 0;
  std::exception_ptr detached_failure_;
  /// Until it has been closed.
  std::optional<Service> service_;
};

}  // namespace weft::impl::lending
