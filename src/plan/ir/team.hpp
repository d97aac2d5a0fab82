#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include <weft/types.hpp>

namespace weft::impl {

/// `number` with its digits in reverse order. `size` is a power of the radix.
constexpr int mirror_digits(int number, int size, int radix) {
  int mirrored = 0;
  for (; size > 1; size /= radix, number /= radix) mirrored = mirrored * radix + number % radix;
  return mirrored;
}

/// The ranks that run an algorithm, as one of them sees them. Members are numbered from 0.
/// A view in constant space: what it is made from must outlive it.
class Team {
 public:
  /// Ranks 0 to `size` - 1.
  Team(int size, Rank self) : size_{size}, self_{self} {}
  /// Any ranks, of which this one is `ranks[self]`.
  Team(std::span<const Rank> ranks, int self)
      : size_{static_cast<int>(ranks.size())}, self_{self}, ranks_{ranks.data()} {}

  /// Which members make a subteam: `count` of them, `stride` apart, from `first` on.
  struct Choice {
    int first = 0;
    int count = 0;
    int stride = 1;
    /// So many of the first gaps are one wider.
    int wide_gaps = 0;

    [[nodiscard]] int operator[](int index) const {
      return first + index * stride + std::min(index, wide_gaps);
    }
    /// The index of the last chosen member that is not above `member`.
    [[nodiscard]] int index_of(int member) const {
      const int distance = member - first;
      return distance < wide_gaps * (stride + 1) ? distance / (stride + 1)
                                                 : (distance - wide_gaps) / stride;
    }
  };

  /// This rank must be among the chosen.
  [[nodiscard]] Team subteam(Choice choice) const& { return Team{this, choice}; }
  [[nodiscard]] Team subteam(Choice choice) const&& = delete;

  /// The same members, numbered round the ring from `first` on.
  [[nodiscard]] Team rotated(int first) const& {
    Team team{this, {.first = first, .count = size_}};
    team.self_ = self_ < first ? self_ - first + size_ : self_ - first;
    return team;
  }
  [[nodiscard]] Team rotated(int first) const&& = delete;

  /// The same members, numbered by `mirror_digits`.
  [[nodiscard]] Team mirrored(int radix) const& {
    Team team{this, {.count = size_}};
    team.self_ = mirror_digits(self_, size_, radix);
    team.mirror_radix_ = radix;
    return team;
  }
  [[nodiscard]] Team mirrored(int radix) const&& = delete;

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int self() const { return self_; }
  [[nodiscard]] Rank operator[](int member) const {
    if (parent_ != nullptr) return (*parent_)[in_parent(member)];
    return ranks_ != nullptr ? ranks_[member] : Rank{member};
  }

 private:
  Team(const Team* parent, Choice choice)
      : size_{choice.count},
        self_{choice.index_of(parent->self_)},
        parent_{parent},
        choice_{choice} {}

  [[nodiscard]] int in_parent(int member) const {
    if (mirror_radix_ != 0) return mirror_digits(member, size_, mirror_radix_);
    return choice_[member] % parent_->size_;
  }

  int size_;
  int self_;
  const Rank* ranks_ = nullptr;
  const Team* parent_ = nullptr;
  Choice choice_;
  int mirror_radix_ = 0;
};

/// Consecutive members of a team.
struct Members {
  int first = 0;
  int count = 0;

  [[nodiscard]] int end() const { return first + count; }
  bool operator==(const Members&) const = default;
};

/// The `turn`-th member other than `centre`: first downwards from it, then upwards. Each one
/// adjoins those before it, so a reduction that starts at `centre` keeps rank order.
constexpr int outward_from(int centre, int turn) {
  return turn < centre ? centre - 1 - turn : turn + 1;
}

}  // namespace weft::impl
