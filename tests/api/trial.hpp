// Runs one collective call in any form and layout, and compares its buffers with a reference.
#pragma once

#include <weft/weft.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace weft::test {

using Word = std::uint64_t;
using Words = std::vector<Word>;

/// Stands where a call must not write, or has yet to.
inline constexpr Word blank = 0xdeadbeefdeadbeef;

enum class Form { blocking, nonblocking, persistent };

/// One call of a collective. It is the same on every rank.
struct Case {
  /// Words in a block; in a v form, roughly.
  std::size_t count = 0;
  Form form{};
  Rank root{};
  bool in_place = false;
  /// The buffers have gaps, which differ from rank to rank and between input and output.
  bool gaps = false;
  bool commutative = true;
  /// One rank is late, and the result has to arrive with no further call of the library.
  bool unattended = false;
};

/// Which members of `Case` a collective takes notice of.
struct Varies {
  bool root = false;
  bool in_place = true;
  bool op = false;
};

/// Every combination at a few short sizes, a rotating choice on both sides of each threshold, and
/// a short and a long call that are left to the engine.
void for_each_case(int ranks, Varies varies, const std::function<void(const Case&)>& run);

/// Words that lie `stride` apart, with blanks between and around them. They are in the pool on the
/// ranks that `POOL` names: `all`, or `some`, which change from one array to the next.
class Array {
 public:
  Array(Words contents, std::size_t stride);

  [[nodiscard]] Selection<Word> words() { return layout_.of(memory_); }
  void load();
  /// Whether it starts with `expected`. Another thread may be writing it.
  [[nodiscard]] bool shows(const Words& expected) const;
  /// Checks that it starts with `expected`, and that the gaps are blank.
  void expect(const Words& expected, const char* name) const;
  void expect_unchanged(const char* name) const { expect(contents_, name); }

 private:
  Words contents_;
  std::size_t stride_;
  Layout<Word> layout_;
  std::size_t length_;
  std::shared_ptr<Word[]> owner_;
  std::span<Word> memory_{owner_.get(), length_};
};

class Trial {
 public:
  /// `before` and `after` are the contents of `out`, which is the only buffer of a call in place.
  Trial(const Case& given, Rank rank, Words input, Words before, Words after);

  /// `issue` makes the call in the case's form. A blocking call returns an empty request.
  void run(const std::function<Request()>& issue);

  [[nodiscard]] Form form() const { return form_; }
  [[nodiscard]] Selection<Word> in() { return in_.words(); }
  [[nodiscard]] Selection<Word> out() { return out_.words(); }

 private:
  void load();
  void check() const;
  void run_unattended(const std::function<Request()>& issue);

  Form form_;
  bool unattended_;
  Array in_;
  Array out_;
  Words after_;
};

}  // namespace weft::test

#define RUN_TRIAL(trial, communicator, name, ...)                                                 \
  (trial).run([&] {                                                                               \
    if ((trial).form() == Form::persistent) return (communicator).persistent_##name(__VA_ARGS__); \
    if ((trial).form() == Form::nonblocking) return (communicator).i##name(__VA_ARGS__);          \
    (communicator).name(__VA_ARGS__);                                                             \
    return Request{};                                                                             \
  })
