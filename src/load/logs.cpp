#include "load/logs.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include "read/log.h"
#include "read/saved_report.h"
#include "support/llvm_error.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr size_t piece_size = size_t{1} << 18;

}  // namespace

// Archives, JSON and PTX start as text too.
bool can_only_be_log(std::string_view head) {
  const std::string_view start = trimmed(head);
  return !head.empty() && looks_like_text(head) && !start.starts_with("!<") && !start.starts_with('{') &&
         !start.starts_with("//") && !start.starts_with(".version") && !is_saved_json(head);
}

std::optional<Program> load_arriving_log(Bytes head, const std::function<Bytes()>& next_piece,
                                         const Place& place) {
  LogReader reader;
  for (Bytes piece = head; !piece.empty(); piece = next_piece()) reader.feed(piece);
  return reader.finish(place);
}

std::optional<Program> load_log(const Blob& blob) {
  if (!looks_like_text(blob.bytes)) return std::nullopt;
  LogReader reader;
  for (size_t at = 0; at < blob.bytes.size(); at += piece_size) {
    const Bytes piece = blob.bytes.substr(at, piece_size);
    reader.feed(piece);
    blob.release(piece);
  }
  return reader.finish(blob.place);
}

Program load_standard_input(const std::function<Program(const Blob&)>& load_whole) {
  if (const std::error_code error = llvm::sys::ChangeStdinToBinary())
    fail("cannot read it: {}", error.message());
  std::vector<char> buffer(piece_size);
  const auto next_piece = [&] {
    return Bytes(buffer.data(),
                 unwrap(llvm::sys::fs::readNativeFile(llvm::sys::fs::getStdinHandle(), buffer)));
  };
  std::string held;
  const auto hold = [&](size_t least) {
    for (Bytes piece; held.size() < least && !(piece = next_piece()).empty();) held += piece;
  };
  hold(std::max(log_head_size, telling_bytes));
  const Place place{"-", "-"};
  if (!can_only_be_log(held)) {
    if (is_recognised({held, place, nullptr, 0, true})) hold(SIZE_MAX);  // What is not may have no end.
    return load_whole({held, place, nullptr, 0, true});
  }
  std::optional<Program> program = load_arriving_log(held, next_piece, place);
  if (!program) fail_without_figures();
  return std::move(*program);
}

void fail_without_figures() {
  fail(
      "it is text with no resource figures in it. For a build log, compile with -Xptxas -v, link with "
      "-Xnvlink -v, "
      "and keep standard error too (2>&1); files that are up to date print nothing");
}

}  // namespace kernfit
