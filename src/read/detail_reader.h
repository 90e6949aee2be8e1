#pragma once

#include "model/program.h"
#include "read/cubin_layout.h"
#include "read/line_table.h"
#include "read/ptx_frame.h"
#include "read/saved_registers.h"

namespace kernfit {

// Reads single functions of a module that kept its image. What it returns points into it.
class DetailReader {
 public:
  explicit DetailReader(const Module& module);

  FunctionDetail read(const Function& function);
  LineChain chain_at(const Function& function, uint64_t offset) const;
  // The index of its symbol, by which nvdisasm picks a function.
  uint32_t symbol_of(const Function& function) const { return layout_.bodies.at(index_of(function)).symbol; }
  const CubinFile& file() const { return file_; }

 private:
  size_t index_of(const Function& function) const;
  const TextSection& text_of(const Function& function) const;
  std::span<const uint32_t> marks_in(const TextSection& text, uint64_t begin, uint64_t end);
  int64_t saved_bytes(const Function& function, const FunctionDetail& detail) const;
  bool marks_all_spills(const Function& function, const FunctionDetail& detail);
  void read_instructions(const TextSection& text, FunctionDetail& detail) const;
  void mark_spills_and_saves(const TextSection& text, FunctionDetail& detail);
  std::optional<PtxFrame> read_ptx(const Function& function, uint32_t section, FunctionDetail& detail);
  void locate_uses(uint32_t section, PtxFrame& frame, const FunctionDetail& detail) const;
  void mark_by_ptx(const Function& function, const PtxFrame& frame, FunctionDetail& detail) const;

  const Module& module_;
  CubinFile file_;
  CubinLayout layout_;
  LineTable source_lines_;
  LineTable ptx_lines_;
  SavedRegisters saved_registers_;
  std::set<uint32_t> vtable_entries_;  // Symbol indexes.
  std::map<uint32_t, std::vector<uint32_t>> marks_of_section_;
  std::map<std::string_view, PtxText> ptx_of_unit_;
};

}  // namespace kernfit
