#include "load/blob.h"

#include "load/fatbins.h"
#include "read/cubin_file.h"
#include "read/fatbin.h"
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
  return program;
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
  if (blob.depth >= deepest_nesting) fail("archives are nested more than {} deep", deepest_nesting);
  const std::vector<ArchiveMember> members = read_library_members(blob.bytes);
  blob.release(blob.bytes);
  return load_each(members.size(), [&](size_t i) { return load_member(blob, members[i], options); });
}

Program load_host_object(const Blob& blob, const LoadOptions& options) {
  const std::vector<HostSection> sections = at_place([] { return "its headers are damaged or cut short"; },
                                                     [&] { return read_host_sections(blob.bytes); });
  return load_fatbins(blob, sections, options);
}

}  // namespace

std::optional<Program> load_blob(const Blob& blob, const LoadOptions& options) {
  if (CubinFile::is_cubin(blob.bytes)) return load_loose_cubin(blob, options);
  if (is_fatbin(blob.bytes))
    return load_fatbins(blob, {{"the file", SectionRole::fatbins, blob.bytes}}, options);
  if (is_static_library(blob.bytes)) return load_library(blob, options);
  if (is_host_object(blob.bytes)) return load_host_object(blob, options);
  return std::nullopt;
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
