// Weft's header against that of the ABI's own library, and the library against Weft's header.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <mpi.h>

#include <string>
#include <vector>

#include "abi_facts.h"

extern "C" std::size_t own_facts(AbiFact* out);
extern "C" std::size_t reference_facts(AbiFact* out);

namespace {

TEST(Abi, EveryConstantAndLayoutIsThatOfTheReference) {
  std::vector<AbiFact> ours(1000);
  std::vector<AbiFact> theirs(ours.size());
  ours.resize(own_facts(ours.data()));
  theirs.resize(reference_facts(theirs.data()));
  ASSERT_EQ(ours.size(), theirs.size());
  EXPECT_GT(ours.size(), 280U);
  for (std::size_t i = 0; i < ours.size(); ++i) {
    EXPECT_EQ(ours[i].value, theirs[i].value) << ours[i].name;
  }
}

std::vector<const char*> declared_functions() {
  std::vector<const char*> names;
#define WEFT_MPI_CALL(name, parameters) names.push_back(#name)
#define WEFT_MPI_RETURNS(type, name, parameters) names.push_back(#name)
#include <weft_mpi_all_calls.h>
  return names;
}

TEST(Abi, EveryDeclaredFunctionIsExportedWithItsProfilingName) {
  const std::vector<const char*> names = declared_functions();
  EXPECT_GT(names.size(), 550U);
  for (const std::string name : names) {
    const void* const function = dlsym(RTLD_DEFAULT, name.c_str());
    EXPECT_NE(function, nullptr) << name;
    EXPECT_EQ(function, dlsym(RTLD_DEFAULT, ("P" + name).c_str())) << name;
  }
}

}  // namespace
