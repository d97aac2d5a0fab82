// The variables from which scripts and frameworks read a rank's place.
#pragma once

#include <string>

namespace weft::cli {

/// What is empty is unknown.
struct RankPlace {
  std::string rank;
  std::string size;
  std::string local_rank;
  std::string local_size;
  /// Where rank 0 may serve the others, as PyTorch's store does.
  std::string master_address;
  std::string master_port;
};

/// Under Hydra's names and Open MPI's, which scripts read to pick a GPU, and h5py to pick its
/// parallel build. And under those of PyTorch's `env://`, unless the user has set them.
void export_place(const RankPlace& place);

/// For a launcher that is about to start rank 0 on that host, and does not tell the others so.
void export_master(const std::string& host);

/// As the launcher that has started this process tells it.
RankPlace place_from_launcher();
bool is_under_hydra();

/// A TCP port that is free on this host now, or empty.
std::string find_free_port();

}  // namespace weft::cli
