// Whoever sends a summons: the rank that invokes, or one that passes a broadcast on. It keeps the
// buffers exposed and counts the receipts. All of it needs the home context entered.
#pragma once

#include <span>
#include <vector>

#include "core/lending/post.hpp"
#include "core/lending/summons.hpp"

namespace weft::impl::lending {

class Lender : Correspondent {
 public:
  Lender(const Lender&) = delete;
  Lender& operator=(const Lender&) = delete;

 protected:
  Lender() = default;
  ~Lender() = default;

  /// Sends the summons, with `exposures` as its buffers, to at least one process.
  void lend(Summons& summons, std::span<const Process> borrowers, OfficeKey office) {
    summons.buffers.clear();
    for (const remote::Exposed& exposed : exposures) {
      summons.buffers.push_back(exposed.descriptor().limited_to(remote::Permission::read));
    }
    const LetterWriter letter = summons.write();
    pulling_ = unfinished_ = borrowers.size();
    for (const Process borrower : borrowers) {
      Post::get().send(borrower, office, letter.bytes(), *this);
    }
  }

  [[nodiscard]] bool awaits_receipts() const { return unfinished_ != 0; }
  void note_failure(const std::exception_ptr& error) {
    if (!first_error) first_error = error;
  }

  /// The exposures have been withdrawn.
  virtual void on_freed() = 0;
  /// Comes after `on_freed`, and may destroy this object.
  virtual void on_all_handled() = 0;

  std::vector<remote::Exposed> exposures;
  std::exception_ptr first_error;

 private:
  void on_receipt(const Receipt& receipt) final {
    note_failure(receipt.error);
    if (receipt.frees_buffers && --pulling_ == 0) {
      exposures.clear();
      on_freed();
    }
    if (receipt.is_final && --unfinished_ == 0) on_all_handled();
  }

  std::size_t pulling_ = 0;
  std::size_t unfinished_ = 0;
};

}  // namespace weft::impl::lending
