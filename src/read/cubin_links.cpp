#include "read/cubin_links.h"

#include <algorithm>

#include "read/nv_info.h"

namespace kernfit {
namespace {

// The lists of `.nv.callgraph`, each opened by the pair (0, its number).
enum CallList : int32_t { direct_calls = -1, addresses_taken = -2, indirect_calls = -3 };

class LinkReader {
 public:
  LinkReader(const CubinFile& file, const CubinLayout& layout, Module& module)
      : file_(file), layout_(layout), module_(module) {}

  void read() {
    const Section* graph = file_.find(".nv.callgraph");
    if (graph != nullptr) read_call_graph(file_.data(*graph));
    for (const TextSection& text : layout_.texts) {
      Function& owner = module_.functions[text.first_body];
      // Beside a call graph this list also names functions that only a table refers to.
      for_each_attribute(graph == nullptr ? text.attributes : Bytes(), [&](const Attribute& attribute) {
        for (size_t i = 0; attribute.id == AttributeId::external_callees && i < attribute.words(); ++i) {
          owner.calls.push_back(call_to(attribute.word(i)));
        }
      });
      if (graph == nullptr || file_.relocatable()) read_references(text, graph == nullptr, owner);
    }
    for (Function& function : module_.functions) {
      const auto key = [](const Call& call) { return std::pair(call.index, call.callee.mangled()); };
      if (function.calls.size() > 1) std::ranges::stable_sort(function.calls, {}, key);
      function.calls.erase(std::ranges::unique(function.calls, {}, key).begin(), function.calls.end());
    }
  }

 private:
  Call call_to(uint32_t symbol) const {
    const std::string_view name = file_.symbol(symbol).name;
    const int index = layout_.body_of_symbol[symbol];
    if (index < 0) return {Name(name), CallKind::external};
    return {module_.functions[static_cast<size_t>(index)].name, CallKind::direct, index};
  }

  // A prototype's id is the offset of its description among the symbol names.
  Name prototype(uint32_t id) {
    if (names_.empty()) names_ = file_.data(".strtab");
    return Name(string_at(names_, id, "a prototype"));
  }

  void read_call_graph(Bytes graph) {
    int32_t list = direct_calls;
    for (Cursor pairs(graph, "the call graph"); !pairs.done();) {
      const auto first = pairs.read<uint32_t>();
      const auto second = pairs.read<uint32_t>();
      if (first == 0) {
        list = static_cast<int32_t>(second);
      } else if (list == addresses_taken) {
        module_.address_taken.push_back({call_to(first), prototype(second)});
      } else if (const int caller = call_to(first).index; caller >= 0) {
        Function& function = module_.functions[static_cast<size_t>(caller)];
        if (list == direct_calls) function.calls.push_back(call_to(second));
        if (list == indirect_calls) function.indirect_prototypes.push_back(prototype(second));
      }
    }
  }

  // Without a call graph, any other function that the code refers to counts as called.
  void read_references(const TextSection& text, bool functions_are_called, Function& owner) {
    for (const Relocation& relocation : file_.relocations(file_.section(text.index))) {
      const Symbol& symbol = file_.symbol(relocation.symbol);
      if (symbol.is_shared_variable()) {
        const int variable = shared_variable(relocation.symbol);
        if (std::ranges::count(owner.shared_variables, variable) == 0)
          owner.shared_variables.push_back(variable);
      } else if (functions_are_called && symbol.is_function() && !symbol.is_kernel() &&
                 symbol.section != text.index) {
        owner.calls.push_back(call_to(relocation.symbol));
      }
    }
  }

  int shared_variable(uint32_t index) {
    variable_of_symbol_.resize(file_.symbols().size(), -1);
    int& variable = variable_of_symbol_[index];
    if (variable < 0) {
      const Symbol& symbol = file_.symbol(index);
      variable = static_cast<int>(module_.shared_variables.size());
      module_.shared_variables.push_back(
          {.name = Name(symbol.name),
           .size = static_cast<int64_t>(symbol.size & 0xffffffff),
           .alignment = std::max<int64_t>(static_cast<int64_t>(symbol.value & 0xffffff), 1),

           .is_global = symbol.binding != 0,
           .is_undefined = symbol.section == 0,
           .in_kernel = file_.section(symbol.section).name.starts_with(".nv.shared.")});
    }
    return variable;
  }

  const CubinFile& file_;
  const CubinLayout& layout_;
  Module& module_;
  Bytes names_;
  std::vector<int> variable_of_symbol_;
};

}  // namespace

void read_links(const CubinFile& file, const CubinLayout& layout, Module& module) {
  LinkReader(file, layout, module).read();
}

}  // namespace kernfit
