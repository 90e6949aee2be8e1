#include "model/program.h"

#include <atomic>
#include <iterator>
#include <set>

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

std::vector<bool> unread_alone(const Program& program) {
  std::set<uint64_t> read_bundles;
  std::set<std::string_view> linked_files;
  for (const Module& module : program.modules) {
    read_bundles.insert(module.place.bundle);
    if (module.linkage != Linkage::relocatable) linked_files.insert(module.place.file);
  }
  std::vector<bool> alone;
  for (const UnreadCode& code : program.unread) {
    const bool linked_since = code.relocatable && linked_files.contains(code.place.file);
    alone.push_back(code.kind != CodeKind::cubin && !code.accompanied && !linked_since &&
                    !read_bundles.contains(code.place.bundle));
  }
  return alone;
}

uint64_t new_bundle() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

}  // namespace kernfit
