#include <gmock/gmock.h>
#include <mpi.h>

#include <array>
#include <climits>
#include <numeric>
#include <string>
#include <vector>

#include "mpi/datatype_support.hpp"

namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

/// The ints that one item picks from 0, 1, 2 and so on. Frees the type.
std::vector<int> picked(MPI_Datatype type) {
  std::vector<int> numbers(100);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::vector<int> packed(100);
  int position = 0;
  MPI_Type_commit(&type);
  EXPECT_EQ(MPI_Pack(numbers.data(), 1, type, packed.data(), 400, &position, MPI_COMM_SELF), 0);
  MPI_Type_free(&type);
  packed.resize(position / sizeof(int));
  return packed;
}

std::pair<MPI_Aint, MPI_Aint> bounds(MPI_Datatype type) {
  std::pair<MPI_Aint, MPI_Aint> lb_and_extent;
  MPI_Type_get_extent(type, &lb_and_extent.first, &lb_and_extent.second);
  return lb_and_extent;
}

std::string name_of(MPI_Datatype type) {
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  MPI_Type_get_name(type, name.data(), &length);
  return {name.data(), static_cast<std::size_t>(length)};
}

struct Contents {
  explicit Contents(MPI_Datatype type) {
    std::array<MPI_Count, 4> n{};
    MPI_Type_get_envelope_c(type, &n[0], &n[1], &n[2], &n[3], &combiner);
    integers.resize(n[0]);
    addresses.resize(n[1]);
    counts.resize(n[2]);
    types.resize(n[3]);
    EXPECT_EQ(MPI_Type_get_contents_c(type, n[0], n[1], n[2], n[3], integers.data(),
                                      addresses.data(), counts.data(), types.data()),
              MPI_SUCCESS);
  }

  int combiner = 0;
  std::vector<int> integers;
  std::vector<MPI_Aint> addresses;
  std::vector<MPI_Count> counts;
  std::vector<MPI_Datatype> types;
};

/// Checks what a type was made from, and then what it picks.
void expect_type(MPI_Datatype type, int combiner, const std::vector<int>& integers,
                 const std::vector<MPI_Aint>& addresses, const std::vector<MPI_Count>& counts,
                 const std::vector<int>& picks) {
  SCOPED_TRACE(combiner);
  const Contents contents{type};
  EXPECT_EQ(contents.combiner, combiner);
  EXPECT_EQ(contents.integers, integers);
  EXPECT_EQ(contents.addresses, addresses);
  EXPECT_EQ(contents.counts, counts);
  EXPECT_THAT(contents.types, testing::AllOf(testing::Each(MPI_INT), testing::Not(IsEmpty())));
  EXPECT_EQ(picked(type), picks);
}

constexpr int dflt = MPI_DISTRIBUTE_DFLT_DARG;
constexpr int cyclic = MPI_DISTRIBUTE_CYCLIC;
constexpr std::array<MPI_Datatype, 2> two_ints{MPI_INT, MPI_INT};

TEST(Datatypes, EachConstructorBuildsAndRemembers) {
  const std::array lengths{2, 1};
  const std::array indices{5, 1};
  const std::array<MPI_Aint, 2> offsets{20, 4};
  MPI_Datatype t = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(3, MPI_INT, &t);
  expect_type(t, MPI_COMBINER_CONTIGUOUS, {3}, {}, {}, {0, 1, 2});
  MPI_Type_vector(2, 2, 5, MPI_INT, &t);
  expect_type(t, MPI_COMBINER_VECTOR, {2, 2, 5}, {}, {}, {0, 1, 5, 6});
  MPI_Type_create_hvector(2, 1, 12, MPI_INT, &t);
  expect_type(t, MPI_COMBINER_HVECTOR, {2, 1}, {12}, {}, {0, 3});
  MPI_Type_indexed(2, lengths.data(), indices.data(), MPI_INT, &t);
  expect_type(t, MPI_COMBINER_INDEXED, {2, 2, 1, 5, 1}, {}, {}, {5, 6, 1});
  MPI_Type_create_hindexed(2, lengths.data(), offsets.data(), MPI_INT, &t);
  expect_type(t, MPI_COMBINER_HINDEXED, {2, 2, 1}, {20, 4}, {}, {5, 6, 1});
  MPI_Type_create_indexed_block(2, 2, indices.data(), MPI_INT, &t);
  expect_type(t, MPI_COMBINER_INDEXED_BLOCK, {2, 2, 5, 1}, {}, {}, {5, 6, 1, 2});
  MPI_Type_create_hindexed_block(2, 1, offsets.data(), MPI_INT, &t);
  expect_type(t, MPI_COMBINER_HINDEXED_BLOCK, {2, 1}, {20, 4}, {}, {5, 1});
  MPI_Type_create_struct(2, lengths.data(), offsets.data(), two_ints.data(), &t);
  expect_type(t, MPI_COMBINER_STRUCT, {2, 2, 1}, {20, 4}, {}, {5, 6, 1});
  MPI_Type_create_resized(MPI_INT, -4, 16, &t);
  EXPECT_THAT(bounds(t), Pair(-4, 16));
  expect_type(t, MPI_COMBINER_RESIZED, {}, {-4, 16}, {}, {0});
  MPI_Type_dup(MPI_INT, &t);
  expect_type(t, MPI_COMBINER_DUP, {}, {}, {}, {0});

  const std::array sizes{3, 4};
  const std::array starts{1, 2};
  MPI_Type_create_subarray(2, sizes.data(), lengths.data(), starts.data(), MPI_ORDER_C, MPI_INT,
                           &t);
  expect_type(t, MPI_COMBINER_SUBARRAY, {2, 3, 4, 2, 1, 1, 2, MPI_ORDER_C}, {}, {}, {6, 10});
  const int size = 7;
  const int processes = 3;
  MPI_Type_create_darray(3, 1, 1, &size, &cyclic, &dflt, &processes, MPI_ORDER_C, MPI_INT, &t);
  expect_type(t, MPI_COMBINER_DARRAY, {3, 1, 1, 7, cyclic, dflt, 3, MPI_ORDER_C}, {}, {}, {1, 4});
}

TEST(Datatypes, LargeCountConstructorsRememberLargeCounts) {
  const std::array<MPI_Count, 2> lengths{2, 1};
  const std::array<MPI_Count, 2> offsets{20, 4};
  MPI_Datatype t = MPI_DATATYPE_NULL;
  MPI_Type_create_hvector_c(2, 1, 12, MPI_INT, &t);
  int n = 0;
  expect_error(MPI_Type_get_envelope(t, &n, &n, &n, &n), MPI_ERR_TYPE, "_c form");
  expect_type(t, MPI_COMBINER_HVECTOR, {}, {}, {2, 1, 12}, {0, 3});
  MPI_Type_create_struct_c(2, lengths.data(), offsets.data(), two_ints.data(), &t);
  expect_type(t, MPI_COMBINER_STRUCT, {}, {}, {2, 2, 1, 20, 4}, {5, 6, 1});
  MPI_Type_create_subarray_c(1, &offsets[0], &lengths[0], &offsets[1], MPI_ORDER_C, MPI_INT, &t);
  expect_type(t, MPI_COMBINER_SUBARRAY, {1, MPI_ORDER_C}, {}, {20, 2, 4}, {4, 5});
  const int processes = 8;
  MPI_Type_create_darray_c(8, 1, 1, &offsets[0], &cyclic, &dflt, &processes, MPI_ORDER_C, MPI_INT,
                           &t);
  expect_type(t, MPI_COMBINER_DARRAY, {8, 1, 1, cyclic, dflt, 8, MPI_ORDER_C}, {}, {20},
              {1, 9, 17});
}

TEST(Datatypes, SizesBeyondIntAreUndefinedThere) {
  MPI_Datatype huge = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(INT_MAX, MPI_DOUBLE, &huge);
  int size = 0;
  MPI_Count large_size = 0;
  MPI_Type_size(huge, &size);
  MPI_Type_size_x(huge, &large_size);
  EXPECT_EQ(size, MPI_UNDEFINED);
  EXPECT_EQ(large_size, MPI_Count{INT_MAX} * 8);
  MPI_Datatype larger = MPI_DATATYPE_NULL;
  expect_error(MPI_Type_contiguous(INT_MAX, huge, &larger), MPI_ERR_ARG, "too large");
  MPI_Type_free(&huge);
}

TEST(Datatypes, OldMarkersSetBounds) {
  std::array lengths{1, 1, 1};
  std::array<MPI_Aint, 3> offsets{-3, 0, 6};
  std::array<MPI_Datatype, 3> types{MPI_LB, MPI_INT, MPI_UB};
  MPI_Datatype marked = MPI_DATATYPE_NULL;
  MPI_Type_struct(3, lengths.data(), offsets.data(), types.data(), &marked);
  MPI_Aint lb = 0;
  MPI_Aint ub = 0;
  MPI_Type_lb(marked, &lb);
  MPI_Type_ub(marked, &ub);
  EXPECT_THAT((std::pair{lb, ub}), Pair(-3, 6));
  MPI_Type_free(&marked);
}

TEST(Datatypes, AFreedTypeLastsWhileAnotherIsMadeOfIt) {
  MPI_Datatype inner = MPI_DATATYPE_NULL;
  MPI_Datatype outer = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_INT, &inner);
  MPI_Type_contiguous(2, inner, &outer);
  MPI_Datatype stale = inner;
  MPI_Type_free(&inner);
  EXPECT_EQ(inner, MPI_DATATYPE_NULL);
  expect_error(MPI_Type_free(&stale), MPI_ERR_TYPE, "freed already");
  EXPECT_THAT(picked(Contents{outer}.types.at(0)), ElementsAre(0, 2));
  EXPECT_THAT(picked(outer), ElementsAre(0, 2, 3, 5));
  expect_error(MPI_Type_commit(&stale), MPI_ERR_TYPE, "freed");
}

TEST(Datatypes, HaveNames) {
  EXPECT_EQ(name_of(MPI_DOUBLE_INT), "MPI_DOUBLE_INT");
  EXPECT_EQ(name_of(MPI_DATATYPE_NULL), "MPI_DATATYPE_NULL");
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_dup(MPI_INT, &type);
  EXPECT_EQ(name_of(type), "");
  MPI_Type_set_name(type, "cell");
  EXPECT_EQ(name_of(type), "cell");
  MPI_Type_free(&type);
}

TEST(Datatypes, AttributesAreCopiedByDupAndDeletedByFree) {
  int deleted = 0;
  const auto count_deletion = [](MPI_Datatype, int, void* value, void*) {
    ++*static_cast<int*>(value);
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_deletion, &key, nullptr);
  MPI_Datatype first = MPI_DATATYPE_NULL;
  MPI_Datatype second = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(2, MPI_INT, &first);
  MPI_Type_set_attr(first, key, &deleted);
  MPI_Type_dup(first, &second);
  MPI_Type_free(&first);
  EXPECT_EQ(deleted, 1);
  void* value = nullptr;
  int found = 0;
  MPI_Type_get_attr(second, key, static_cast<void*>(&value), &found);
  EXPECT_TRUE(found && value == &deleted);
  MPI_Type_delete_attr(second, key);
  MPI_Type_free(&second);
  EXPECT_EQ(deleted, 2);
  MPI_Type_free_keyval(&key);
}

TEST(Datatypes, PredefinedOnesAreChosenByTheirProperties) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Datatype again = MPI_DATATYPE_NULL;
  MPI_Type_create_f90_real(7, MPI_UNDEFINED, &type);
  MPI_Type_create_f90_real(7, MPI_UNDEFINED, &again);
  EXPECT_EQ(type, again);
  EXPECT_THAT(bounds(type), Pair(0, 8));
  EXPECT_THAT(Contents{type}.integers, ElementsAre(7, MPI_UNDEFINED));
  expect_error(MPI_Type_free(&type), MPI_ERR_TYPE, "predefined");
  MPI_Type_create_f90_integer(4, &type);
  EXPECT_THAT(bounds(type), Pair(0, 2));
  expect_error(MPI_Type_create_f90_complex(99, 1, &type), MPI_ERR_ARG, "precision 99");

  MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &type);
  EXPECT_EQ(type, MPI_COMPLEX16);
  expect_error(MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &type), MPI_ERR_ARG, "size is 3");
  MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type);
  EXPECT_EQ(type, MPI_DOUBLE_INT);
  MPI_Type_get_value_index(MPI_INT, MPI_DOUBLE, &type);
  EXPECT_EQ(type, MPI_DATATYPE_NULL);
}

TEST(Datatypes, StatusesCountItemsAndElements) {
  MPI_Status status{};
  int count = 0;
  MPI_Status_set_elements(&status, MPI_DOUBLE_INT, 6);
  MPI_Get_count(&status, MPI_DOUBLE_INT, &count);
  EXPECT_EQ(count, 3);
  MPI_Status_set_elements(&status, MPI_BYTE, 20);
  MPI_Get_count(&status, MPI_DOUBLE_INT, &count);
  EXPECT_EQ(count, MPI_UNDEFINED);
  MPI_Get_elements(&status, MPI_DOUBLE_INT, &count);
  EXPECT_EQ(count, 3);

  MPI_Count large_count = 0;
  MPI_Status_set_elements_x(&status, MPI_INT, MPI_Count{1} << 40);
  MPI_Get_count_c(&status, MPI_INT, &large_count);
  MPI_Get_count(&status, MPI_INT, &count);
  EXPECT_EQ(large_count, MPI_Count{1} << 40);
  EXPECT_EQ(count, MPI_UNDEFINED);
  expect_error(MPI_Get_count(MPI_STATUS_IGNORE, MPI_INT, &count), MPI_ERR_ARG, "IGNORE");
}

TEST(Datatypes, AStatusGivesBackTheElementsThatWereSet) {
  const std::array lengths{2, 1};
  const std::array<MPI_Aint, 2> displacements{0, 8};
  const std::array fields{MPI_SHORT, MPI_DOUBLE};
  MPI_Datatype three_values = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(2, lengths.data(), displacements.data(), fields.data(), &three_values);
  MPI_Type_commit(&three_values);
  for (int set = 0; set <= 7; ++set) {
    MPI_Status status{};
    int elements = -1;
    int items = -1;
    MPI_Status_set_elements(&status, three_values, set);
    MPI_Get_elements(&status, three_values, &elements);
    MPI_Get_count(&status, three_values, &items);
    EXPECT_EQ(elements, set);
    EXPECT_EQ(items, set % 3 == 0 ? set / 3 : MPI_UNDEFINED) << set << " elements";
  }
  MPI_Type_free(&three_values);
}

TEST(Datatypes, BadArgumentsAreNamed) {
  MPI_Datatype t = MPI_DATATYPE_NULL;
  const std::array values{1, -2};
  expect_error(MPI_Type_contiguous(-1, MPI_INT, &t), MPI_ERR_COUNT, "count is -1");
  expect_error(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &t), MPI_ERR_TYPE, "oldtype");
  expect_error(MPI_Type_contiguous(1, MPI_INT, nullptr), MPI_ERR_ARG, "newtype");
  expect_error(MPI_Type_indexed(2, values.data(), values.data(), MPI_INT, &t), MPI_ERR_ARG,
               "blocklengths[1] is -2");
  const int* const one = values.data();
  expect_error(MPI_Type_create_subarray(1, one, one, one, MPI_ORDER_C, MPI_INT, &t), MPI_ERR_ARG,
               "do not fit");
  expect_error(MPI_Type_create_darray(2, 0, 1, one, &cyclic, one, one, MPI_ORDER_C, MPI_INT, &t),
               MPI_ERR_ARG, "psizes multiply to 1");
  EXPECT_EQ(t, MPI_DATATYPE_NULL);

  MPI_Type_vector(1, 1, 1, MPI_INT, &t);
  int integer = 0;
  MPI_Datatype old = MPI_DATATYPE_NULL;
  expect_error(MPI_Type_get_contents(t, 1, 0, 1, &integer, nullptr, &old), MPI_ERR_ARG,
               "max_integers is 1");
  MPI_Type_free(&t);
}

}  // namespace
