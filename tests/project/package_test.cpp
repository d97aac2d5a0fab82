// Weft as its users get it: installed, moved, and built against.
#include "cli/shell.hpp"

namespace weft::test {
namespace {

using testing::HasSubstr;

class Package : public ShellTest {
 protected:
  /// The script also has `$consumer`, a user's project, and `$flags`, which its programs need.
  std::string with_consumer(const std::string& script) const {
    return output_of("consumer='" CONSUMER "' flags='" + sanitizer_flags() + "'\n" + script);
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
      for program in out/with_cxx out/with_mpi out/with_mpi_abi ./by_wrapper; do
        echo $($program) $(weft run -n 2 $program) $(ldd $program | grep -c 'my weft/lib/')
      done)"),
            "1 3 3 1\n1 3 3 2\n1 3 3 2\n1 3 3 2\n");
}

TEST_F(Package, AMovedInstallServesPkgConfigAndFindMpi) {
  write_file("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
    project(UsesMpi C)
    find_package(MPI 4.1 REQUIRED)
    add_executable(app ${SOURCE})
    target_link_libraries(app PRIVATE MPI::MPI_C)
    enable_testing()
    add_test(NAME app COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:app>))");
  EXPECT_EQ(with_consumer(R"(
      cmake --install "$build" --prefix "$PWD/first" >&2; mv first moved
      export PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig PATH=$PWD/moved/lib/weft/bin:$PATH
      c++ -std=c++20 -E "$consumer/with_cxx.cpp" $(pkg-config --cflags weft) >/dev/null
      for package in weft-mpi weft-mpi-abi; do
        cc $flags "$consumer/with_mpi.c" $(pkg-config --cflags --libs $package) -o $package
      done
      CFLAGS=$flags cmake -S . -B out -G Ninja -DSOURCE="$consumer/with_mpi.c" >&2
      cmake --build out >&2
      for program in ./weft-mpi ./weft-mpi-abi out/app; do
        echo $(mpiexec -n 2 $program) $(ldd $program | grep -o 'moved/.*' | grep -o 'lib[a-z_]*\.so\.[0-9]')
      done
      WEFT_LOG=info ctest --test-dir out -V | grep -o 'weft: version.* 2 ranks' | cut -c1-13)"),
            "3 3 libweft.so.0 libweft_core.so.0\n3 3 libmpi_abi.so.1 libweft_core.so.0\n"
            "3 3 libweft.so.0 libweft_core.so.0\nweft: version\n");
}

TEST_F(Package, BuildsFindWeftAloneForThreeLanguages) {
  write_file("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.18)
    project(UsesMpi C CXX Fortran)
    find_package(MPI REQUIRED)
    add_executable(app ${SOURCE})
    target_link_libraries(app PRIVATE MPI::MPI_Fortran MPI::MPI_CXX))");
  EXPECT_EQ(with_consumer(R"(
      PATH=$build/lib/weft/bin:$PATH
      CFLAGS=$flags CXXFLAGS=$flags FFLAGS=$flags cmake -S . -B out -G Ninja \
        -DSOURCE="$consumer/../../../examples/heat.f90" >&2
      cmake --build out >&2
      mpiexec -n 1 out/app >one; mpiexec -n 3 out/app | cmp one - && grep -c 'mean temperature' one
      ldd out/app | grep -c libmpi || true)"),
            "1\n0\n");
}

TEST_F(Package, TheWrappersAnswerTheQueriesOfMpichAndOpenMpi) {
  const auto answer = [&](const std::string& call) {
    return output_of("cd $build/lib/weft/bin; ./" + call + " | sed \"s|$build||g\"");
  };
  const std::string compile = "-I/include/weft/mpi -I/include";
  const std::string link = "-L/lib -Wl,-rpath,/lib -lweft -lweft_core";
  EXPECT_EQ(answer("mpicc --showme:compile"), compile + '\n');
  EXPECT_EQ(answer("mpicxx -showme:link"), link + '\n');
  EXPECT_EQ(answer("mpicc -cc=other -compile_info"), "other " + compile + '\n');
  EXPECT_EQ(answer("mpicc -link-info a.o"), "cc " + compile + " a.o " + link + '\n');
  EXPECT_EQ(answer("mpifort --showme:libs"), "weft_fortran weft weft_core\n");
  EXPECT_EQ(answer("mpifort -fc=other -show -c a.f"), "other -I/lib/weft/fortran/mpich -c a.f\n");
  write_file("version.c",
             "#include <mpio.h>\nWeft WEFT_VERSION_MAJOR WEFT_VERSION_MINOR WEFT_VERSION_PATCH");
  EXPECT_EQ(output_of("weftcc -E version.c | tail -n 1 | sed 's/ /./2g'"),
            answer("mpicc --showme:version"));
}

TEST_F(Package, TheDebianPackageWorksAndShadowsNoOtherMpi) {
  if (!sanitizers.empty()) GTEST_SKIP() << "it would only take longer";
  EXPECT_EQ(with_consumer(R"(
      cpack --config "$build/CPackConfig.cmake" -B "$PWD" -D CPACK_DEBIAN_COMPRESSION_TYPE=none >&2
      dpkg-deb --field weft_*.deb Depends | grep -o libhwloc
      dpkg-deb --extract weft_*.deb root; cd root/usr
      ls bin include lib | grep -c mpi || true
      lib/weft/bin/mpicc "$consumer/with_mpi.c"; lib/weft/bin/mpiexec -n 2 ./a.out)"),
            "libhwloc\n0\n3\n3\n");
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

TEST_F(Package, TheCoreLibraryExportsTheCxxApiAndNoMpiName) {
  const std::vector<std::string> symbols =
      sorted_lines(output_of(R"(nm -DC --defined-only "$build/lib/libweft_core.so" | cut -c20-)"));
  EXPECT_THAT(symbols, testing::Contains("weft::Job::abort(int)"));
  const auto bindings = testing::ContainsRegex("^weft_(mpich_|open_mpi_|standard_|caller$)");
  const auto cxx =
      testing::AllOf(testing::ContainsRegex("^([a-z ]+ for )?weft::"),
                     testing::Not(testing::ContainsRegex("^[^(]*weft::(impl|[a-z_]+_bindings)::")));
  for (const std::string& symbol : symbols) EXPECT_THAT(symbol, testing::AnyOf(bindings, cxx));
  EXPECT_THAT(output_of(R"(nm -Du "$build/lib/libweft_core.so")"), testing::Not(HasSubstr("MPI")));
}

TEST_F(Package, TheLibraryOfAnAbiExportsOnlyMpiNames) {
  for (const std::string library : {"libweft.so", "weft/lib/libmpi_abi.so"}) {
    const std::vector<std::string> symbols =
        sorted_lines(output_of("nm -D --defined-only \"$build\"/lib/" + library + " | cut -c20-"));
    EXPECT_THAT(symbols, testing::Contains("MPI_Init"));
    // AddressSanitizer adds a marker for each variable.
    EXPECT_THAT(
        symbols,
        testing::Each(testing::ContainsRegex("^(__odr_asan.)?(P?MPI[IRLX]?_|weft_abi_name)")));
  }
}

TEST_F(Package, TheLibraryDoesNotLoadWhatOnlyTheLauncherNeeds) {
  EXPECT_THAT(output_of(R"(ldd "$build/lib/libweft.so.0")"), testing::Not(HasSubstr("hwloc")));
}

}  // namespace
}  // namespace weft::test
