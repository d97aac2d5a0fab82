// Attributes, names, info objects, error handlers and error codes.
#include <climits>
#include <cstdint>
#include <vector>

#include "mpi/bindings.hpp"

#ifdef MPICH
// What MPICH's Fortran bindings call. The last argument is 1 for an address and 3 for an int.
extern "C" int MPII_Comm_set_attr(MPI_Comm comm, int keyval, void* value, int flavour);
extern "C" int MPII_Comm_get_attr(MPI_Comm comm, int keyval, void* value, int* flag, int flavour);
#endif

namespace weft::test {
namespace {

using testing::Pair;

class Attributes : public Bindings {
 protected:
  Attributes() {
    const auto erase = [](MPI_Comm, int, void*, void* test) {
      ++static_cast<Attributes*>(test)->deletions;
      return static_cast<Attributes*>(test)->deletion_code;
    };
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, erase, &keyval, this);
  }

  template <class Value = int*>
  static Value attribute(MPI_Comm of, int key) {
    Value value{};
    ask(MPI_Comm_get_attr, of, key, static_cast<void*>(&value));
    return value;
  }

  int keyval = 0;
  int deletions = 0;
  int deletion_code = MPI_SUCCESS;
};

TEST_F(Attributes, TheyAreCopiedReplacedAndDeletedEvenAfterTheirKeyIsFreed) {
  MPI_Comm_set_attr(comm, keyval, &rank);
  auto copy = ask<MPI_Comm>(MPI_Comm_dup, comm);
  MPI_Comm_set_attr(comm, keyval, &size);
  EXPECT_EQ(attribute(copy, keyval), &rank);
  EXPECT_EQ(attribute(comm, keyval), &size);
  MPI_Comm_delete_attr(comm, keyval);
  EXPECT_EQ(deletions, 2);

  const int freed = keyval;
  MPI_Comm_free_keyval(&keyval);
  EXPECT_EQ(keyval, MPI_KEYVAL_INVALID);
  keyval = freed;
  EXPECT_OK(MPI_Comm_free_keyval(&keyval));
  MPI_Comm_free(&copy);
  EXPECT_EQ(deletions, 3);
  EXPECT_FAILS(MPI_Comm_set_attr(comm, freed, &rank), MPI_ERR_KEYVAL);
}

TEST_F(Attributes, AFailingCallbackFailsTheCallAndKeepsTheValue) {
  MPI_Attr_put(comm, keyval, &rank);
  deletion_code = MPI_ERR_OTHER;
  EXPECT_EQ(MPI_Comm_free(&comm), MPI_ERR_OTHER);
  EXPECT_EQ(attribute(comm, keyval), &rank);
  deletion_code = MPI_SUCCESS;
  EXPECT_OK(MPI_Attr_delete(comm, keyval));
}

int tag_bound() {
  const char* const layout = std::getenv("WEFT_MATCH_LAYOUT");
  return layout != nullptr && std::string_view{layout} == "wide_communicator" ? 1'048'575 : INT_MAX;
}

#ifdef MPICH
TEST_F(Attributes, CReadsAFortranValueThroughAPointer) {
  MPII_Comm_set_attr(comm, keyval, reinterpret_cast<void*>(-5), 3);
  EXPECT_EQ(*attribute(comm, keyval), -5);
  MPII_Comm_set_attr(comm, keyval, reinterpret_cast<void*>(1L << 40), 1);
  EXPECT_EQ(*attribute<MPI_Aint*>(comm, keyval), 1L << 40);
  MPI_Aint value = 0;
  int flag = 0;
  MPII_Comm_get_attr(comm, keyval, &value, &flag, 1);
  EXPECT_EQ(value, 1L << 40);
  MPII_Comm_get_attr(comm, MPI_TAG_UB + 1, &value, &flag, 1);
  EXPECT_EQ(value, tag_bound());
  MPI_Comm_delete_attr(comm, keyval);
}
#endif

TEST_F(Attributes, TheTagBoundIsTheGreatestTagThatWorks) {
  const int bound = *attribute(comm, MPI_TAG_UB);
  for (const int wanted : {bound, MPI_ANY_TAG}) {
    MPI_Status status;
    MPI_Sendrecv(nullptr, 0, MPI_INT, rank, bound, nullptr, 0, MPI_INT, rank, wanted, comm,
                 &status);
    EXPECT_EQ(status.MPI_TAG, bound);
  }
  if (bound == INT_MAX) return;
  const char* const words = "tag 1048576 is above 1048575";
  EXPECT_FAILS(MPI_Send(nullptr, 0, MPI_INT, rank, bound + 1, comm), MPI_ERR_TAG, words);
  EXPECT_FAILS(MPI_Probe(rank, bound + 1, comm, MPI_STATUS_IGNORE), MPI_ERR_TAG, words);
}

TEST_F(Attributes, PredefinedOnesAreReadOnly) {
  EXPECT_EQ(*attribute(comm, MPI_TAG_UB), tag_bound());
  EXPECT_FAILS(MPI_Comm_set_attr(comm, MPI_TAG_UB, &rank), MPI_ERR_KEYVAL, "predefined");
  EXPECT_FAILS(MPI_Type_set_attr(MPI_INT, keyval, &rank), MPI_ERR_KEYVAL, "another kind");
}

using Objects = Bindings;

TEST_F(Objects, ALongNameIsCut) {
  MPI_Comm_set_name(comm, std::string(1000, 'x').c_str());
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  EXPECT_EQ(ask(MPI_Comm_get_name, comm, name.data()), MPI_MAX_OBJECT_NAME - 1);
  ask(MPI_Comm_get_name, MPI_COMM_WORLD, name.data());
  EXPECT_STREQ(name.data(), "MPI_COMM_WORLD");
}

TEST_F(Objects, InfoKeepsItsOrderAndCutsValuesToTheRoomGiven) {
  const auto info = ask<MPI_Info>(MPI_Info_create);
  MPI_Info_set(info, "z", "old");
  MPI_Info_set(info, "a", "other");
  MPI_Info_set(info, "z", "twelve");
  const auto copy = ask<MPI_Info>(MPI_Info_dup, info);
  std::array<char, MPI_MAX_INFO_KEY + 1> text{};
  MPI_Info_get_nthkey(copy, 0, text.data());
  EXPECT_STREQ(text.data(), "z");
  int room = 4;
  EXPECT_EQ(ask(MPI_Info_get_string, copy, "z", &room, text.data()), 1);
  EXPECT_STREQ(text.data(), "twe");
  EXPECT_EQ(room, 7);
  EXPECT_FAILS(MPI_Info_delete(info, "b"), MPI_ERR_INFO_NOKEY, "\"b\"");
  EXPECT_FAILS(MPI_Info_set(info, std::string(256, 'k').c_str(), ""), MPI_ERR_INFO_KEY, "256");
  EXPECT_FAILS(MPI_Info_set(info, "k", std::string(1025, 'v').c_str()), MPI_ERR_INFO_VALUE, "1025");
}

std::pair<MPI_Comm, int> raised;

void note_error(MPI_Comm* comm, int* code, ...) { raised = {*comm, ask(MPI_Error_class, *code)}; }

TEST_F(Objects, AnErrorGoesToTheHandlerOfItsCommunicator) {
  auto handler = ask<MPI_Errhandler>(MPI_Comm_create_errhandler, note_error);
  MPI_Comm_set_errhandler(comm, handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  EXPECT_OK(MPI_Errhandler_free(&handler));

  MPI_Ssend(&rank, 1, MPI_INT, 0, -3, comm);
  EXPECT_THAT(raised, Pair(comm, MPI_ERR_TAG));
  MPI_Barrier(MPI_COMM_NULL);
  EXPECT_THAT(raised, Pair(MPI_COMM_SELF, MPI_ERR_COMM));
  MPI_Comm accepted = MPI_COMM_NULL;
  MPI_Comm_accept("port", MPI_INFO_NULL, 0, comm, &accepted);
  EXPECT_THAT(raised, Pair(comm, MPI_ERR_PORT));

  auto child = ask<MPI_Comm>(MPI_Comm_dup, comm);
  const MPI_Comm freed = child;
  auto request = ask<MPI_Request>(MPI_Irecv, nullptr, 0, MPI_INT, rank, 0, child);
  MPI_Ssend(&rank, 1, MPI_INT, rank, 0, child);
  MPI_Comm_free(&child);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_THAT(raised, Pair(freed, MPI_ERR_TRUNCATE));
}

TEST_F(Objects, TheProgramAddsAndRemovesErrorCodes) {
  const int error_class = ask(MPI_Add_error_class);
  const int code = ask(MPI_Add_error_code, error_class);
  EXPECT_GT(error_class, MPI_ERR_LASTCODE);
  MPI_Add_error_string(code, "the mesh is torn");
  EXPECT_FAILS(code, error_class, "the mesh is torn");
  EXPECT_FAILS(MPI_Remove_error_class(error_class), MPI_ERR_ARG, "still has");
  EXPECT_FAILS(MPI_Remove_error_code(code), MPI_ERR_ARG, "still has a string");
  MPI_Remove_error_string(code);
  EXPECT_OK(MPI_Remove_error_code(code));
  EXPECT_OK(MPI_Remove_error_class(error_class));
  int found = 0;
  EXPECT_FAILS(MPI_Error_class(code, &found), MPI_ERR_ARG);
}

TEST_F(Objects, TheAbiTellsItsSizesAndKeepsItsLogicals) {
  std::array<char, 8> text{};
  ask(MPI_Info_get, ask<MPI_Info>(MPI_Abi_get_info), "mpi_count_size", 7, text.data());
  EXPECT_STREQ(text.data(), "8");
  std::array<std::int16_t, 2> values{-1, -1};
  EXPECT_EQ(ask(MPI_Abi_get_fortran_booleans, 2, values.data(), &values[1]), 1);
  EXPECT_THAT(values, testing::ElementsAre(1, 0));
  EXPECT_OK(MPI_Abi_set_fortran_booleans(2, values.data(), &values[1]));
  values[0] = -1;
  EXPECT_FAILS(MPI_Abi_set_fortran_booleans(2, values.data(), &values[1]), MPI_ERR_ABI);
  const auto fortran = ask<MPI_Info>(MPI_Abi_get_fortran_info);
  EXPECT_OK(MPI_Abi_set_fortran_info(fortran));
  MPI_Info_set(fortran, "mpi_integer_size", "8");
  EXPECT_FAILS(MPI_Abi_set_fortran_info(fortran), MPI_ERR_ABI, "mpi_integer_size is 8");
}

TEST_F(Objects, AllocatedMemoryHasTheAlignmentAskedFor) {
  const auto info = ask<MPI_Info>(MPI_Info_create);
  MPI_Info_set(info, "mpi_minimum_memory_alignment", "65536");
  void* memory = nullptr;
  EXPECT_OK(MPI_Alloc_mem(10, info, static_cast<void*>(&memory)));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(memory) % 65536, 0U);
  EXPECT_OK(MPI_Free_mem(memory));
  EXPECT_FAILS(MPI_Free_mem(memory), MPI_ERR_BASE);
}

}  // namespace
}  // namespace weft::test
