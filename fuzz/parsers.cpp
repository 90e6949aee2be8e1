// One libFuzzer target for each parser. KERNFIT_PARSER picks it; fuzz/run.py runs them all.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>

#include "analyze/check.h"
#include "analyze/diff.h"
#include "analyze/explain.h"
#include "analyze/library_names.h"
#include "analyze/link.h"
#include "analyze/report.h"
#include "load/archive.h"
#include "load/cubin_evidence.h"
#include "load/fatbins.h"
#include "load/triton.h"
#include "probe/cubin_symbols.h"
#include "probe/protocol.h"
#include "read/config.h"
#include "read/debug_functions.h"
#include "read/declarations.h"
#include "read/log.h"
#include "read/ptx_frame.h"
#include "read/saved_launches.h"
#include "read/saved_report.h"
#include "render/check_view.h"
#include "render/diff_view.h"
#include "render/explain_view.h"
#include "render/report_view.h"
#include "search/body.h"
#include "search/source_file.h"
#include "support/parallel.h"
#include "support/text.h"
#include "toolkit/includes.h"
#include "toolkit/project.h"

namespace kernfit {
namespace {

constexpr size_t rows_shown = 3;

void discard(std::string_view /*text*/) {}

void render(const RecordList& records, const Document& document) {
  write_json(records, discard);
  discard(to_terminal(document, {.width = 80}));
}

// Whatever a parser lets through, the analysis and the views must also survive.
void report_and_check(Program& program) {
  link(program);
  const Report report = make_report(program, {});
  render(report_records(report), report_document(report, rows_shown));
  const Check check = check_program(program, {}, {{.block = {1024}}, true});
  render(check_records(check), check_document(check, rows_shown));
}

// As a member of an archive, so that PTX is not given to ptxas.
Blob blob_of(Bytes bytes) { return {bytes, {"input.log", "input.log"}, nullptr, 1}; }

Program program_of_cubin(Bytes bytes, CubinOptions options) {
  Program program;
  program.modules.push_back(read_cubin(bytes, options));
  return program;
}

// For the parsers that take a path.
fs::path as_file(Bytes bytes) {
  static const fs::path path = fs::path(environment("KERNFIT_FUZZ_FOLDER")) / "input";
  // With write_file, LLVM would catch the signal that ends a timed run.
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

void any_file(Bytes bytes) {
  Program program = load_blob(blob_of(bytes), {}).value_or(Program());
  report_and_check(program);
}

void cubin(Bytes bytes) {
  Program program = program_of_cubin(bytes, {.hash_code = true});
  report_and_check(program);
}

void fatbin(Bytes bytes) {
  // The first by name reads only the start of each cubin, and the second searches as in a data section.
  load_fatbins(blob_of(bytes), {{"data", SectionRole::data, bytes}}, {.kernels = {Pattern("weigh_all")}});
  Program program = load_fatbins(blob_of(bytes), {{"fatbins", SectionRole::fatbins, bytes}}, {});
  report_and_check(program);
}

void debug_sections(Bytes bytes) {
  Program program = program_of_cubin(bytes, {.keep_image = true});
  link(program);
  CubinEvidence evidence([] { return nullptr; });
  std::vector<Explanation> explanations;
  for (const Row& row : select(program, {}).rows) {
    if (row.function->is_kernel()) explanations.push_back(explain(row, evidence));
  }
  render(explain_records(explanations), explain_document(explanations, rows_shown));
}

void ptx(Bytes bytes) {
  std::string section(bytes);
  std::ranges::replace(section, '\n', '\0');
  const PtxText text(section);
  for (const std::string_view word : split(bytes, ' ')) {
    if (!word.starts_with("_Z")) continue;
    const std::string_view name = word.substr(0, word.find_first_of("(\n"));
    text.prototypes_of(name);
    if (const auto body = text.body_of(name)) read_ptx_frame(*body);
  }
  read_debug_functions(bytes);
}

// Also checks that the result does not depend on how a pipe cuts the text.
void build_log(Bytes bytes) {
  const auto report_in_pieces = [&](size_t piece) {
    LogReader reader;
    for (size_t at = 0; at < bytes.size(); at += piece) reader.feed(bytes.substr(at, piece));
    Program program = reader.finish({"log", "log"}).value_or(Program());
    report_and_check(program);
    std::string json;
    write_json(report_records(make_report(program, {})), [&](Bytes text) { json += text; });
    return json;
  };
  if (report_in_pieces(bytes.size()) != report_in_pieces(37)) std::abort();
}

void project(Bytes bytes) {
  for (const Unit& unit : read_project(as_file(bytes)).units) {
    unit.named_archs();
    unit.ptxas_options();
  }
}

void saved_report(Bytes bytes) {
  Program program = read_saved_report(bytes, "report.json");
  report_and_check(program);
  const Diff diff = diff_builds(program, program, {{&find_gpu("sm_89")}}, {});
  render(diff_records(diff), diff_document(diff, rows_shown));
}

void rules(Bytes bytes) {
  RecordedLaunches launches;
  if (is_saved_json(bytes)) return read_saved_launches(bytes, launches);
  read_config(bytes, "kernfit.toml");
}

// The text is both a source and the preprocessor's list of its macros.
void source(Bytes bytes) {
  constexpr int last_line = 6;
  probed_headers(bytes);
  const MacroTable table(bytes, "");
  const Macros macros(table, "", 0);
  for (const Name name : {Name("_ZN1S1fEi"), Name("_ZN1SplEi"), Name("_ZZ1fvENKUliE_clEi")}) {
    SourceFile file{std::string(bytes)};
    for (const Declaration& declaration : find_declarations(file.tokens(), macros, name))
      Signature(file.tokens(), declaration).matches({file.tokens(), declaration});
    for (int line = 1; line <= last_line; ++line) {
      try {
        const Declaration found = file.definition({.name = name, .line = line}, macros);
        find_loops(file.tokens(), found);
        find_tables(file.tokens(), found);
        for (const TokenRange parameter : file.tokens().list(found.open, true))
          discard(may_be_copied(file.tokens(), parameter) ? parameter_name(file.tokens(), parameter) : "");
      } catch (const Error& error) {
        discard(error.what());
      }
    }
  }
}

void words(Bytes bytes) {
  const auto attempt = [](const auto& parse) {
    try {
      parse();
    } catch (const Error& error) {
      discard(error.what());
    }
  };
  const Name name(bytes);
  for (const std::string_view form : {name.qualified(), name.bare(), name.stable().mangled()}) discard(form);
  discard(name.brief(20));
  discard(library_version(name));
  across_library_versions({name}, {Name("_ZN3cub17CUB_300001_SM_8606detail11EmptyKernelIvEEvv")});
  attempt([&] { Pattern(std::string(bytes)).matches(Name("_ZN2ns5scaleIfEEvPT_")); });
  attempt([&] { Dim3::parse(bytes); });
  attempt([&] { parse_size(bytes); });
  attempt([&] { find_gpu(bytes); });
  attempt([&] { read_triton_metadata(bytes); });
  Keywords keywords;
  read_declarations(bytes, keywords);
}

// What the probe and the worker read and write.
void gpu_side(Bytes bytes) {
  probe::symbols_of(bytes);
  try {
    protocol::records_in<protocol::Ran>(bytes);
    protocol::records_in<protocol::Trial>(bytes);
    protocol::records_in<protocol::Result>(bytes);
  } catch (const std::runtime_error& error) {
    discard(error.what());
  }
}

using Parser = void (*)(Bytes);

Parser chosen_parser() {
  set_thread_limit(1);
  const std::map<std::string, Parser> parsers{
      {"host", any_file},      {"archive", any_file},     {"fatbin", fatbin},
      {"cubin", cubin},        {"debug", debug_sections}, {"ptx", ptx},
      {"log", build_log},      {"project", project},      {"words", words},
      {"saved", saved_report}, {"rules", rules},          {"source", source},
      {"gpu", gpu_side}};
  return parsers.at(environment("KERNFIT_PARSER"));
}

}  // namespace
}  // namespace kernfit

// LLVM's allocator poisons memory in its headers, and its prebuilt libraries never lift that.
extern "C" const char* __asan_default_options() { return "allow_user_poisoning=0"; }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const kernfit::Parser parser = kernfit::chosen_parser();
  try {
    parser({reinterpret_cast<const char*>(data), size});
  } catch (const kernfit::Error&) {
    return 0;  // The one right way to refuse an input.
  }
  return 0;
}
