#include "read/cubin_code.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "read/code_scan.h"
#include "read/instruction.h"
#include "read/ptx_text.h"
#include "read/saved_registers.h"

namespace kernfit {
namespace {

// The list of spill marks has a 16-bit length, which wraps after this many.
constexpr int64_t spill_marks_wrap = 8192;
// Later toolkits write a whole chain's bytes where earlier ones wrote each embedded function's frame.
constexpr int last_toolkit_with_own_frames = 121;

using LazyPtx = std::function<const PtxText&()>;

class TextReader {
 public:
  TextReader(const CubinFile& file, const CubinLayout& layout, const TextSection& text, Module& module,
             LazyPtx ptx)
      : layout_(layout),
        text_(text),
        code_(file.data(file.section(text.index))),
        toolkit_(toolkit_of(file, text)),
        bodies_(layout.bodies_of(text)),
        functions_(std::span(module.functions).subspan(text.first_body, text.body_count)),
        ptx_(std::move(ptx)) {}

  // Older instructions are not decoded: only a stack of 0 with no user's callee proves anything.
  void read_undecoded() {
    const bool only_builtins = std::ranges::all_of(
        functions_.subspan(1), [](const Function& callee) { return callee.name.is_builtin(); });
    const bool frameless =
        std::ranges::all_of(functions_, [](const Function& one) { return one.frame == Figure::exact(0); });
    for (size_t i = 0; i < functions_.size(); ++i) {
      Function& function = functions_[i];
      if (frameless) function.spill_stores = function.spill_loads = Figure::exact(0);
      if (!frameless && functions_.size() > 1 && toolkit_ > last_toolkit_with_own_frames) function.frame = {};
      if (i > 0) call(0, i, CallKind::direct);
      if (!only_builtins && !function.name.is_builtin() && function.unbounded == Unbounded::no) {
        function.unbounded = Unbounded::undecoded_calls;
      }
    }
  }

  void read(const SavedRegisters& saved_registers) {
    std::vector<CodeScan> scans;
    scans.reserve(bodies_.size());
    for (const Body& body : bodies_) scans.push_back(scan_code(code_, body.begin, body.end, layout_.arch.sm));
    for (size_t i = 0; i < functions_.size(); ++i) {
      if (functions_.size() > 1) functions_[i].frame = Figure::exact(scans[i].frame);
      // Kernels written in assembly have no stack, and use its register like any other.
      const bool has_stack = scans[i].loads_stack_pointer || !functions_[i].is_kernel();
      if (has_stack && scans[i].dynamic_stack) functions_[i].unbounded = Unbounded::dynamic_allocation;
    }
    read_calls(scans);
    const std::vector<uint32_t> marks = spill_marks(text_);
    if ((toolkit_ >= first_toolkit_with_spill_marks || !marks.empty()) && !marks_were_cut(marks, scans)) {
      count_marked_spills(marks, saved_registers);
    } else {
      estimate_spills(scans);
    }
  }

 private:
  void call(size_t from, size_t to, CallKind kind) {
    functions_[from].calls.push_back({functions_[to].name, kind, static_cast<int>(text_.first_body + to)});
  }

  void read_calls(std::vector<CodeScan>& scans) {
    std::vector<bool> called(bodies_.size());
    for (size_t from = 0; from < scans.size(); ++from) {
      std::vector<uint64_t>& targets = scans[from].call_targets;
      std::ranges::sort(targets);
      targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
      for (const uint64_t target : targets) {
        // Libraries also use a relative call as a plain branch.
        const size_t to = layout_.body_at(text_, target) - text_.first_body;
        if (bodies_[to].begin != target || functions_[to].is_kernel()) continue;
        call(from, to, CallKind::direct);
        if (to != from) called[to] = true;
      }
    }
    read_indirect_calls(scans, called);
  }

  // A callee that nothing calls by name was embedded because its address is taken. A kernel that only builds
  // objects embeds their virtual functions too, and never reaches them.
  void read_indirect_calls(const std::vector<CodeScan>& scans, const std::vector<bool>& called) {
    std::vector<size_t> callers;
    std::vector<size_t> on_cycles;
    const Figure reported = functions_[0].stack;
    for (size_t from = 0; from < scans.size(); ++from) {
      if (!scans[from].calls_indirectly) continue;
      callers.push_back(from);
      // On a cycle through pointers ptxas gives up, and reports less than these two frames need.
      if (from > 0 && reported.known() && reported.value < scans[0].frame + scans[from].frame)
        on_cycles.push_back(from);
    }
    if (!on_cycles.empty()) functions_[0].stack = {};  // Linking adds up the frames instead.
    if (callers.empty() || scans.size() == 1 || call_by_prototypes(callers, called)) return;
    const std::vector<bool> by_name = reached_by_name();
    const bool one_on_cycle = !on_cycles.empty() && std::ssize(callers) - std::ranges::count(callers, 0) == 1;
    for (const size_t from : callers) {
      for (size_t to = 1; to < scans.size(); ++to) {
        if (!called[to] && (by_name[from] || !scans[to].calls_indirectly || (one_on_cycle && to == from)))
          call(from, to, CallKind::indirect);
      }
    }
    for (const size_t from : on_cycles) functions_[from].unbounded = Unbounded::recursion;
  }

  // Returns false, and adds nothing, where the cubin lacks the PTX.
  bool call_by_prototypes(const std::vector<size_t>& callers, const std::vector<bool>& called) {
    const PtxText& ptx = ptx_();
    std::vector<std::optional<PtxText::Prototypes>> prototypes;
    prototypes.reserve(bodies_.size());
    for (const Body& body : bodies_) prototypes.push_back(ptx.prototypes_of(body.name));
    std::map<std::string_view, std::vector<size_t>> targets;
    for (size_t to = 1; to < bodies_.size(); ++to) {
      if (called[to] && !ptx.in_vtable(bodies_[to].name)) continue;
      const auto& callee = prototypes[to];
      if (callee) targets[callee->own].push_back(to);
      if (!callee && !functions_[to].name.is_builtin()) return false;
    }
    std::set<std::pair<size_t, std::string_view>> calls;
    for (const size_t from : callers) {
      const auto& caller = prototypes[from];
      if (!caller || caller->called.empty()) return false;
      for (const std::string& prototype : caller->called) calls.emplace(from, prototype);
    }
    for (const auto& [from, prototype] : calls) {
      for (const size_t to : targets[prototype]) call(from, to, CallKind::indirect);
    }
    return true;
  }

  std::vector<bool> reached_by_name() const {
    std::vector<bool> reached(functions_.size());
    std::vector<size_t> pending{0};
    while (!pending.empty()) {
      const size_t next = pending.back();
      pending.pop_back();
      if (reached[next]) continue;
      reached[next] = true;
      for (const Call& call : functions_[next].calls)
        pending.push_back(static_cast<size_t>(call.index) - text_.first_body);
    }
    return reached;
  }

  bool marks_were_cut(const std::vector<uint32_t>& marks, const std::vector<CodeScan>& scans) const {
    int64_t accesses = 0;
    for (const CodeScan& scan : scans) accesses += scan.frame_accesses;
    if (accesses < spill_marks_wrap) return false;
    const uint64_t after_marks = marks.empty() ? 0 : marks.back() + Instruction::size;
    return scan_code(code_, after_marks, code_.size(), layout_.arch.sm).frame_accesses >= spill_marks_wrap;
  }

  void count_marked_spills(const std::vector<uint32_t>& marks, const SavedRegisters& saved_registers) {
    for (size_t i = 0; i < functions_.size(); ++i) {
      const auto saved = saved_registers.find({text_.index, bodies_[i].begin});
      std::set<uint32_t> numbers;
      if (saved != saved_registers.end() && !functions_[i].is_kernel()) {
        for (const RegisterSave& save : saved->second) {
          // A spilled return address is listed here too, and its marks already count it.
          if (!std::ranges::binary_search(marks, bodies_[i].begin + save.store, std::less<uint64_t>()))
            numbers.insert(save.number);
        }
      }
      functions_[i].spill_stores = functions_[i].spill_loads = Figure::exact(std::ssize(numbers) * 4);
    }
    for (const uint32_t offset : marks) {
      // Spills to shared memory are marked too, and ptxas leaves them out of its bytes.
      const Instruction instruction(code_, offset);
      if (!instruction.accesses_local()) continue;
      const size_t holder = layout_.body_at(text_, offset) - text_.first_body;
      Function& function = functions_[bodies_[holder].charged_to_owner() ? 0 : holder];
      (instruction.loads_local() ? function.spill_loads : function.spill_stores).value +=
          instruction.access_bytes();
    }
  }

  // Too high where a local array is also addressed from the stack pointer.
  void estimate_spills(const std::vector<CodeScan>& scans) {
    for (size_t i = 0; i < functions_.size(); ++i) {
      const Certainty certainty = scans[i].frame_accesses == 0 ? Certainty::exact : Certainty::estimate;
      functions_[i].spill_stores = {scans[i].frame_stores, certainty};
      functions_[i].spill_loads = {scans[i].frame_loads, certainty};
    }
  }

  const CubinLayout& layout_;
  const TextSection& text_;
  Bytes code_;
  int toolkit_;
  std::span<const Body> bodies_;
  std::span<Function> functions_;
  LazyPtx ptx_;
};

}  // namespace

void read_code(const CubinFile& file, const CubinLayout& layout, Module& module) {
  const bool decoded = layout.arch.sm >= first_decoded_sm;
  const bool may_save = std::ranges::any_of(module.functions, [](const Function& function) {
    return !function.is_kernel() &&
           (function.within.empty() || !function.name.mangled().starts_with("__cuda_"));
  });
  const auto saved_registers = decoded && may_save ? read_saved_registers(file) : SavedRegisters();
  std::optional<PtxText> ptx;
  const auto read_ptx = [&]() -> const PtxText& {
    return ptx ? *ptx : ptx.emplace(file.data(PtxText::section_name));
  };
  for (const TextSection& text : layout.texts) {
    TextReader reader(file, layout, text, module, read_ptx);
    if (decoded) {
      reader.read(saved_registers);
    } else {
      reader.read_undecoded();
    }
  }
}

uint64_t hash_code(const CubinFile& file, const TextSection& text) {
  const Section& section = file.section(text.index);
  std::string parts =
      formatted("{:x} {:x}", hash_bytes(file.data(section)), hash_bytes(text.compiler_constants));
  for (const Relocation& relocation : file.relocations(section)) {
    const Symbol& symbol = file.symbol(relocation.symbol);
    // A shared variable's symbol ends in a serial number, which any edit to the file moves.
    const bool nameless = symbol.section == text.index || symbol.is_shared_variable();
    append(parts, " {} {} {}", relocation.offset, relocation.addend,
           nameless ? "" : Name(symbol.name).stable().mangled());
  }
  return hash_bytes(parts);
}

}  // namespace kernfit
