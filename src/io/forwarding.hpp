// I/O forwarding. Without locks, NFS clients may write stale pages over each other's data. So only
// rank 0's node touches the file, and the other ranks have rank 0 read and write for them.
#pragma once

#include <mutex>

#include "comm/communicator.hpp"
#include "io/io_thread.hpp"
#include "io/storage.hpp"

namespace weft::impl::io {

class ForwardedStorage final : public Storage {
 public:
  explicit ForwardedStorage(Communicator& communicator) : communicator_{communicator} {}

  std::size_t read(Offset offset, std::span<std::byte> to) override;
  void write(Offset offset, std::span<const std::byte> from) override;
  Offset size() override;
  std::unique_ptr<Lock> lock(Extent /*extent*/, Direction /*direction*/) override {
    return nullptr;
  }

 private:
  std::uint64_t await_reply();

  Communicator& communicator_;
  /// One call at a time, so that each reply finds its caller.
  std::mutex mutex_;
};

/// On rank 0. It answers from a thread of its own for as long as it lives.
class StorageServer {
 public:
  StorageServer(Communicator& communicator, Storage& storage);
  ~StorageServer();
  StorageServer(const StorageServer&) = delete;
  StorageServer& operator=(const StorageServer&) = delete;

 private:
  void serve_next();

  Communicator& communicator_;
  Storage& storage_;
  std::unique_ptr<std::byte[]> buffer_;
  std::atomic<bool> is_stopping_ = false;
  IoThread thread_;
};

}  // namespace weft::impl::io
