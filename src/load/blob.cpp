#include "load/blob.h"

#include <algorithm>

#include "load/archive.h"
#include "load/archive_reader.h"
#include "load/fatbins.h"
#include "load/logs.h"
#include "load/triton.h"
#include "read/cubin_file.h"
#include "read/fatbin.h"
#include "read/log_lines.h"
#include "read/saved_report.h"
#include "support/parallel.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr int deepest_nesting = 8;

Program load_loose_cubin(const Blob& blob, const LoadOptions& options) {
  Program program;
  // Loose cubins count as one file, since a kernel's architectures are often spread over several.
  program.modules.emplace_back(read_cubin(blob.bytes, options.cubin)).place = {blob.place.input, "",
                                                                               new_bundle()};
  // An archive pairs its own members with their metadata.
  const std::string path = blob.depth == 0 ? triton_metadata_path(blob.place.input) : "";
  program.absorb(or_error(path, [&] {
    if (const std::optional<TritonKernel> kernel =
            read_triton_metadata(read_file_if_there(path).value_or("")))
      apply_triton_metadata(*kernel, program.modules.front());
    return Program();
  }));
  return program;
}

Program load_loose_fatbin(const Blob& blob, const LoadOptions& options) {
  return load_fatbins(blob, {{"the file", SectionRole::fatbins, blob.bytes}}, options);
}

Program load_member(const Blob& library, const ArchiveMember& member, const LoadOptions& options) {
  Blob blob{member.data,
            {formatted("{}({})", library.place.input, member.name), library.place.file},
            library.mapping,
            library.depth + 1};
  return or_error(blob.place.input, [&] {
    std::optional<MappedFile> file;
    if (member.elsewhere) {
      blob.mapping = &file.emplace(fs::path(library.place.input).parent_path() / member.name);
      blob.bytes = file->bytes();
    }
    Program program = load_blob(blob, options).value_or(Program());
    blob.release(blob.bytes);
    return program;
  });
}

Program load_library(const Blob& blob, const LoadOptions& options) {
  require_room_to_nest(blob);
  const std::vector<ArchiveMember> members = read_library_members(blob.bytes);
  blob.release(blob.bytes);
  return load_each(members.size(), [&](size_t i) { return load_member(blob, members[i], options); });
}

bool shows_signs_of_cuda(Bytes bytes) {
  const std::initializer_list<Bytes> signs = {".nv.info", ".nv_fatb", "\x50\xed\x55\xba", "__cudaRegister"};
  return CubinFile::is_cubin(bytes) ||
         std::ranges::any_of(signs, [&](Bytes sign) { return find_text(bytes, sign) != Bytes::npos; });
}

// The host's link-time optimisation hides an object's fatbins, and its kernels must not pass for absent.
Program hidden_code(const Blob& blob) {
  if (blob.named)
    fail("it was compiled with /GL or -flto, which hides its kernels: give the linked program or library");
  Program program;
  program.unread.push_back({{blob.place.input, blob.place.file, new_bundle()}, CodeKind::lto_ir});
  return program;
}

Program load_host_intermediate(const Blob& blob, const LoadOptions& /*options*/) {
  return shows_signs_of_cuda(blob.bytes) ? hidden_code(blob) : Program();
}

Program load_host_object(const Blob& blob, const LoadOptions& options) {
  const std::vector<HostSection> sections = at_place([] { return "its headers are damaged or cut short"; },
                                                     [&] { return read_host_sections(blob.bytes); });
  // With -ffat-lto-objects the ordinary sections are there too.
  const auto is_lto = [](const HostSection& section) { return section.role == SectionRole::lto_symbols; };
  const auto holds_fatbins = [&](const HostSection& section) {
    return section.role != SectionRole::data && !is_lto(section);
  };
  const auto symbols = std::ranges::find_if(sections, is_lto);
  if (symbols != sections.end() && shows_signs_of_cuda(symbols->data) &&
      std::ranges::none_of(sections, holds_fatbins))
    return hidden_code(blob);
  return load_fatbins(blob, sections, options);
}

Program load_saved_report(const Blob& blob, const LoadOptions& /*options*/) {
  return read_saved_report(blob.bytes, blob.place.input, [&](Bytes part) { blob.release(part); });
}

// Searching every text member of an archive would mean inflating all its sources and headers.
bool may_be_log(const Blob& blob) {
  if (!looks_like_text(blob.bytes)) return false;
  const std::string name = lowercase(replaced(blob.place.input, ")", ""));
  return blob.depth == 0 || contains(name, ".log") || contains(name, ".txt");
}

using Loader = std::function<std::optional<Program>(const Blob&, const LoadOptions&)>;

// Every kind of input is told apart here, for files and for members of archives alike.
// Of a member, `blob` may hold only the first `telling_bytes`.
Loader loader_for(const Blob& blob) {
  if (CubinFile::is_cubin(blob.bytes)) return load_loose_cubin;
  if (is_fatbin(blob.bytes)) return load_loose_fatbin;
  if (is_static_library(blob.bytes)) return load_library;
  if (is_host_object(blob.bytes)) return load_host_object;
  if (is_host_intermediate(blob.bytes)) return load_host_intermediate;
  if (is_archive(blob.bytes)) return load_archive;
  // A report that lies in a build folder would list each kernel a second time, with old figures.
  if (is_saved_json(blob.bytes)) return blob.named ? Loader(load_saved_report) : nullptr;
  if (may_be_log(blob)) return [](const Blob& text, const LoadOptions&) { return load_log(text); };
  return nullptr;
}

}  // namespace

bool is_recognised(const Blob& start) { return loader_for(start) != nullptr; }

std::optional<Program> load_blob(const Blob& blob, const LoadOptions& options) {
  const Loader load = loader_for(blob);
  return load ? load(blob, options) : std::nullopt;
}

Program load_if_cuda(const Blob& blob, const LoadOptions& options) {
  return or_error(blob.place.input, [&] {
    try {
      return load_blob(blob, options).value_or(Program());
    } catch (const Error&) {
      if (shows_signs_of_cuda(blob.bytes) || is_saved_json(blob.bytes)) throw;
      return Program();
    }
  });
}

void require_room_to_nest(const Blob& archive) {
  if (archive.depth >= deepest_nesting) fail("archives are nested more than {} deep", deepest_nesting);
}

Program load_each(size_t count, const std::function<Program(size_t)>& load) {
  std::vector<Program> parts(count);
  parallel_for(count, [&](size_t i) { parts[i] = load(i); });
  Program all;
  for (Program& part : parts) all.absorb(std::move(part));
  return all;
}

Program or_error(const std::string& input, const std::function<Program()>& load) {
  try {
    return load();
  } catch (const Error& error) {
    Program program;
    program.errors.push_back(formatted("{}: {}", input, error.what()));
    return program;
  }
}

}  // namespace kernfit
