#include "consensus/agreements.hpp"

#include <algorithm>

namespace weft::impl {
namespace {

using Word = Agreement::Word;

constexpr HandlerId handler_of_agreements = 1;

// A member that has lost its parent asks as soon as it hears of that. Meanwhile this one cannot get
// far, since it decides nothing without the vote of each live member.
constexpr std::size_t most_decisions_kept = 16384;

/// The two lists follow it.
struct WordHead {
  AgreementId id;
  std::array<std::uint32_t, 2> flags;
  std::uint64_t word;
  std::uint32_t lost;
  std::uint32_t acknowledged;
};

}  // namespace

Agreements::Agreements(EndpointTable& endpoints, MessageLayer& messages)
    : endpoints_{endpoints}, messages_{messages} {
  messages.open(handler_of_agreements, *this);
  endpoints.add_listener(*this);
}

void Agreements::begin(AgreementId id, const Group& members, Ballot own) {
  std::vector<Loss> losses = list_losses();
  losses.resize(endpoints_.losses());
  for (const Loss& loss : losses) {
    if (const std::optional<Rank> rank = members.rank_of(loss.process)) own.lost.push_back(*rank);
  }
  std::ranges::sort(own.lost);
  const auto send_word = [this, id, members](int to, Word word, const Ballot& ballot) {
    send(id, members[Rank{to}], word, ballot);
  };
  const Rank self = members.rank_of(endpoints_.site().self).value_or(no_rank);
  Open made{members, {members.size(), self, std::move(own), send_word}};
  Open& open = open_.emplace(id, std::move(made)).first->second;
  while (const auto arrival = early_.extract(id)) hand_over(open, arrival.mapped());
  advance(id);
}

const Ballot* Agreements::decision_of(AgreementId id) const {
  const auto found = decisions_.find(id);
  return found != decisions_.end() ? &found->second : nullptr;
}

void Agreements::on_message(Process from, MessageReader message) {
  const auto* const head = message.take<WordHead>();
  const int* const lost = head != nullptr ? message.take<int>(head->lost) : nullptr;
  const int* const acknowledged = lost != nullptr ? message.take<int>(head->acknowledged) : nullptr;
  if (acknowledged == nullptr) return;
  Arrival arrival{
      from,
      static_cast<Word>(head->word),
      {head->flags, {lost, lost + head->lost}, {acknowledged, acknowledged + head->acknowledged}}};
  if (const auto open = open_.find(head->id); open != open_.end()) {
    hand_over(open->second, arrival);
    advance(head->id);
  } else if (const Ballot* const decision = decision_of(head->id)) {
    if (arrival.word != Word::decision) send(head->id, from, Word::decision, *decision);
  } else {
    early_.emplace(head->id, std::move(arrival));
  }
}

void Agreements::on_peer_failed(Process peer, const std::exception_ptr& /*error*/) {
  for (auto next = open_.begin(); next != open_.end();) {
    auto& [id, open] = *next++;
    if (const std::optional<Rank> rank = open.members.rank_of(peer)) {
      open.agreement.on_lost(*rank);
      advance(id);
    }
  }
}

void Agreements::send(AgreementId id, Process to, Word word, const Ballot& ballot) {
  MessageLayer::Draft message = messages_.new_message(handler_of_agreements);
  message->append(WordHead{id, ballot.flags, static_cast<std::uint64_t>(word),
                           static_cast<std::uint32_t>(ballot.lost.size()),
                           static_cast<std::uint32_t>(ballot.acknowledged.size())});
  for (const std::vector<int>* const list : {&ballot.lost, &ballot.acknowledged}) {
    if (!list->empty()) message->append_bytes(View::of(list->data(), list->size() * sizeof(int)));
  }
  messages_.send(to, std::move(message));
}

void Agreements::hand_over(Open& open, const Arrival& arrival) {
  const std::optional<Rank> from = open.members.rank_of(arrival.from);
  const auto is_member = [&](int rank) { return rank >= 0 && rank < open.members.size(); };
  if (from && std::ranges::all_of(arrival.ballot.lost, is_member)) {
    open.agreement.on_word(*from, arrival.word, arrival.ballot);
  }
}

void Agreements::advance(AgreementId id) {
  std::optional<Ballot> decision = open_.at(id).agreement.advance();
  if (!decision) return;
  open_.erase(id);
  decisions_.emplace(id, *std::move(decision));
  decided_.push_back(id);
  if (decided_.size() <= most_decisions_kept) return;
  decisions_.erase(decided_.front());
  decided_.pop_front();
}

}  // namespace weft::impl
