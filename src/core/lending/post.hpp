// Letters that ask another process for something, and the receipts that answer them. Every letter
// gets a final receipt, even one that nobody takes. All of it needs the home context entered.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <unordered_map>

#include "core/lending/letter.hpp"
#include "engine/service.hpp"
#include "remote/access.hpp"

namespace weft::impl::lending {

using OfficeKey = std::uint64_t;
using Reference = std::uint64_t;

struct ReturnAddress {
  Process process{};
  Reference reference = 0;
};

struct Receipt {
  /// What the letter lent is no longer needed. It is said once, in the final receipt at the latest.
  bool frees_buffers = true;
  bool is_final = true;
  remote::Route route{};
  /// Null or an `Error`.
  std::exception_ptr error;
};

class Office {
 public:
  /// If it throws an `Error`, that is the letter's final receipt.
  virtual void on_letter(const ReturnAddress& sender, LetterReader letter) = 0;

 protected:
  ~Office() = default;
};

class Correspondent {
 public:
  virtual void on_receipt(const Receipt& receipt) = 0;

 protected:
  ~Correspondent() = default;
};

class Post final : remote::LetterBox, remote::Observer, LossListener {
 public:
  /// The process takes letters from the first call on.
  static Post& get();

  void open(OfficeKey key, Office& office) { offices_[key] = &office; }
  void close(OfficeKey key) { offices_.erase(key); }

  /// Whether the process that a letter goes to is known to take letters. Asking costs a packet.
  enum class Addressee : bool { known, doubtful };
  /// `sender` must stay until its final receipt, which never comes within this call.
  void send(Process to, OfficeKey office, std::span<const std::byte> text, Correspondent& sender,
            Addressee addressee = Addressee::known);
  void answer(const ReturnAddress& to, const Receipt& receipt);

 private:
  struct Sent {
    Process to;
    Correspondent* sender;
  };

  Post() = default;

  void dispatch(Process to, const LetterWriter& letter, std::uint32_t label, remote::Until until);
  void on_ended(const remote::Ended& ended) override;
  void on_letter(Process from, std::span<const std::byte> bytes) override;
  void on_loss(Process process, const std::exception_ptr& error) override;
  void deliver(Reference reference, const Receipt& receipt);

  std::unordered_map<OfficeKey, Office*> offices_;
  std::unordered_map<Reference, Sent> awaited_;
  /// By label, the letters to doubtful addressees that have not been confirmed.
  std::unordered_map<std::uint32_t, Reference> unconfirmed_;
  Reference last_reference_ = 0;
  /// Letters that need further polls to leave, and what keeps those polls coming.
  std::size_t leaving_ = 0;
  std::optional<Service> service_;
};

}  // namespace weft::impl::lending
