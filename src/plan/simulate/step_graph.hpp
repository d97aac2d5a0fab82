// All ranks' steps for some fragments of a call, as one graph with only what timing needs.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "plan/select/schedule.hpp"

namespace weft::impl {

class StepGraph {
 public:
  using Index = std::uint32_t;
  static constexpr Index none = std::numeric_limits<Index>::max();

  enum class Work : std::uint8_t { nothing, touch, send, receive, signal, wait };

  struct Vertex {
    /// When the last of its dependencies so far was met.
    double ready = 0;
    /// Of a receive: when its last byte is there.
    double arrived = 0;
    float bytes = 0;
    int rank = 0;
    int peer = 0;
    /// The other end of a message. A signal's first wait, and a wait's next for the same signal.
    Index partner = none;
    /// How many of its own rank's steps it follows.
    std::uint32_t awaited = 0;
    Index first_edge = 0;
    Work work = Work::nothing;
  };

  /// Holds the first `fragments` of each rank, which runs `window` of them at once.
  StepGraph(std::size_t fragments, std::size_t window) : fragments_{fragments}, window_{window} {}

  /// Ranks come in order.
  void add_rank(const Schedule& schedule);
  /// After the last rank: finds each step's partner. Throws if one has none.
  void connect();

  [[nodiscard]] std::span<const Index> dependents(Index vertex) const {
    const std::size_t end =
        vertex + 1 < vertices.size() ? vertices[vertex + 1].first_edge : edges_.size();
    return std::span{edges_}.first(end).subspan(vertices[vertex].first_edge);
  }

  std::vector<Vertex> vertices;

 private:
  /// What matches a send with its receive, or a signal with its waits.
  struct Label {
    int receiver;
    std::uint32_t fragment;
    std::uint32_t number;

    auto operator<=>(const Label&) const = default;
  };
  struct End {
    Label label;
    Index vertex;
  };

  void add_fragment(const Plan& plan, std::uint32_t fragment, Index next, Index successor);
  void add_step(const Step& step, std::uint32_t fragment);

  std::size_t fragments_;
  std::size_t window_;
  std::vector<Index> edges_;
  /// The sends and signals, grouped by rank and sorted by label.
  std::vector<End> producers_;
  std::vector<std::size_t> producer_starts_{0};
  std::vector<End> consumers_;
  int rank_ = 0;
};

}  // namespace weft::impl
