// Weft as its users get it: installed, moved, and built against.
#include "cli/shell.hpp"

namespace weft::test {
namespace {

using testing::HasSubstr;

class Package : public ShellTest {
 protected:
  /// The script also has `$consumer`, a user's project, and `$flags`, which its programs need.
  std::string with_consumer(const std::string& script) const {
    const std::string flags = sanitizers.empty() ? "" : "-fsanitize=" + std::string{sanitizers};
    return output_of("consumer='" CONSUMER "' flags='" + flags + "'\n" + script);
  }
};

TEST_F(Package, AMovedInstallServesCMakeAndTheWrappers) {
  EXPECT_EQ(with_consumer(R"(
      cmake --install "$build" --prefix "$PWD/first" >&2; mv first 'my weft'
      PATH="$PWD/my weft/bin:$PATH"
      CFLAGS=$flags CXXFLAGS=$flags cmake -S "$consumer" -B out -G Ninja \
        -DCMAKE_PREFIX_PATH="$PWD/my weft" >&2
      cmake --build out >&2
      weftcc $flags "$consumer/with_mpi.c" -o by_wrapper
      weftc++ -fsyntax-only "$consumer/with_cxx.cpp"
      for program in out/with_cxx out/with_mpi ./by_wrapper; do
        echo $($program) $(weft run -n 2 $program) $(ldd $program | grep -c 'my weft/lib/libweft')
      done)"),
            "1 3 3 1\n1 3 3 1\n1 3 3 1\n");
}

TEST_F(Package, TheBuildTreeHasTheShapeOfTheInstall) {
  output_of(R"(
    cmake --install "$build" --prefix "$PWD/prefix"; cd prefix
    for file in $(find . ! -type d); do ls "$build/$file"; done)");
}

TEST_F(Package, AProgramBuiltForMpichRunsOnWeft) {
  with_consumer(R"(mpicc.mpich $flags "$consumer/with_mpi.c" -o app)");
  const Outcome outcome = shell("WEFT_LOG=info WEFT_LOGG=1 weft run -n 2 ./app");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "3\n3\n");
  EXPECT_THAT(sorted_lines(outcome.err),
              testing::UnorderedElementsAre(HasSubstr("2 ranks"), HasSubstr("WEFT_LOGG")));
}

TEST_F(Package, TheLibraryExportsOnlyItsApis) {
  const std::vector<std::string> symbols =
      sorted_lines(output_of(R"(nm -DC --defined-only "$build/lib/libweft.so.0" | cut -c20-)"));
  EXPECT_THAT(symbols, testing::Contains("MPI_Init"));
  const auto mpi = testing::ContainsRegex("^P?MPI[IRLX]?_");
  const auto cxx = testing::AllOf(testing::ContainsRegex("^([a-z ]+ for )?weft::"),
                                  testing::Not(testing::ContainsRegex("^[^(]*weft::(impl|mpi)::")));
  for (const std::string& symbol : symbols) EXPECT_THAT(symbol, testing::AnyOf(mpi, cxx));
}

TEST_F(Package, TheLibraryDoesNotLoadWhatOnlyTheLauncherNeeds) {
  EXPECT_THAT(output_of(R"(ldd "$build/lib/libweft.so.0")"), testing::Not(HasSubstr("hwloc")));
}

}  // namespace
}  // namespace weft::test
