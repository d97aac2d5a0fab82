// Whole programs, built as their users build them.
#include <sstream>

#include "mpi/programs.hpp"

namespace weft::test {
namespace {

TEST_F(Programs, OneBuiltForAnotherLibraryOfTheStandardAbiRunsOnWeft) {
  EXPECT_EQ(with_programs(R"(
      nm -D --defined-only "$build/lib/weft/lib/libmpi_abi.so.1" |
        awk '$3 ~ /^MPI_/ { print "int " $3 "(void) { return 0; }" }' >other.c
      cc -shared -fPIC -Wl,-soname,libmpi_abi.so.1 other.c -o libmpi_abi.so.1
      cc $flags "$programs/standard_abi.c" ./libmpi_abi.so.1 -Wl,-rpath,"$PWD" -o app
      weft run -n 3 ./app)"),
            "Weft\nWeft\nWeft\n");
}

TEST_F(Programs, APreloadedToolSeesEachCallOnceInEachAbi) {
  if (!sanitizers.empty()) GTEST_SKIP() << "a sanitizer's run time must be loaded first";
  EXPECT_EQ(with_programs(R"(
      for abi in '' -mpi-abi -open-mpi-abi; do
        weftcc $abi -shared -fPIC "$programs/counting_tool.c" -o tool.so
        weftcc $abi "$programs/profiled.c" -o app
        weft run -n 2 env LD_PRELOAD=./tool.so ./app | uniq
      done)"),
            "1 1 1 1 1\n1 1 1 1 1\n1 1 1 1 1\n");
}

TEST_F(Programs, APlugInOnTheCxxApiSharesTheJobOfEachAbi) {
  EXPECT_EQ(with_programs(R"(
      export PKG_CONFIG_PATH=$build/lib/pkgconfig
      c++ $flags -std=c++20 -shared -fPIC "$programs/plug_in.cpp" -o plug_in.so \
        -Wl,--no-undefined,--no-as-needed $(pkg-config --cflags --libs weft)
      ldd plug_in.so | grep -o '^\slib\(weft\|mpi\)[a-z_]*' | xargs
      for abi in '' -mpi-abi -open-mpi-abi; do
        weftcc $flags $abi "$programs/plug_in_host.c" -ldl -o host
        echo $(timeout 60 weft run -n 2 ./host) $(timeout 60 weft run -n 2 ./host plug-in-first)
      done)"),
            "libweft_core\n21 21 21 21\n21 21 21 21\n21 21 21 21\n");
}

TEST_F(Programs, ASecondAbiInOneProcessIsRefused) {
  with_programs(R"(cc $flags "$programs/opener.c" -ldl -o opener)");
  expect_failure(R"(./opener "$build"/lib/{libweft.so.0,weft/lib/libmpi_abi.so.1})", 16,
                 "MPI_Init: this process already uses MPI through a library of another ABI");
}

// The loader looks for the core library beside the file that it tried, and not beside Weft.
TEST_F(Programs, AMovedWeftThatIsOpenedUnderAPlainNameFindsItsCore) {
  EXPECT_EQ(with_programs(R"(
      cmake --install "$build" --prefix "$PWD/moved" >&2
      cc $flags "$programs/opener.c" -ldl -o opener
      mkdir other; cc -shared -x c /dev/null -Wl,-soname,libmpi.so.12 -o other/libmpi.so
      LD_LIBRARY_PATH=other timeout 60 moved/bin/weft run -n 2 ./opener libmpi.so)"),
            "0\n0\n");
}

TEST_F(Programs, OneWithSessionsAloneLeavesItsJobAsItExits) {
  EXPECT_EQ(with_programs(R"(
      weftcc $flags "$programs/sessions_only.c" -o app
      weft run -n 2 ./app
      WEFT_EXECUTOR=threads WEFT_TRANSPORT=fabric FI_PROVIDER=tcp weft run -n 2 ./app)"),
            "2 2\n2 2\n2 2\n2 2\n");
}

// Unlike a time, a count does not depend on what else the machine does. Rank 1 never yields, since
// on a busy machine it would then sleep, and rank 0's calls would have to wake it.
TEST_F(Programs, ShortCallsStayWithinTheirInstructionBudgets) {
  if (!IS_TUNED_BUILD) GTEST_SKIP() << "the budgets are for GCC's optimised code on x86-64";
  std::istringstream counts{with_programs(R"(
      weftcc -O2 "$programs/counted.c" -o app
      WEFT_SPIN=1000000000 timeout 100 weft run -n 2 sh -c '
        [ $PMI_RANK = 0 ] || WEFT_POLLS=1000000000 exec ./app
        exec valgrind -q --tool=callgrind --collect-atstart=no --combine-dumps=yes \
          --callgrind-out-file=counts ./app'
      for call in send receive allreduce; do
        sed -n "/Client Request: $call/,/^totals:/s/^totals: //p" counts | sort -n | sed -n 1p
      done)")};
  for (const auto& [call, budget] :
       {std::pair{"send", 275}, {"receive", 310}, {"allreduce", 1000}}) {
    int count = 0;
    counts >> count;
    EXPECT_THAT(count, testing::AllOf(testing::Gt(100), testing::Le(budget))) << call;
  }
}

TEST_F(Programs, ReductionsGiveTheSameBitsByEveryWay) {
  EXPECT_EQ(with_programs(R"(
      weftcc $flags -O2 "$programs/same_bits.c" -lm -o app
      for job in '3 0' '6 0' '5 0,0,1,1,1'; do
        for setting in WEFT_BANKS=128 WEFT_BANKS=0 WEFT_EXECUTOR=threads; do
          env $setting WEFT_NODES=${job#* } timeout 100 weft run -n ${job% *} ./app
        done | uniq -c | awk '{ print $1 }'
      done)"),
            "3\n3\n3\n");
}

TEST_F(Programs, ALargeNodeTakesLittleSharedMemoryForEachRank) {
  const int kib_per_rank = std::stoi(with_programs(R"(
      weftcc $flags -O2 "$programs/large_node.c" -o app
      timeout 200 weft run -n 40 ./app)"));
  EXPECT_LE(kib_per_rank, 4096);
}

TEST_F(Programs, IdleCommunicatorsGiveTheirPagesBack) {
  EXPECT_EQ(with_programs(R"(
      weftcc $flags -O2 "$programs/idle_communicators.c" -o app
      for ranks in 2 3; do timeout 100 weft run -n $ranks ./app; echo $?; done)"),
            "0\n0\n");
}

TEST_F(Programs, TheSharedHeapBehavesAsMallocDoes) {
  if (!sanitizers.empty()) GTEST_SKIP() << "a sanitizer has an allocator of its own";
  EXPECT_EQ(with_programs(R"(
      weftcc -O1 -fno-builtin -pthread "$programs/shared_heap.c" -o app
      timeout 100 weft run -n 2 --shared-heap ./app
      timeout 100 weft run -n 2 weft exec --shared-heap ./app
      weft exec --shared-heap sh -c 'seq 100000 | sort -rn | sed -n 1p')"),
            "kept\nkept\nkept\nkept\n100000\n");
}

TEST_F(Programs, OutputToAClosedStreamLandsInNoFileOfWefts) {
  write_file("closed.c", R"(
      #include <mpi.h>
      #include <unistd.h>
      int main(void) {
        close(1), MPI_Init(0, 0);
        const int has_written = write(1, "text", 4) >= 0;
        return MPI_Finalize() || has_written;
      })");
  output_of("weftcc " + sanitizer_flags() +
            " closed.c -o closed; timeout 60 weft run -n 2 ./closed");
}

}  // namespace
}  // namespace weft::test
