// Programs that were built with an installed Open MPI.
#include "mpi/programs.hpp"

namespace weft::test {
namespace {

using OpenMpi = Programs;

TEST_F(OpenMpi, EachObjectHasTheSizeThatProgramsReserveAndEachFunctionExists) {
  EXPECT_EQ(with_programs(R"sh(
      real=$(mpicc.openmpi --showme:libdirs | cut -d' ' -f1) own=$build/lib/weft/open_mpi
      objects() { nm -DS --defined-only "$1"/libmpi.so | awk '$3 ~ /[BD]/ { print $4, $2 }' | sort; }
      grep -oP 'extern struct ompi_predefined_\w+ +\K\w+' "$open_mpi_headers/mpi.h" | sort -u >declared
      join declared <(objects "$real") >wanted
      echo $(($(wc -l <wanted) > 100)); comm -23 wanted <(objects "$own")
      defined() { nm -D --defined-only "$@" | awk '{ print $3 }' | sort -u; }
      comm -23 <({ defined "$real"/libmpi.so | grep -E '^P?MPIX?_[A-Z]_?[a-z]' | grep -v _f90
          defined "$real"/libmpi_mpifh.so | grep -E '^p?mpix?_.*[^_]_$' | grep -v sizeof
          nm -Du "$real"/libmpi_usempif08.so | grep -oE '\b(ompix?|pmpi)_\w+'; } | sort -u) \
        <(defined "$own"/libmpi{,_mpifh}.so))sh"),
            "1\n");
}

TEST_F(OpenMpi, ItsProgramsShareAJobWithThoseOfTheOtherAbis) {
  EXPECT_EQ(with_programs(R"(
      mpicc.openmpi $flags "$programs/any_abi.c" -o copies -no-pie -fno-pie
      mpicc.openmpi $flags "$programs/any_abi.c" -o refers -fPIC
      mpicc.mpich $flags "$programs/any_abi.c" -o mpich
      weftcc -mpi-abi $flags "$programs/any_abi.c" -o standard
      timeout 60 "$build/lib/weft/bin/mpiexec" ./copies : ./mpich : ./standard : ./refers | sort)"),
            "0 of 4\n1 of 4\n2 of 4\n3 of 4\n");
}

TEST_F(OpenMpi, ItsCxxBindingsRunAnOperator) {
  write_file("old.cpp", R"(#include <mpi.h>
    #include <cstdio>
    void add(const void* in, void* inout, int, const MPI::Datatype& type) {
      if (type == MPI::INT) *static_cast<int*>(inout) += *static_cast<const int*>(in);
    }
    int main() {
      MPI::Init();
      MPI::Op op;
      op.Init(add, true);
      int sum = 21;
      MPI::COMM_WORLD.Allreduce(MPI::IN_PLACE, &sum, 1, MPI::INT, op);
      std::printf("%d\n", sum);
      MPI::Finalize();
    })");
  if (shell("mpicxx.openmpi --showme:libs | grep mpi_cxx").status != 0)
    GTEST_SKIP() << "Open MPI 5 has none";
  EXPECT_EQ(with_programs("mpicxx.openmpi $flags -w old.cpp; timeout 60 weft run -n 2 ./a.out"),
            "42\n42\n");
}

TEST_F(OpenMpi, RanksFindTheirPlaceUnderItsNames) {
  const std::string show =
      R"( sh -c 'echo $OMPI_COMM_WORLD_RANK/$OMPI_COMM_WORLD_SIZE $OMPI_COMM_WORLD_LOCAL_RANK/$OMPI_COMM_WORLD_LOCAL_SIZE')";
  for (const std::string launcher : {"weft run -n 2", "mpiexec.mpich -n 2 weft exec"}) {
    EXPECT_THAT(sorted_lines(output_of(launcher + show)),
                testing::ElementsAre("0/2 0/2", "1/2 1/2"));
  }
  EXPECT_EQ(output_of("SLURM_STEP_NUM_TASKS=11 SLURM_PROCID=9 SLURM_LOCALID=1 SLURM_NODEID=2 "
                      "SLURM_STEP_TASKS_PER_NODE='4(x2),3' weft exec" +
                      show),
            "9/11 1/3\n");
}

TEST_F(OpenMpi, APartForAnotherAbiOrAMissingSymbolStopsTheProgram) {
  write_file("part.c", "#include <mpi.h>\nint part(void) { return MPI_Barrier(MPI_COMM_WORLD); }");
  write_file(
      "main.c",
      "#include <mpi.h>\nint part(void);\nint main(void) { return MPI_Init(0, 0) || part(); }");
  with_programs(R"(
      mpicc.mpich -shared -fPIC part.c -o libpart.so
      mpicc.openmpi $flags main.c ./libpart.so -o mixed
      echo 'int ompi_comm_init(void); int part(void) { return ompi_comm_init(); }' >inner.c
      mpicc.openmpi $flags main.c inner.c -o nosy)");
  expect_failure("weft exec ./mixed", 1,
                 "mixed loads parts that were built for Open MPI and for MPICH");
  EXPECT_THAT(sorted_lines(shell("weft exec ./nosy").err),
              testing::ElementsAre(testing::EndsWith("undefined symbol: ompi_comm_init")));
}

}  // namespace
}  // namespace weft::test
