// What the tests of files share.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <sstream>
#include <string>
#include <vector>

#include "io/storage_faults.hpp"
#include "mpi/bindings.hpp"

namespace weft::test {

using HintList = std::vector<std::pair<std::string, std::string>>;

inline constexpr int read_write = MPI_MODE_CREATE | MPI_MODE_RDWR;

/// Gives each test an empty folder.
class Files : public Bindings {
 protected:
  Files() {
    folder = std::filesystem::temp_directory_path() / "weft-files-XXXXXX";
    if (rank == 0) ::mkdtemp(folder.data());
    MPI_Bcast(folder.data(), static_cast<int>(folder.size()), MPI_CHAR, 0, comm);
    path = folder + "/data";
    faults.reset();
  }
  ~Files() override {
    faults.reset();
    if (file != MPI_FILE_NULL) {
      EXPECT_OK(MPI_File_close(&file));
    }
    for (MPI_Datatype& type : types_) MPI_Type_free(&type);
    MPI_Barrier(comm);
    std::error_code ignored;
    if (rank == 0) std::filesystem::remove_all(folder, ignored);
  }

  int try_open(const std::string& name, int amode, const HintList& hints = {}) {
    auto info = ask<MPI_Info>(MPI_Info_create);
    for (const auto& [key, value] : hints) MPI_Info_set(info, key.c_str(), value.c_str());
    const int code = MPI_File_open(comm, name.c_str(), amode, info, &file);
    MPI_Info_free(&info);
    return code;
  }
  void open(int amode = read_write, const HintList& hints = {}) {
    EXPECT_OK(try_open(path, amode, hints));
  }
  void close() { EXPECT_OK(MPI_File_close(&file)); }

  /// Commits it, and frees it after the test.
  MPI_Datatype keep(MPI_Datatype type) {
    MPI_Type_commit(&type);
    return types_.emplace_back(type);
  }
  MPI_Datatype resized(MPI_Datatype type, MPI_Aint extent) {
    return keep(ask<MPI_Datatype>(MPI_Type_create_resized, type, 0, extent));
  }
  void set_view(MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                const char* datarep = "native") const {
    EXPECT_OK(MPI_File_set_view(file, disp, etype, filetype, datarep, MPI_INFO_NULL));
  }
  /// The ranks own runs of this many bytes in turn.
  void interleave(int run) {
    const MPI_Datatype block = keep(ask<MPI_Datatype>(MPI_Type_contiguous, run, MPI_BYTE));
    set_view(MPI_Offset{rank} * run, MPI_BYTE, resized(block, MPI_Aint{size} * run));
  }

  // Both are collective.
  void fill(const std::string& bytes) const {
    MPI_Barrier(comm);
    if (rank == 0) std::ofstream{path, std::ios::binary} << bytes;
    MPI_Barrier(comm);
  }
  [[nodiscard]] std::string contents() const {
    MPI_Barrier(comm);
    std::ostringstream bytes;
    bytes << std::ifstream{path, std::ios::binary}.rdbuf();
    MPI_Barrier(comm);
    return bytes.str();
  }

  [[nodiscard]] int total(int value) const {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
    return value;
  }
  [[nodiscard]] char letter() const { return static_cast<char>('a' + rank); }
  /// Each rank's letter `run` times, and that `rounds` times over.
  [[nodiscard]] std::string letters(int run, int rounds = 1) const {
    std::string text;
    for (int turn = 0; turn < rounds * size; ++turn) {
      text.append(run, static_cast<char>('a' + turn % size));
    }
    return text;
  }
  [[nodiscard]] bool is_on_first_node() const {
    auto node = ask<MPI_Comm>(MPI_Comm_split_type, comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL);
    int least = rank;
    MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_INT, MPI_MIN, node);
    MPI_Comm_free(&node);
    return least == 0;
  }

  std::string folder;
  std::string path;
  MPI_File file = MPI_FILE_NULL;

 private:
  std::vector<MPI_Datatype> types_;
};

inline MPI_Count bytes_in(const MPI_Status& status) {
  return ask<MPI_Count>(MPI_Get_count_c, &status, MPI_BYTE);
}

}  // namespace weft::test
