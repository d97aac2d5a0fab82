// One context's agreements. It runs each by active messages, and answers for those that are over.
#pragma once

#include <deque>
#include <map>

#include "consensus/agreement.hpp"
#include "endpoint/message_layer.hpp"

namespace weft::impl {

/// The same on all members, and never used again.
using AgreementId = std::uint64_t;

class Agreements final : MessageHandler, FailureListener {
 public:
  Agreements(EndpointTable& endpoints, MessageLayer& messages);

  /// It adds the losses that this context knows of to `own`.
  void begin(AgreementId id, const Group& members, Ballot own);
  /// Null until there is one. Ask at each poll, since only the latest are kept.
  [[nodiscard]] const Ballot* decision_of(AgreementId id) const;

 private:
  struct Arrival {
    Process from;
    Agreement::Word word;
    Ballot ballot;
  };
  struct Open {
    Group members;
    Agreement agreement;
  };

  void on_message(Process from, MessageReader message) override;
  void on_peer_failed(Process peer, const std::exception_ptr& error) override;
  void send(AgreementId id, Process to, Agreement::Word word, const Ballot& ballot);
  static void hand_over(Open& open, const Arrival& arrival);
  void advance(AgreementId id);

  EndpointTable& endpoints_;
  MessageLayer& messages_;
  /// For agreements that have not begun here.
  std::multimap<AgreementId, Arrival> early_;
  std::map<AgreementId, Open> open_;
  std::map<AgreementId, Ballot> decisions_;
  /// Oldest first.
  std::deque<AgreementId> decided_;
};

}  // namespace weft::impl
