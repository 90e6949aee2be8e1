#include "support/demangle.h"

#include <llvm/Demangle/ItaniumDemangle.h>
#include <llvm/Support/Allocator.h>
#include <llvm/Support/thread.h>

#include <memory>

namespace kernfit {
namespace {

namespace itanium = llvm::itanium_demangle;

constexpr size_t longest_text = 16 * longest_template_arguments;
constexpr size_t longest_symbol = size_t{1} << 20;
// The parser recurses on nested types, once for each byte at worst.
constexpr size_t stack_per_byte = 1024;
constexpr size_t longest_symbol_on_own_stack = 4096;

// Makes the parser's nodes, and stores before each about how long its text will be.
class MeasuringAllocator {
 public:
  void reset() { memory_.Reset(); }
  void* allocateNodeArray(size_t count) {
    return static_cast<void*>(memory_.Allocate<itanium::Node*>(count));
  }

  template <class Node, class... Parts>
  Node* makeNode(Parts&&... parts) {
    constexpr size_t punctuation = 4;
    size_t length = std::min((punctuation + ... + length_of(parts)), longest_text);
    if constexpr (std::is_same_v<Node, itanium::TemplateArgs>) {
      if (length > longest_template_arguments) {
        auto** dots = new (allocateNodeArray(1)) itanium::Node*(makeNode<itanium::NameType>("..."));
        return place<Node>(2 * punctuation, itanium::NodeArray(dots, 1), nullptr);
      }
    }
    // It stands for a template argument that is not parsed yet.
    if constexpr (std::is_same_v<Node, itanium::ForwardTemplateReference>)
      length = longest_template_arguments / 16;
    return place<Node>(length, std::forward<Parts>(parts)...);
  }

  template <class Part>
  static size_t length_of(const Part& part) {
    if constexpr (std::is_convertible_v<Part, const itanium::Node*>) {
      const itanium::Node* node = part;
      return node == nullptr ? 0 : reinterpret_cast<const size_t*>(node)[-1];
    } else if constexpr (std::is_same_v<Part, itanium::NodeArray>) {
      size_t sum = 0;
      for (const itanium::Node* node : part) sum += length_of(node);
      return sum;
    } else if constexpr (std::is_same_v<Part, std::string_view>) {
      return part.size();
    } else {
      return 0;
    }
  }

 private:
  template <class Node, class... Parts>
  Node* place(size_t length, Parts&&... parts) {
    static_assert(alignof(Node) <= alignof(size_t));
    auto* header = new (memory_.Allocate(sizeof(size_t) + sizeof(Node), alignof(size_t))) size_t(length);
    return new (header + 1) Node(std::forward<Parts>(parts)...);
  }

  llvm::BumpPtrAllocator memory_;
};

std::optional<std::string> parse_and_print(std::string_view symbol) {
  itanium::ManglingParser<MeasuringAllocator> parser(symbol.data(), symbol.data() + symbol.size());
  const itanium::Node* root = parser.parse();
  if (root == nullptr || MeasuringAllocator::length_of(root) >= longest_text) return std::nullopt;
  itanium::OutputBuffer out;
  root->print(out);
  const std::unique_ptr<char, decltype(&std::free)> text(out.getBuffer(), &std::free);
  return std::string(std::string_view(out));
}

}  // namespace

std::optional<std::string> demangled_text(std::string_view symbol) {
  if (symbol.size() <= longest_symbol_on_own_stack) return parse_and_print(symbol);
  std::optional<std::string> text;
  if (symbol.size() > longest_symbol) return text;
  const std::optional stack_size = static_cast<unsigned>(symbol.size() * stack_per_byte);
  llvm::thread(stack_size, [&] { text = parse_and_print(symbol); }).join();
  return text;
}

}  // namespace kernfit
