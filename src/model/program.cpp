#include "model/program.h"

#include <atomic>
#include <iterator>

namespace kernfit {
namespace {

template <class T>
void move_to_end(std::vector<T>& to, std::vector<T>& from) {
  if (to.empty()) {
    to = std::move(from);
  } else {
    to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
  }
}

}  // namespace

void Program::absorb(Program other) {
  move_to_end(modules, other.modules);
  move_to_end(unread, other.unread);

  move_to_end(findings, other.findings);
  move_to_end(errors, other.errors);
}

uint64_t new_bundle() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

}  // namespace kernfit
