#include "read/cubin_layout.h"

#include <algorithm>
#include <tuple>

#include "read/nv_info.h"
#include "support/text.h"

namespace kernfit {
namespace {

Arch arch_of(const CubinFile& file) {
  const uint32_t flags = file.flags();
  if (file.abi() == 7) return {static_cast<int>(flags & 0xff), (flags & 0x800) != 0 ? 'a' : '\0'};
  Arch arch{static_cast<int>((flags >> 8) & 0xff), (flags & 8) != 0 ? 'a' : '\0'};
  for_each_attribute(file.data(".nv.compat"), [&](const Attribute& attribute) {
    if (attribute.id == AttributeId::arch_specific && attribute.value == 1) arch.suffix = 'a';
  });
  // A family target shows only in the options that ptxas recorded.
  if (arch.sm >= 100 && contains(file.data(".note.nv.tkinfo"), formatted("sm_{}f", arch.sm)))
    arch.suffix = 'f';
  return arch;
}

// An embedded callee is "$<owner>$<callee>", or "$__internal_<n>_$<routine>".
std::string_view embedded_name(std::string_view symbol, std::string_view owner) {
  std::string_view rest = symbol;
  if (consume(rest, "$") && consume(rest, owner) && consume(rest, "$")) return rest;
  const size_t mark = symbol.find('$', 1);
  return symbol.starts_with('$') && mark != std::string_view::npos ? symbol.substr(mark + 1) : symbol;
}

void attach(const CubinFile& file, const Section& section, TextSection& text) {
  const auto size = static_cast<int64_t>(section.size & 0xffffffff);
  if (section.name.starts_with(".nv.info.")) {
    text.attributes = file.data(section);
  } else if (section.name.starts_with(".nv.shared.")) {
    text.shared = size;
  } else if (section.name.starts_with(".nv.local.")) {
    text.local = size;
  } else if (section.name.starts_with(".nv.constant")) {
    text.constant += size;
    if (!section.name.starts_with(".nv.constant0.")) text.compiler_constants = file.data(section);
  }
}

}  // namespace

CubinLayout::CubinLayout(const CubinFile& file)
    : arch(arch_of(file)), body_of_symbol(file.symbols().size(), -1) {
  const std::span<const Symbol> symbols = file.symbols();
  std::vector<uint32_t> defined;
  for (uint32_t i = 0; i < symbols.size(); ++i) {
    if (symbols[i].is_function() && symbols[i].section != 0 &&
        file.section(symbols[i].section).name.starts_with(".text")) {
      defined.push_back(i);
    }
  }
  std::ranges::sort(defined, {}, [&](uint32_t i) {
    const bool names_section = (file.section(symbols[i].section).info & 0xffffff) == i;
    return std::tuple(symbols[i].section, symbols[i].value, !names_section, i);
  });

  std::vector<int> text_of_section(file.sections().size(), -1);
  bodies.reserve(defined.size());
  for (const uint32_t index : defined) {
    const Symbol& symbol = symbols[index];
    const uint64_t size = file.data(file.section(symbol.section)).size();
    if (symbol.value > size) fail("function {} starts beyond the end of its section", symbol.name);
    if (text_of_section[symbol.section] < 0) {
      text_of_section[symbol.section] = static_cast<int>(texts.size());
      texts.push_back({.index = symbol.section, .first_body = bodies.size(), .body_count = 1});
      bodies.push_back({symbol.name, index, symbol.value, size});
    } else if (symbol.value != bodies.back().begin) {  // Otherwise it is an alias.
      bodies.back().end = symbol.value;
      bodies.push_back(
          {embedded_name(symbol.name, bodies[texts.back().first_body].name), index, symbol.value, size});
      ++texts.back().body_count;
    }
    body_of_symbol[index] = static_cast<int>(bodies.size() - 1);
  }
  for (const Section& section : file.sections()) {
    if (section.info < text_of_section.size() && text_of_section[section.info] >= 0) {
      attach(file, section, texts[static_cast<size_t>(text_of_section[section.info])]);
    }
  }
}

size_t CubinLayout::body_at(const TextSection& text, uint64_t offset) const {
  const auto embedded = bodies_of(text).subspan(1);
  return text.first_body +
         static_cast<size_t>(std::ranges::upper_bound(embedded, offset, {}, &Body::begin) - embedded.begin());
}

std::vector<uint32_t> spill_marks(const TextSection& text) {
  constexpr uint32_t spill_or_refill = 1;
  std::vector<uint32_t> offsets;
  for_each_attribute(text.attributes, [&](const Attribute& attribute) {
    if (attribute.id != AttributeId::annotations) return;
    // The size of a record of another kind is not known, so nothing after one can be read.
    for (size_t i = 0; i + 1 < attribute.words() && attribute.word(i) == spill_or_refill; i += 2) {
      offsets.push_back(attribute.word(i + 1));
    }
  });
  std::ranges::sort(offsets);
  return offsets;
}

int toolkit_of(const CubinFile& file, const TextSection& text) {
  constexpr uint32_t first_with_abi_8 = 128;
  uint32_t version = file.abi() == 7 ? file.version() : first_with_abi_8;
  for_each_attribute(text.attributes, [&](const Attribute& attribute) {
    if (attribute.id == AttributeId::toolkit) version = attribute.word(0);
  });
  return static_cast<int>(version & 0xffff);
}

}  // namespace kernfit
