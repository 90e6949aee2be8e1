#include "load/logs.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include "read/log.h"
#include "support/llvm_error.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr size_t piece_size = size_t{1} << 18;

// Archives, JSON and PTX start as text too.
bool can_only_be_log(std::string_view head) {
  const std::string_view start = trimmed(head);
  return !head.empty() && looks_like_text(head) && !start.starts_with("!<") && !start.starts_with('{') &&
         !start.starts_with("//") && !start.starts_with(".version");
}

}  // namespace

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
  Bytes piece = next_piece();
  for (; !piece.empty() && held.size() < log_head_size; piece = next_piece()) held += piece;
  const Place place{"-", "-"};
  if (!can_only_be_log(held)) {
    for (; !piece.empty(); piece = next_piece()) held += piece;
    return load_whole({held, place});
  }
  LogReader reader;
  reader.feed(held);
  for (; !piece.empty(); piece = next_piece()) reader.feed(piece);
  std::optional<Program> program = reader.finish(place);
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
