// To a child of fork, the pool is like the memory of malloc.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>

#include "api/zero_copy_fixture.hpp"

namespace weft::test {
namespace {

/// Runs its work once the parent asks for the verdict.
class Child {
 public:
  explicit Child(const std::function<bool()>& work) {
    EXPECT_EQ(::pipe(go_.data()), 0);
    process_ = ::fork();
    char byte = 0;
    if (process_ == 0) ::_exit(::read(go_[0], &byte, 1) == 1 && work() ? 0 : 2);
  }

  /// 0 if the work has returned true.
  [[nodiscard]] int exit_status() const {
    int status = 0;
    EXPECT_EQ(::write(go_[1], "", 1), 1);
    EXPECT_EQ(::waitpid(process_, &status, 0), process_);
    for (const int end : go_) ::close(end);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

 private:
  std::array<int, 2> go_{};
  pid_t process_ = 0;
};

bool is_all(const Buffer<int>& buffer, int value) {
  return std::ranges::count(buffer, value) == std::ssize(buffer);
}

using Forks = Lending;

TEST_F(Forks, NeitherSideSeesWhatTheOtherWritesOrFrees) {
  for (const std::size_t size : {1, 5000, 300'000}) {
    Buffer<int> written(size, 1);
    Buffer<int> freed(size, 2);
    Buffer<int> childs(size, 3);
    const Child child{[&] {
      std::ranges::fill(childs, -3);
      return is_all(written, 1) && is_all(freed, 2);
    }};
    std::ranges::fill(written, -1);
    freed = Buffer<int>(0);
    const Buffer<int> reused(size, -2);
    EXPECT_EQ(child.exit_status(), 0);
    EXPECT_TRUE(is_all(childs, 3));
  }
}

TEST_F(Forks, AChildAllocatesNothingThatItsParentWillUse) {
  for (const std::size_t size : {10, 300'000}) {
    static_cast<void>(Buffer<int>(size));  // leaves an empty slab, or a spare range
    const Child child{[&] {
      const Buffer<int> own(size, 5);
      return is_all(own, 5);
    }};
    const Buffer<int> own(size, 6);
    EXPECT_EQ(child.exit_status(), 0);
    EXPECT_TRUE(is_all(own, 6));
  }
}

TEST_F(Forks, AGrandchildGetsItsParentsValues) {
  Buffer<int> values(5000, 1);
  const Child child{[&] {
    std::ranges::fill(values, 2);
    return Child{[&] { return is_all(values, 2); }}.exit_status() == 0;
  }};
  EXPECT_EQ(child.exit_status(), 0);
}

TEST_F(Forks, OnlyTouchedPagesAreCopied) {
  if (ranks > 1) GTEST_SKIP() << "a network may register, and so touch, the whole buffer";
  constexpr std::size_t size = 256 << 20;
  Buffer<char> sparse(size, uninitialized);
  sparse[0] = sparse[size / 2] = sparse[size - 1] = 'x';
  const Child child{[&] {
    std::vector<unsigned char> resident(size / ::sysconf(_SC_PAGESIZE));
    return ::mincore(sparse.data(), size, resident.data()) == 0 &&
           std::ranges::count(resident, 0) > std::ssize(resident) * 9 / 10 && sparse[0] == 'x' &&
           sparse[size / 2] == 'x' && sparse[size - 1] == 'x' && sparse[size / 4] == 0;
  }};
  EXPECT_EQ(child.exit_status(), 0);
}

TEST_F(Forks, AChildThatCannotHaveItsCopyEndsAndSaysWhy) {
  if (ranks > 1) GTEST_SKIP() << "a network may need a descriptor meanwhile";
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "UBSan opens a pipe to check an object's type, and finds fault if it cannot";
#endif
  Buffer<int> values(10, 1);
  rlimit usual{};
  ::getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  testing::internal::CaptureStderr();
  ::setrlimit(RLIMIT_NOFILE, &none);
  const pid_t child = ::fork();
  if (child == 0) ::_exit(values[0] = 2);
  ::setrlimit(RLIMIT_NOFILE, &usual);
  int status = 0;
  ::waitpid(child, &status, 0);
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::HasSubstr("cannot get a private copy of the pool: Too many open files"));
  EXPECT_EQ(WEXITSTATUS(status), 1);
  EXPECT_EQ(values[0], 1);
}

}  // namespace
}  // namespace weft::test
