#include "api/trial.hpp"

#include <gtest/gtest.h>
#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <set>
#include <string_view>

#include "plan/select/schedule.hpp"
#include "plan/select/thresholds.hpp"
#include "support/absence.hpp"

namespace weft::test {
namespace {

constexpr std::size_t margin = 2;

/// The block sizes in bytes at which a collective may change its algorithm or its fragments.
std::set<std::size_t> thresholds(std::size_t ranks, bool reduces) {
  using namespace impl::threshold;
  constexpr std::size_t short_slot = shape_of(impl::BankRing::short_slots).slot_size;
  constexpr std::size_t long_slot = shape_of(impl::BankRing::long_slots).slot_size;
  std::set<std::size_t> sizes{
      short_slot,        short_slot / ranks,        long_slot,
      long_slot / ranks, bank_rooted_fragment_from, bank_symmetric_fragment_from,
      single_copy_from,  pipeline_fragment,         staging_up_to / ranks};
  sizes.insert(mapped_from);
  // The cost model has no fixed limits, so these fill the gaps.
  sizes.insert({128, kib, 2 * kib, 16 * kib, 8 * kib * ranks});
  if (reduces) sizes.insert({512 * ranks, 64 * kib * ranks, reduction_fragment});
  return sizes;
}

// A job that forces algorithms asks for less: `brief` has few sizes, and `plain` only the calls
// that every algorithm serves.
bool asks_for(std::string_view trials) {
  const char* const asked = std::getenv("TRIALS");
  return asked != nullptr && asked == trials;
}

bool wants_pool() {
  static const char* const asked = std::getenv("POOL");
  static std::mt19937 random = [] {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return std::mt19937(rank);
  }();
  return asked != nullptr && (asked == std::string_view{"all"} || random() % 5 != 0);
}

std::shared_ptr<Word[]> allocate(std::size_t words) {
  if (!wants_pool()) return std::make_shared_for_overwrite<Word[]>(words);
  Word* start = nullptr;
  MPI_Alloc_mem(static_cast<MPI_Aint>(words * sizeof(Word)), MPI_INFO_NULL,
                static_cast<void*>(&start));
  return {start, MPI_Free_mem};
}

std::vector<Case> combinations(int ranks, Varies varies) {
  std::vector<Case> all;
  for (int root = 0; root < (varies.root ? ranks : 1); ++root) {
    for (int choice = 0; choice < 8; ++choice) {
      const Case given{.root = Rank{root},
                       .in_place = (choice & 1) != 0,
                       .gaps = (choice & 2) != 0,
                       .commutative = (choice & 4) == 0};
      if ((varies.in_place || !given.in_place) && (varies.op || given.commutative)) {
        all.push_back(given);
      }
    }
  }
  return all;
}

}  // namespace

void for_each_case(int ranks, Varies varies, const std::function<void(const Case&)>& run) {
  const auto run_in_every_form = [&](std::size_t count, const auto& choose) {
    for (const Form form : {Form::blocking, Form::nonblocking, Form::persistent}) {
      if (form == Form::persistent && asks_for("plain")) continue;
      Case given = choose();
      given.count = count;
      given.form = form;
      SCOPED_TRACE(testing::Message()
                   << "count " << count << ", form " << static_cast<int>(form) << ", root "
                   << given.root << (given.in_place ? ", in place" : "")
                   << (given.gaps ? ", gaps" : "") << (given.commutative ? "" : ", in order"));
      run(given);
    }
  };

  if (asks_for("plain")) return run_in_every_form(11, [] { return Case{}; });

  const std::vector<Case> all = combinations(ranks, varies);
  std::mt19937 same_on_every_rank(ranks);
  const auto any = [&] { return all[same_on_every_rank() % all.size()]; };
  if (asks_for("brief")) {
    for (const std::size_t count : {0, 1, 2, 11, 11, 100, 600, 4001, 13'001}) {
      run_in_every_form(count, any);
    }
    return;
  }

  for (const std::size_t count : {0, 1, 11}) {
    for (const Case& given : all) run_in_every_form(count, [&] { return given; });
  }

  for (const std::size_t bytes : thresholds(ranks, varies.op)) {
    const std::size_t at = bytes / sizeof(Word);
    for (const std::size_t count : {at - 1, at, at + 1}) {
      run_in_every_form(count, any);
    }
  }

  const char* const executor = std::getenv("WEFT_EXECUTOR");
  if (executor != nullptr && executor == std::string_view{"inline"}) return;
  const std::size_t longest = (4 << 20) / (ranks <= 4 ? 1 : ranks);
  for (const std::size_t bytes : {sizeof(Word), longest}) {
    SCOPED_TRACE(testing::Message() << bytes << " bytes, unattended");
    run({.count = bytes / sizeof(Word), .form = Form::nonblocking, .unattended = true});
  }
}

Array::Array(Words contents, std::size_t stride)
    : contents_{std::move(contents)},
      stride_{stride},
      layout_{strided<Word>({.start = margin, .count = contents_.size(), .stride = stride})},
      length_{contents_.size() * stride + 2 * margin},
      owner_{allocate(length_)} {
  std::ranges::fill(memory_, blank);
}

void Array::load() {
  for (std::size_t index = 0; index < contents_.size(); ++index) {
    memory_[margin + index * stride_] = contents_[index];
  }
}

[[gnu::no_sanitize_thread]] bool Array::shows(const Words& expected) const {
  const volatile Word* const words = memory_.data() + margin;
  for (std::size_t index = expected.size(); index-- > 0;) {
    if (words[index * stride_] != expected[index]) return false;
  }
  return true;
}

void Array::expect(const Words& expected, const char* name) const {
  ASSERT_LE(expected.size(), contents_.size());
  std::size_t in_use = 0;
  for (std::size_t index = 0; index < contents_.size(); ++index) {
    const Word found = memory_[margin + index * stride_];
    if (index < expected.size() && found != expected[index]) {
      FAIL() << name << '[' << index << "] is " << found << ", not " << expected[index];
    }
    in_use += found != blank ? 1 : 0;
  }
  EXPECT_EQ(memory_.size() - std::ranges::count(memory_, blank), in_use)
      << "a gap of the " << name << " was written";
}

Trial::Trial(const Case& given, Rank rank, Words input, Words before, Words after)
    : form_{given.form},
      unattended_{given.unattended},
      in_{given.in_place ? Words{} : std::move(input), given.gaps ? 1U + rank % 2 : 1},
      out_{std::move(before), given.gaps ? 1U + (rank + 1) % 3 : 1},
      after_{std::move(after)} {}

void Trial::run(const std::function<Request()>& issue) {
  if (unattended_) return run_unattended(issue);
  if (form_ != Form::persistent) {
    load();
    issue().wait();
    return check();
  }
  Request request = issue();  // before the buffers hold anything, since it must not read them yet
  for (int round = 0; round < 2; ++round) {
    load();
    request.start();
    request.wait();
    check();
  }
}

void Trial::run_unattended(const std::function<Request()>& issue) {
  Absence& absence = Absence::of_world();
  load();
  absence.be_late();
  Request request = issue();
  EXPECT_TRUE(eventually([&] { return out_.shows(after_); })) << "the result did not arrive";
  absence.meet();
  request.wait();
  check();
}

void Trial::load() {
  in_.load();
  out_.load();
}

void Trial::check() const {
  in_.expect_unchanged("input");
  out_.expect(after_, "output");
}

}  // namespace weft::test
