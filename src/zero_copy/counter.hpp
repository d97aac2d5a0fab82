#pragma once

#include <atomic>
#include <cstdint>

#include "base/error.hpp"
#include "comm/job.hpp"
#include "comm/memory_pool.hpp"
#include "zero_copy/exposed_buffer.hpp"
#include "zero_copy/home.hpp"

namespace weft::impl::lending {

/// The counter lies in the pool, so the node's ranks add to it themselves. Other ranks send their
/// amounts.
class Counter {
 public:
  Counter()
      : block_{pool_allocate_unregistered(sizeof *word_)},
        word_{new(block_.get()) std::uint64_t{0}},
        exposed_{{block_.get(), sizeof *word_},
                 {.permission = rma::Permission::read | rma::Permission::write,
                  .registration = weft::Registration::never,
                  .updates_wake = true}} {}

  [[nodiscard]] const rma::Descriptor& descriptor() const { return exposed_.descriptor(); }
  [[nodiscard]] std::uint64_t value() const { return std::atomic_ref{*word_}.load(); }

  [[nodiscard]] std::uint64_t wait(std::uint64_t at_least) const {
    std::uint64_t seen = 0;
    home().wait_until(
        [&] { return (seen = value()) >= at_least; },
        [&] {
          fail_if_news_of_loss();
          return WaitDescription{fmt::format("a counter at {} to reach {}", seen, at_least)};
        });
    return seen;
  }

 private:
  /// A counter cannot tell which ranks were to add to it, so one wait fails for each loss.
  void fail_if_news_of_loss() const {
    const std::size_t count = count_losses();
    const std::size_t told = told_losses_.exchange(count);
    if (told >= count) return;
    if (const auto loss = loss_among(own_job(), told, count)) std::rethrow_exception(loss);
  }

  mutable std::atomic<std::size_t> told_losses_ = 0;
  PoolBlock block_;
  std::uint64_t* word_;
  ExposedBuffer exposed_;
};

}  // namespace weft::impl::lending
