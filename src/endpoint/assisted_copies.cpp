#include "endpoint/assisted_copies.hpp"

namespace weft::impl {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longest_piece = ChannelMemory::chunk_size;
// Few enough that the channels have room for the answers, and that the chunks stay in the cache.
constexpr std::size_t most_bytes_in_flight = 3 * longest_piece;
// About what CMA takes for the first byte, and how many more it copies in a nanosecond.
constexpr auto least_patience = 2us;
constexpr std::size_t bytes_per_nanosecond = 8;
constexpr std::uint32_t polls_between_clock_readings = 16;

std::size_t piece_at(const AssistedCopies::Copy& copy, std::size_t offset) {
  return std::min(longest_piece, copy.local.size - offset);
}

bool is_timed(const AssistedCopies::Copy& copy) {
  return copy.local.size > WorkTuner::untimed_up_to;
}

}  // namespace

AssistedCopies::AssistedCopies(EndpointTable& endpoints) : endpoints_{endpoints} {
  endpoints.set_handler<&AssistedCopies::on_request>(
      *this, {PacketKind::copy_read, PacketKind::copy_write});
  endpoints.set_handler<&AssistedCopies::on_done>(*this, {PacketKind::copy_done});
  endpoints.add_listener(*this);
}

bool AssistedCopies::may_ask(Endpoint& peer) {
  if (peer.has_failed()) return false;
  State& state = state_of(peer);
  if (state.channel == nullptr) state.channel = peer.connection().channel();
  if (state.away_at && state.channel->has_been_read(*state.away_at)) state.away_at.reset();
  return state.channel != nullptr && !state.away_at;
}

void AssistedCopies::start(Endpoint& peer, const Copy& copy) {
  State& state = state_of(peer);
  if (!state.is_watched) watched_.push_back(&state);
  state.is_watched = true;
  endpoints_.watch(this);
  state.open.push(copy);
  if (state.open.size() == 1) time_first(state);
  ask(state);
}

void AssistedCopies::time_first(State& state) {
  if (!state.open.empty() && is_timed(state.open.front())) state.first_began = Clock::now();
}

void AssistedCopies::ask(State& state) {
  while (state.fully_asked < state.open.size() && state.bytes_in_flight < most_bytes_in_flight) {
    Copy& copy = state.open[state.fully_asked];
    const std::size_t size = piece_at(copy, copy.asked);
    Header header =
        header_of(PacketKind::copy_read, state.last_asked + 1, copy.remote + copy.asked);
    const auto post = [&](const View& payload) {
      header.size = static_cast<std::uint32_t>(payload.size);
      return state.channel->post(header, payload) == Posted::done;
    };
    if (copy.direction == Direction::read) {
      header.envelope.source = Rank{static_cast<int>(size)};
      if (!post({})) return;
    } else {
      header.kind = PacketKind::copy_write;
      if (!post(copy.local.part(copy.asked, size))) return;
    }
    ++state.last_asked;
    state.bytes_in_flight += size;
    copy.asked += size;
    if (copy.asked == copy.local.size) ++state.fully_asked;
  }
}

// An answer never waits in the backlog, where it would need this process to poll again. Without
// room for it, the copy is left for the origin to take back.
void AssistedCopies::on_request(Endpoint& from, const Header& header, Payload payload) {
  if (from.connection().channel() == nullptr)
    return;  // WEFT_JITTER hides it, perhaps on this rank alone
  ChannelWriter& reply = *from.connection().channel();
  std::atomic<std::uint32_t>& claimed = from.incoming()->memory().claimed_copy;
  std::uint32_t before = id_in(header) - 1;
  if (!claimed.compare_exchange_strong(before, id_in(header))) return;
  const View memory = View::of(reinterpret_cast<void*>(value_in(header)), header.envelope.source);
  copy_inline(memory, View::of(payload.data(), payload.size()));
  Header done = header_of(PacketKind::copy_done, id_in(header));
  done.size = static_cast<std::uint32_t>(memory.size);
  if (reply.post(done, memory) == Posted::retry) claimed = before;
}

void AssistedCopies::on_done(Endpoint& from, const Header& header, Payload payload) {
  State& state = state_of(from);
  Copy& copy = state.open.front();
  const std::size_t size = piece_at(copy, copy.made);
  if (copy.direction == Direction::read) {
    copy_inline(copy.local.part(copy.made, size), View::of(payload.data(), size));
  }
  state.last_answered = id_in(header);
  state.bytes_in_flight -= size;
  state.polls = 0;
  copy.made += size;
  if (copy.made != copy.local.size) return;
  if (is_timed(copy)) state.tuner.record_packets(copy.local.size, Clock::now() - state.first_began);
  --state.fully_asked;
  const Completion done = state.open.pop().done;
  time_first(state);
  done(true);
}

bool AssistedCopies::watch() {
  bool has_taken_back = false;
  std::erase_if(watched_, [&](State* state) {
    ask(*state);
    if (!state->open.empty() && is_overdue(*state)) has_taken_back |= take_back(*state);
    state->is_watched = !state->open.empty();
    return !state->is_watched;
  });
  if (watched_.empty()) endpoints_.watch(nullptr);
  return has_taken_back;
}

bool AssistedCopies::is_overdue(State& state) {
  if (++state.polls % polls_between_clock_readings != 0) return false;
  const Clock::time_point now = Clock::now();
  if (state.polls == polls_between_clock_readings) state.waiting_since = now;
  return now - state.waiting_since >
         least_patience + std::chrono::nanoseconds{state.bytes_in_flight / bytes_per_nanosecond};
}

// If CMA fails, the rest is asked of the peer again.
bool AssistedCopies::take_back(State& state) {
  std::uint32_t answered = state.last_answered;
  if (!state.channel->memory().claimed_copy.compare_exchange_strong(answered, state.last_asked)) {
    return false;  // the peer is at work
  }
  state.away_at = state.channel->mark();
  state.last_answered = state.last_asked;
  state.fully_asked = state.bytes_in_flight = state.polls = 0;
  for (std::size_t index = 0; index < state.open.size(); ++index) {
    state.open[index].asked = state.open[index].made;
  }
  Connection& cma = state.peer.connection();
  while (!state.open.empty()) {
    const Copy& copy = state.open.front();
    const std::span rest{copy.local.base + copy.made, copy.local.size - copy.made};
    const RemoteAddress remote = copy.remote + copy.made;
    if (copy.direction == Direction::read ? !cma.read(remote, rest) : !cma.write(remote, rest)) {
      return false;
    }
    state.open.pop().done(true);
  }
  return true;
}

void AssistedCopies::on_peer_failed(Process peer, const std::exception_ptr& /*error*/) {
  if (!endpoints_[peer].has_state<State>()) return;
  State& state = state_of(endpoints_[peer]);
  state.fully_asked = 0;
  while (!state.open.empty()) state.open.pop().done(false);
}

}  // namespace weft::impl
