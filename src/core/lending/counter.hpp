#pragma once

#include <atomic>
#include <cstdint>

#include "core/job.hpp"
#include "core/lending/exposed_buffer.hpp"
#include "core/memory_pool.hpp"

namespace weft::impl::lending {

/// It lies in the pool, so the node's ranks add to it themselves. Others send their amounts.
class Counter {
 public:
  Counter()
      : block_{pool_allocate_unregistered(sizeof *word_)},
        word_{new(block_.get()) std::uint64_t{0}},
        exposed_{{block_.get(), sizeof *word_},
                 {.permission = remote::Permission::read | remote::Permission::write,
                  .registration = weft::Registration::never,
                  .updates_wake = true}} {}

  [[nodiscard]] const remote::Descriptor& descriptor() const { return exposed_.descriptor(); }
  [[nodiscard]] std::uint64_t value() const { return std::atomic_ref{*word_}.load(); }

  [[nodiscard]] std::uint64_t wait(std::uint64_t at_least) const {
    std::uint64_t seen = 0;
    wait_until([&] { return (seen = value()) >= at_least; });
    return seen;
  }

 private:
  PoolBlock block_;
  std::uint64_t* word_;
  ExposedBuffer exposed_;
};

}  // namespace weft::impl::lending
