#include "load/fatbins.h"

#include <algorithm>
#include <utility>

#include "load/ptx.h"
#include "model/gpu.h"
#include "read/decompress.h"
#include "read/offload.h"
#include "support/text.h"

namespace kernfit {
namespace {

// Releasing pages interrupts every thread, so it is done for this many bytes at a time.
constexpr size_t batch_bytes = 2 << 20;

// Releases the stretches that a walk passes, which come in the order of their addresses.
class Trail {
 public:
  explicit Trail(const Blob& blob) : blob_(blob) {}

  void operator()(Bytes passed) {
    if (start_ == nullptr) start_ = passed.data();
    const auto size = static_cast<size_t>(passed.data() + passed.size() - start_);
    if (size >= batch_bytes) blob_.release({std::exchange(start_, nullptr), size});
  }

 private:
  const Blob& blob_;
  const char* start_ = nullptr;
};

// The cubins that these GPUs would load. Where a GPU has none, one is still read for its kernels' names.
std::vector<bool> needed_cubins(const std::vector<FatbinEntry>& entries, const std::vector<Arch>& gpus) {
  std::vector<bool> needed(entries.size(), gpus.empty());
  for (const Arch gpu : gpus) {
    const FatbinEntry* best = nullptr;
    const auto runs = [&](const FatbinEntry& entry) { return runs_machine_code(gpu, entry.arch); };
    for (const FatbinEntry& entry : entries) {
      if (entry.kind != CodeKind::cubin) continue;
      if (best == nullptr || (runs(entry) != runs(*best) ? runs(entry) : preferred(entry.arch, best->arch)))
        best = &entry;
    }
    for (size_t i = 0; best != nullptr && i < entries.size(); ++i)
      needed[i] = needed[i] || entries[i].arch == best->arch;
  }
  return needed;
}

class FatbinLoader {
 public:
  FatbinLoader(const Blob& blob, const LoadOptions& options, Toolkit* assembler)
      : blob_(blob),
        options_(options),
        assembler_(assembler),
        can_skip_by_name_(!options.kernels.empty() &&
                          std::ranges::none_of(options.kernels, [](const Pattern& pattern) {
                            return pattern.certain_text().empty();
                          })) {}

  Program load(const std::vector<HostSection>& sections) const {
    return load_each(sections.size(), [&](size_t i) {
      return at_place([&] { return sections[i].name; }, [&] { return load_section(sections[i]); });
    });
  }

  bool skipped_cubin() const { return skipped_cubin_; }

 private:
  Program load_section(const HostSection& section) const {
    if (section.role == SectionRole::lto_symbols) return {};
    if (section.role == SectionRole::offloading)
      return load_entries(read_offload_entries(section.data), section.data, true);
    const auto find = section.role == SectionRole::data ? search_containers : split_containers;
    const std::vector<Bytes> containers = find(section.data, Trail(blob_));
    std::vector<std::span<const Bytes>> batches;
    for (size_t first = 0, next = 0; next < containers.size(); first = next) {
      while (next < containers.size() &&
             static_cast<size_t>(containers[next].data() - containers[first].data()) < batch_bytes)
        ++next;
      batches.push_back(std::span(containers).subspan(first, next - first));
    }
    return load_each(batches.size(), [&](size_t i) {
      const std::span<const Bytes> batch = batches[i];
      Program program =
          load_each(batch.size(), [&](size_t j) { return load_container(batch[j], section.role); });
      blob_.release({batch.front().data(), batch.back().data() + batch.back().size()});
      return program;
    });
  }

  size_t offset_of(Bytes part) const { return static_cast<size_t>(part.data() - blob_.bytes.data()); }

  Program load_container(Bytes container, SectionRole role) const {
    const std::vector<FatbinEntry> entries =
        at_place([&] { return formatted("the fatbin at offset {:#x}", offset_of(container)); },
                 [&] { return read_entries(container, Trail(blob_)); });
    return load_entries(entries, container, role == SectionRole::relocatable_fatbins);
  }

  Program load_entries(const std::vector<FatbinEntry>& entries, Bytes container, bool relocatable) const {
    const std::vector<bool> needed = needed_cubins(entries, options_.gpus);
    const Place place{blob_.place.input, blob_.place.file, new_bundle()};
    Program code = load_each(entries.size(), [&](size_t i) {
      const FatbinEntry& entry = entries[i];
      Program program;
      if (entry.kind != CodeKind::cubin || !needed[i]) {
        program.unread.push_back({place, entry.kind, entry.arch, relocatable});
        return program;
      }
      at_place(
          [&] {
            return formatted("the {} cubin at offset {:#x}", entry.arch.name(), offset_of(entry.payload));
          },
          [&] { load_cubin(entry, place, program); });
      if (container.size() > 4 * batch_bytes) blob_.release(entry.payload);
      return program;
    });
    const bool machine_code_skipped = code.modules.empty() && code.unread.size() < entries.size();
    if (assembler_ != nullptr) assemble_fallbacks(*assembler_, entries, place, options_, code);
    if (code.modules.empty() && (machine_code_skipped || lacks_named_kernels(entries))) {
      for (UnreadCode& unread : code.unread) unread.accompanied = true;
    }
    return code;
  }

  // Of the entries without machine code, only PTX shows its names.
  bool lacks_named_kernels(const std::vector<FatbinEntry>& entries) const {
    const auto ptx = std::ranges::find(entries, CodeKind::ptx, &FatbinEntry::kind);
    return can_skip_by_name_ && ptx != entries.end() &&
           !may_name_any(Decompressor().whole(*ptx), options_.kernels);
  }

  void load_cubin(const FatbinEntry& entry, const Place& place, Program& program) const {
    Decompressor decompressor;
    if (can_skip_by_name_ && !may_hold_kernel(decompressor, entry)) {
      skipped_cubin_ = true;
      return;
    }
    Module& module = program.modules.emplace_back(read_cubin(decompressor.whole(entry), options_.cubin));
    module.place = place;
    if (entry.arch.suffix != 0) module.arch.suffix = entry.arch.suffix;
  }

  bool may_hold_kernel(Decompressor& decompressor, const FatbinEntry& entry) const {
    bool possible = true;
    decompressor.preview(entry, [&](Bytes start) {
      const NamePreview preview = preview_section_names(start);
      if (preview.state == NamePreview::complete) possible = may_name_any(preview.names, options_.kernels);
      return preview.state != NamePreview::needs_more;
    });
    return possible;
  }

  const Blob& blob_;
  const LoadOptions& options_;
  Toolkit* assembler_;  // Null to leave PTX unread.
  bool can_skip_by_name_;
  mutable std::atomic<bool> skipped_cubin_ = false;
};

bool holds_only_ptx(const Program& program) {
  return std::ranges::count(program.unread, CodeKind::ptx, &UnreadCode::kind) != 0 &&
         std::ranges::all_of(program.modules, [](const Module& module) { return module.functions.empty(); });
}

}  // namespace

Program load_fatbins(const Blob& blob, const std::vector<HostSection>& sections, const LoadOptions& options) {
  if (options.gpus.empty()) {
    // Assembling is slow, so without a GPU to ask for it, it is kept for a file that has nothing else to
    // show.
    const FatbinLoader loader(blob, options, nullptr);
    Program program = loader.load(sections);
    if (blob.depth > 0 || loader.skipped_cubin() || !holds_only_ptx(program)) return program;
  }
  Toolkit toolkit;
  return FatbinLoader(blob, options, &toolkit).load(sections);
}

}  // namespace kernfit
