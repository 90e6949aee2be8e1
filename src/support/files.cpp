#include "support/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/raw_ostream.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#include <cstdio>

#include "support/llvm_error.h"

namespace kernfit {
namespace {

void write_stream(llvm::raw_fd_ostream& stream, const std::function<void(const Sink&)>& produce) {
  // Unbuffered, so that each failure is seen here: LLVM aborts on one that is left for its destructor.
  stream.SetUnbuffered();
  produce([&](std::string_view text) {
    stream << text;
    const std::error_code error = stream.error();
    stream.clear_error();
    if (error) fail("cannot write: {}", error.message());
  });
}

}  // namespace

MappedFile::MappedFile(const fs::path& path) {
  if (std::error_code error; fs::is_character_file(path, error)) fail("it is a device, not a file");
  auto buffer =
      llvm::MemoryBuffer::getFile(path.string(), /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!buffer) fail("cannot read it: {}", buffer.getError().message());
  buffer_ = std::move(*buffer);
}

MappedFile::~MappedFile() = default;

std::string_view MappedFile::bytes() const { return buffer_->getBuffer(); }

void MappedFile::release([[maybe_unused]] std::string_view part) const {
#ifdef __linux__
  const std::string_view all = bytes();
  if (buffer_->getBufferKind() != llvm::MemoryBuffer::MemoryBuffer_MMap) return;
  if (part.data() < all.data() || part.data() >= all.data() + all.size()) return;
  const size_t into_page =
      static_cast<size_t>(part.data() - all.data()) % llvm::sys::Process::getPageSizeEstimate();
  madvise(const_cast<char*>(part.data()) - into_page, part.size() + into_page, MADV_DONTNEED);
#endif
}

std::string read_file(const fs::path& path) {
  return at_place([&] { return path.string(); }, [&] { return std::string(MappedFile(path).bytes()); });
}

std::optional<std::string> read_file_if_there(const fs::path& path) {
  // A path may come from an input, and reading a pipe or a device could block.
  if (!llvm::sys::fs::is_regular_file(path.string())) return std::nullopt;
  auto buffer =
      llvm::MemoryBuffer::getFile(path.string(), /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!buffer) return std::nullopt;
  return (*buffer)->getBuffer().str();
}

void write_file(const fs::path& path, const std::function<void(const Sink&)>& produce) {
  at_place([&] { return path.string(); },
           [&] {
             std::error_code error;
             const fs::file_status status = fs::status(path, error);
             if (!fs::status_known(status)) fail("cannot write: {}", error.message());
             if (fs::exists(status) && !fs::is_regular_file(status)) {  // A device or a pipe.
               llvm::raw_fd_ostream stream(path.string(), error);
               if (error) fail("cannot write: {}", error.message());
               write_stream(stream, produce);
               return;
             }
             const std::string target = fs::exists(status) ? fs::canonical(path).string() : path.string();
             auto draft = unwrap(llvm::sys::fs::TempFile::create(target + ".%%%%%%.tmp"));
             try {
               llvm::raw_fd_ostream stream(draft.FD, /*shouldClose=*/false);
               write_stream(stream, produce);
             } catch (...) {
               llvm::consumeError(draft.discard());
               throw;
             }
             if (fs::exists(status)) fs::permissions(draft.TmpName, status.permissions(), error);
             check(draft.keep(target));
           });
}

void write_file(const fs::path& path, std::string_view content) {
  write_file(path, [&](const Sink& sink) { sink(content); });
}

void write_standard_output(std::string_view text) {
  at_place([] { return "standard output"; },
           [&] { write_stream(llvm::outs(), [&](const Sink& sink) { sink(text); }); });
}

void write_standard_error(std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

std::string display_path(const fs::path& path) {
  const fs::path relative = path.lexically_normal().lexically_relative(fs::current_path());
  return relative.empty() || *relative.begin() == ".." ? path.lexically_normal().string() : relative.string();
}

std::string environment(const char* name) { return llvm::sys::Process::GetEnv(name).value_or(""); }

}  // namespace kernfit
