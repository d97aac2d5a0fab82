// Fortran programs, on Weft's bindings and on those that they were built with.
#include "mpi/programs.hpp"

namespace weft::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

using Fortran = Programs;

std::string times(int count, const std::string& line) {
  std::string lines;
  while (count-- > 0) lines += line;
  return lines;
}

TEST_F(Fortran, EachOfWeftsBindingsWorksInEachAbiWithNoOtherMpi) {
  EXPECT_EQ(with_programs(R"(
      for abi in '' -mpi-abi -open-mpi-abi; do
        for binding in 77 90 2008; do
          weftfort $abi $flags -w -DBINDING=$binding "$programs/bindings.F90" -o app
          timeout 60 weft run -n 3 ./app
        done
        ldd app | grep -E 'lib(mpi|weft)' | grep -vF "$build" || true
      done)"),
            times(9, "Weft 3\n"));
}

TEST_F(Fortran, ProgramsKeepTheBindingsThatTheyWereBuiltWith) {
  EXPECT_EQ(with_programs(R"(
      for wrapper in mpifort.mpich mpifort.openmpi; do
        for binding in 77 90 2008; do
          $wrapper $flags -w -fallow-argument-mismatch -DOTHER_MPI -DBINDING=$binding "$programs/bindings.F90" -o app
          timeout 60 weft run -n 3 ./app
        done
      done)"),
            times(6, "Weft 3\n"));
}

TEST_F(Fortran, ArraySectionsWorkInEveryKindOfCall) {
  EXPECT_EQ(with_programs(R"(
      for abi in '' -open-mpi-abi; do
        weftfort $abi $flags -O2 "$programs/sections.f90" -o app
        timeout 60 weft run -n 2 ./app
      done)"),
            times(4, "checked\n"));
}

TEST_F(Fortran, EveryConstantIsThatOfTheAbisOwnHeader) {
  EXPECT_EQ(with_programs(R"sh(
      names_in() { cat "$@" | grep -ioP '^ +parameter *\( *\K\w+' | sort -u; }
      compare() {
        comm -12 <(names_in "$build/lib/weft/fortran/$1/mpif.h") <(names_in "$2"/mpif*.h) |
          grep -Ev "VERSION|SUPPORTED$|$3" >names
        { echo "include 'mpif.h'"; sed "s/.*/print *, '&', &/" names; echo end; } >show.f90
        show() { gfortran -w -I"$1" show.f90 -o show; ./show; }
        show "$build/lib/weft/fortran/$1" >own; show "$2" >theirs
        diff own theirs; echo $(($(wc -l <names) > 200))
      }
      # MPICH has keys of its own for Fortran, which Weft takes too, and lacks some datatypes.
      compare mpich "$mpich_headers" '_(TAG_UB|HOST|IO|IS_GLOBAL|UNIVERSE_SIZE|LASTUSEDCODE|APPNUM)$|_WIN_(BASE|SIZE|DISP|CREATE|MODEL)|INTEGER16'
      compare open_mpi "$open_mpi_headers" '^$')sh"),
            "1\n1\n");
}

TEST_F(Fortran, TheModulesRefuseAWrongCall) {
  write_file("wrong.f90", "use mpi_f08\ninteger :: rank\ncall MPI_Comm_rank(MPI_SUM, rank)\nend");
  EXPECT_THAT(shell("weftfort -c wrong.f90").err, HasSubstr("no specific subroutine"));
  write_file("short.f90",
             "use mpi\ninteger :: rank\ncall MPI_Comm_rank(MPI_COMM_WORLD, rank)\nend");
  EXPECT_THAT(shell("weftfort -c short.f90").err, HasSubstr("ierror"));
}

TEST_F(Fortran, AReportNamesTheProgramsLineWhateverItsBindings) {
  write_file("stuck.f90", R"(use mpi_f08
    integer :: rank, total
    call MPI_Init(); call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    if (rank == 0) call MPI_Barrier(MPI_COMM_WORLD)
    call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    end)");
  with_programs(R"(
      for wrapper in weftfort mpifort.mpich mpifort.openmpi; do
        $wrapper $flags -g stuck.f90 -o $wrapper.app
        timeout 60 weft run -n 2 ./$wrapper.app 2>$wrapper.log &
      done; wait)");
  for (const std::string wrapper : {"weftfort", "mpifort.mpich", "mpifort.openmpi"}) {
    EXPECT_THAT(output_of("cat " + wrapper + ".log"),
                testing::AllOf(ContainsRegex("MPI_Barrier.* from main \\(stuck.f90:4\\)"),
                               ContainsRegex("MPI_Allreduce.* from main \\(stuck.f90:5\\)")));
  }
}

TEST_F(Fortran, MpifortCanRunThatOfMpichForAnotherCompiler) {
  EXPECT_EQ(with_programs(R"(
      PATH=$build/lib/weft/bin:$PATH
      # MPICH's bindings load UCX, whose hooks crash ThreadSanitizer as a thread ends.
      if [ -n "$flags" ]; then export UCX_MEM_EVENTS=no; fi
      WEFT_MPIFORT=mpifort.mpich mpifort $flags -w -DOTHER_MPI -DBINDING=2008 "$programs/bindings.F90" -o app
      ./app; mpiexec -n 2 ./app)"),
            "Weft 1\nWeft 2\n");
}

}  // namespace
}  // namespace weft::test
