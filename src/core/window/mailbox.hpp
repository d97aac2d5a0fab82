// Carries a window's batches and replies as messages of its own communicator. One receive always
// stands, and a task runs only when there is something to read, so an idle window slows no poll.
#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "base/pool.hpp"
#include "core/communicator.hpp"
#include "core/window/commands.hpp"
#include "message/request.hpp"

namespace weft::impl::rma {

class Mailbox;

/// A message that is being written, or is on its way.
class Letter final : public RequestObserver {
 public:
  enum class Kind : std::uint8_t { batch, reply };

  explicit Letter(Mailbox& mailbox) : mailbox_{mailbox} {}

  [[nodiscard]] std::size_t room() const { return longest_letter - size_; }
  [[nodiscard]] std::byte* end() const { return bytes_.get() + size_; }
  /// Makes so many more bytes part of it, and gives their place.
  std::byte* extend(std::size_t size) {
    std::byte* const place = end();
    std::memset(place + size, 0, padded(size) - size);
    size_ += padded(size);
    return place;
  }
  template <class T>
  T& append(const T& value) {
    return *new (extend(sizeof value)) T{value};
  }

 private:
  friend Mailbox;

  void on_complete(const Request& send) override;

  Mailbox& mailbox_;
  std::unique_ptr<std::byte[]> bytes_ = std::make_unique_for_overwrite<std::byte[]>(longest_letter);
  std::size_t size_ = 0;
};

/// All functions need the context entered, but for `is_quiet`.
class Mailbox final : Task, RequestObserver {
 public:
  class Reader {
   public:
    /// Those of one rank come in the order in which it sent them.
    virtual void on_letter(Rank from, Letter::Kind kind, std::span<const std::byte> letter) = 0;
    /// Follows some letters. Says whether it has to be called again at every poll.
    virtual bool on_turn() = 0;

   protected:
    ~Reader() = default;
  };

  Mailbox(Communicator& communicator, Reader& reader);
  /// Only when it is quiet, and no more letters will come.
  ~Mailbox() override;
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  Letter& new_letter();
  void send(Rank to, Letter::Kind kind, Letter& letter);
  [[nodiscard]] bool is_quiet() const;

 private:
  friend Letter;

  void listen();
  void read_letter();
  void on_complete(const Request& receive) override;
  void start() override {}
  Advance advance(Status& status) override;
  void dispose() override {}

  Communicator& communicator_;
  Reader& reader_;
  Pool<Letter> letters_;
  std::atomic<std::size_t> leaving_ = 0;
  Letter inbox_{*this};
  /// Null while a letter waits to be read.
  Request* receive_ = nullptr;
  Status received_;
  /// Runs this object as its task.
  Request& turn_;
};

}  // namespace weft::impl::rma
