#include "read/cubin.h"

#include <algorithm>

#include "model/gpu.h"
#include "read/cubin_code.h"
#include "read/cubin_links.h"
#include "read/nv_info.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr uint32_t undetermined = 0xffffffff;

Dim3 dim3_of(const Attribute& attribute) { return {attribute.word(0), attribute.word(1), attribute.word(2)}; }

void read_attribute(const Attribute& attribute, Function& function) {
  Bounds& bounds = function.bounds;
  switch (attribute.id) {
    case AttributeId::max_threads:
      bounds.max_threads =
          static_cast<int>(std::clamp<int64_t>(dim3_of(attribute).count(), 1, max_block_threads));
      break;
    case AttributeId::required_block: bounds.required_block = dim3_of(attribute); break;
    case AttributeId::cluster: bounds.cluster = dim3_of(attribute); break;
    case AttributeId::needs_cluster: bounds.needs_cluster = true; break;
    case AttributeId::grid_counts_clusters: bounds.grid_counts_clusters = true; break;
    case AttributeId::max_cluster_blocks:
      bounds.max_cluster_blocks = static_cast<uint16_t>(attribute.word(0));
      break;
    case AttributeId::parameter_bytes: function.parameters = Figure::exact(attribute.value); break;
    case AttributeId::barriers: function.barriers = Figure::exact(attribute.value); break;
    case AttributeId::register_cap:
      if (attribute.value < max_thread_registers) bounds.register_cap = attribute.value;
      break;
    default: break;
  }
}

void read_owner(const CubinFile& file, const TextSection& text, Arch arch, Function& function) {
  const Section& section = file.section(text.index);
  function.code_size = Figure::exact(static_cast<int64_t>(section.size));
  function.constant = Figure::exact(text.constant);
  function.barriers = Figure::exact(static_cast<int64_t>((section.flags >> 20) & 0x1f));
  if (section.info >> 24 != 0) function.registers = Figure::exact(section.info >> 24);
  if (function.is_kernel()) {
    const int64_t reserve = file.relocatable() ? 0 : linker_shared_reserve(arch.sm);
    function.static_shared = Figure::exact(text.shared >= reserve ? text.shared - reserve : text.shared);
    function.parameters = Figure::exact(0);
  }
  for_each_attribute(text.attributes,
                     [&](const Attribute& attribute) { read_attribute(attribute, function); });
}

void add_functions(const CubinFile& file, const CubinLayout& layout, Module& module) {
  module.functions.resize(layout.bodies.size());
  for (const TextSection& text : layout.texts) {
    Function& owner = module.functions[text.first_body];
    for (size_t i = text.first_body; i < text.first_body + text.body_count; ++i) {
      const Body& body = layout.bodies[i];
      const Symbol& symbol = file.symbol(body.symbol);
      Function& function = module.functions[i];
      function.name = Name(body.name);
      function.kind = symbol.is_kernel() ? FunctionKind::kernel : FunctionKind::device;
      function.bounds.known = true;
      function.code_size = Figure::exact(static_cast<int64_t>(body.end - body.begin));
      if (i != text.first_body) function.within = owner.name;
      if (symbol.binding == 2) function.binding = Binding::weak;
      if (symbol.binding == 0 || i != text.first_body) function.binding = Binding::local;
    }
    at_place([&] { return owner.name.mangled(); }, [&] { read_owner(file, text, layout.arch, owner); });
  }
}

void read_module_attributes(const CubinFile& file, const CubinLayout& layout, Module& module) {
  for_each_attribute(file.data(".nv.info"), [&](const Attribute& attribute) {
    const AttributeId id = attribute.id;
    if (id != AttributeId::registers && id != AttributeId::frame && id != AttributeId::stack) return;
    file.symbol(attribute.word(0));
    const int index = layout.body_of_symbol[attribute.word(0)];
    if (index < 0) return;
    Function& function = module.functions[static_cast<size_t>(index)];
    const uint32_t value = attribute.word(1);
    if (id == AttributeId::registers) {
      if (value > max_thread_registers + 1)
        fail("{} is said to use {} registers", function.name.mangled(), value);
      function.registers = Figure::exact(value);
    } else if (value == undetermined) {
      function.unbounded = Unbounded::reported;
    } else if (id == AttributeId::frame) {
      function.frame = Figure::exact(value);
    } else if (function.is_kernel() && !file.relocatable()) {
      function.stack = Figure::exact(value);
    }
  });
}

Linkage linkage_of(const CubinFile& file, const Module& module) {
  if (file.relocatable()) return Linkage::relocatable;
  if (file.abi() == 8)
    return contains(file.data(".note.nv.tkinfo"), "nvlink") ? Linkage::linked : Linkage::whole_program;
  const bool separate_callees = std::ranges::any_of(module.functions, [](const Function& function) {
    return !function.is_kernel() && function.within.empty();
  });
  return separate_callees && module.debug != true ? Linkage::linked : Linkage::whole_program;
}

}  // namespace

Module read_cubin(Bytes image, CubinOptions options) {
  const CubinFile file(image);
  const CubinLayout layout(file);
  Module module;
  module.arch = layout.arch;
  module.debug = file.find(".debug_info") != nullptr;
  module.has_lines = file.find(".debug_line") != nullptr;
  const Section* user_constant = file.find(".nv.constant3");
  module.user_constant =
      Figure::exact(user_constant == nullptr ? 0 : static_cast<int64_t>(user_constant->size & 0xffffffff));
  add_functions(file, layout, module);
  read_module_attributes(file, layout, module);
  read_code(file, layout, module);
  read_links(file, layout, module);
  module.linkage = linkage_of(file, module);
  for (const TextSection& text : layout.texts) {
    Function& owner = module.functions[text.first_body];
    // Code built without the ABI keeps its local memory in a section, not on a stack.
    owner.frame.value += text.local;
    owner.stack.value += text.local;
    if (module.linkage != Linkage::linked || !owner.is_kernel()) owner.compiled_registers = owner.registers;
    if (options.hash_code || file.relocatable()) owner.code_hash = hash_code(file, text);
  }
  if (options.keep_image) module.image = std::make_shared<const std::string>(image);
  return module;
}

NamePreview preview_section_names(Bytes start) {
  // ptxas and nvlink put the section names first and the symbol names next, and open both the same way.
  constexpr Bytes opening("\0.shstrtab\0.strtab\0", 19);
  constexpr size_t header_size = 64;
  if (start.size() < header_size + opening.size()) return {NamePreview::needs_more, {}};
  const Bytes names = start.substr(header_size);
  if (!CubinFile::is_cubin(start) || CubinFile::is_relocatable(start) || !names.starts_with(opening)) {
    return {NamePreview::unavailable, {}};
  }
  const size_t end = find_text(names.substr(opening.size()), opening.substr(1, 9));
  if (end == Bytes::npos) return {NamePreview::needs_more, {}};
  return {NamePreview::complete, names.substr(opening.size(), end)};
}

}  // namespace kernfit
