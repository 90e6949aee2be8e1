// Starting CUDA takes longer than most batches of trials, so one process takes batch after batch.
#pragma once

#include "worker/address_space.h"

namespace kernfit::worker {

class Inbox {
 public:
  explicit Inbox(const std::string& folder);

  std::vector<protocol::Trial> waiting() const;
  // Empty between batches.
  std::vector<protocol::Trial> taken() const;

  void take() const;
  // Ends the taken batch. Returns false where the next is for a new worker, or none is to be expected.
  bool take_next(const AddressSpace& addresses) const;

 private:
  std::string waiting_;
  std::string taken_;
  std::string stay_;
};

}  // namespace kernfit::worker
