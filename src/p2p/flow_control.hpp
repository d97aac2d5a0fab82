// Credit bounds the eager payload that one sender can have waiting at a receiver. Once the watchdog
// has found a job stuck for want of credit, receivers lend more.
//
// A send that is stuck has sent its RTS already, and later messages may be behind it. So the
// receiver requests the payload, and turns the unexpected RTS into an eager message that keeps its
// place.
#pragma once

#include <unordered_map>

#include "endpoint/endpoint_table.hpp"
#include "p2p/credit_reserve.hpp"
#include "p2p/peer_state.hpp"
#include "p2p/request_pool.hpp"
#include "p2p/unexpected.hpp"

namespace weft::impl {

class FlowControl final : public Protocol {
 public:
  /// `credit` is what each sender starts with, the same on all ranks.
  FlowControl(EndpointTable& endpoints, RequestPool& requests, UnexpectedPool& unexpected,
              std::size_t credit);

  [[nodiscard]] bool allows(const P2pState& to, std::size_t size) const {
    return to.credit_spent + static_cast<std::ptrdiff_t>(credit_for(size)) <= credit_;
  }
  static void spend(P2pState& to, std::size_t size) {
    to.credit_spent += static_cast<std::ptrdiff_t>(credit_for(size));
  }
  /// An eager message has been received.
  void free(Endpoint& from, std::size_t size) {
    P2pState& sender = P2pState::of(from);
    sender.credit_owed += credit_for(size);
    if (is_return_due(sender) || sender.credit_lent != 0) [[unlikely]] {
      return_credit(from);
    }
  }

  /// Whether `raise` would let a send end. It looks at every unexpected message.
  [[nodiscard]] bool can_raise(const CreditReserve& reserve) const;
  /// From now on, short messages are taken in before their receives as far as the reserve goes. The
  /// reserve must outlive this object.
  void raise(CreditReserve& reserve);
  [[nodiscard]] bool is_raised() const { return reserve_ != nullptr; }
  /// Requests the payload of an unexpected RTS, if credit has been raised and lasts for it.
  void consider(UnexpectedMessage& message);

 private:
  [[nodiscard]] bool is_return_due(const P2pState& sender) const {
    return sender.credit_owed >= static_cast<std::size_t>(credit_) / 4;
  }
  void return_credit(Endpoint& to);
  bool lend(P2pState& sender, std::size_t amount);

  bool admits(Endpoint& from, const Header& header, Payload payload) override;
  void on_credit(Endpoint& from, const Header& header, Payload payload);
  void on_payload_request(Endpoint& from, const Header& header, Payload payload);
  void on_payload(Endpoint& from, const Header& header, Payload payload);

  EndpointTable& endpoints_;
  RequestPool& requests_;
  UnexpectedPool& unexpected_;
  std::ptrdiff_t credit_;
  /// Null until credit is raised.
  CreditReserve* reserve_ = nullptr;
  /// Of each message whose payload is on its way, the serial of the latest request.
  std::unordered_map<const UnexpectedMessage*, std::uint64_t> latest_requests_;
  std::uint64_t payload_requests_ = 0;
};

}  // namespace weft::impl
