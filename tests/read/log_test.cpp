#include "read/log.h"

#include <llvm/Support/JSON.h>
#include <rapidcheck.h>

#include "harness/workshop.h"
#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Program read_log(std::string_view text, size_t piece = 4096) {
  LogReader reader;
  for (size_t at = 0; at < text.size(); at += piece) reader.feed(text.substr(at, piece));
  return reader.finish({"log", "log"}).value_or(Program());
}

std::string shown(Figure figure) { return figure.known() ? std::to_string(figure.value) : "?"; }

// "name arch registers shared frame stores" for each row.
Words rows_of(const Program& program) {
  Words rows;
  for (const Module& module : program.modules) {
    for (const Function& f : module.functions) {
      rows.push_back(formatted("{} {} {} {} {} {}", f.name.mangled(), module.arch.name(), shown(f.registers),
                               shown(f.static_shared), shown(f.frame), shown(f.spill_stores)));
    }
  }
  return rows;
}

Words rows_of(std::string_view text) { return rows_of(read_log(text)); }

std::string entry(const std::string& name, const std::string& arch = "sm_86") {
  return formatted("ptxas info    : Compiling entry function '{}' for '{}'\n", name, arch);
}
std::string properties(const std::string& name, int frame) {
  return formatted(
      "ptxas info    : Function properties for {0}\n    {1} bytes stack frame, {1} bytes spill stores, {1} "
      "bytes "
      "spill loads\n",
      name, frame);
}
std::string used(int registers, int shared = 64) {
  return formatted("ptxas info    : Used {} registers, used 1 barriers, {} bytes smem\n", registers, shared);
}
std::string compiled(const std::string& name, int registers, int frame, const std::string& arch = "sm_86") {
  return entry(name, arch) + properties(name, frame) + used(registers);
}
std::string linked(const std::string& name, int registers, int shared = 64, int bank = 364) {
  return formatted(
      "nvlink info    : Function properties for '{}':\nnvlink info    : used {} registers, 72 stack, {} "
      "bytes smem, "
      "{} bytes cmem[0], 0 bytes lmem\n",
      name, registers, shared, bank);
}
std::string prefixed(const std::string& prefix, const std::string& text) {
  return prefix + replaced(text.substr(0, text.size() - 1), "\n", "\n" + prefix) + "\n";
}
std::string sample(const std::string& name) { return read_file(project_file("tests/cases/logs/" + name)); }

std::optional<int64_t> integer(const llvm::json::Object& object, const char* key) {
  return object.getInteger(key);
}

void expect_row(const llvm::json::Object& want, const Module& module, const Function& got) {
  SCOPED_TRACE(got.name.mangled());
  const auto text = [&](const char* key) { return want.getString(key).value_or("").str(); };
  EXPECT_EQ(got.name.mangled(), text("name"));
  EXPECT_EQ(to_text(got.kind), text("kind"));
  EXPECT_EQ(module.arch.name(), text("arch"));
  EXPECT_EQ(got.within.mangled(), text("listed_under"));
  EXPECT_EQ((text("stage") == "compile" ? got.frame : got.stack).optional(), integer(want, "stack"));
  EXPECT_EQ(got.registers.optional(), integer(want, "registers"));
  EXPECT_EQ(got.spill_stores.optional(), integer(want, "spill_stores"));
  EXPECT_EQ(got.spill_loads.optional(), integer(want, "spill_loads"));
  EXPECT_EQ(got.barriers.optional(), integer(want, "barriers"));
  EXPECT_EQ(got.parameters.optional(), integer(want, "param_bytes"));
  EXPECT_EQ(got.bounds.register_cap, integer(want, "register_cap"));
  const char* shared = "static_shared_without_reserved";
  EXPECT_EQ(got.static_shared.optional(), integer(want, want.get(shared) ? shared : "static_shared"));
  EXPECT_EQ(got.unbounded == Unbounded::reported, want.get("stack_undetermined") != nullptr);
}

TEST(Log, SamplesGiveTheExpectedValues) {
  const llvm::json::Value expected = llvm::cantFail(llvm::json::parse(sample("expected.json")));
  for (const auto& [file, value] : *expected.getAsObject()->getObject("files")) {
    SCOPED_TRACE(file.str());
    const Program program = read_log(sample(file.str()));
    std::multimap<std::string, std::pair<const Module*, const Function*>> rows;
    for (const Module& module : program.modules) {
      for (const Function& function : module.functions)
        rows.emplace(function.name.mangled(), std::pair(&module, &function));
    }
    for (const llvm::json::Value& want : *value.getAsObject()->getArray("functions")) {
      const auto row = rows.lower_bound(want.getAsObject()->getString("name")->str());
      ASSERT_NE(row, rows.end());
      expect_row(*want.getAsObject(), *row->second.first, *row->second.second);
      rows.erase(row);
    }
    EXPECT_TRUE(rows.empty());
    for (const llvm::json::Value& want : *value.getAsObject()->getArray("diagnostics")) {
      EXPECT_THAT(program.findings, testing::Contains(testing::Field(
                                        &Finding::code, want.getAsObject()->getString("code")->str())));
    }
  }
}

TEST(Log, ErrorsAreInPlainWords) {
  Words messages;
  for (const Finding& finding : read_log(sample("errors_only.log")).findings) {
    EXPECT_EQ(finding.severity, Severity::error);
    messages.push_back(finding.message);
  }
  EXPECT_THAT(
      messages,
      ElementsAre("mix_grains is capped at 64 registers, but calls grain_force, which needs 142 on sm_75.",
                  "A file declares 76,800 bytes of __constant__ data, where 65,536 is the most.",
                  "apply_cfg takes 5,008 bytes of parameters, where 4,096 is the most.",
                  "stage_panel declares 53,760 bytes of static shared memory, where 49,152 is the most.",
                  "sweep_lanes spills registers: 36 bytes of stores and 44 of loads."));
}

TEST(Log, TritonsExceptionIsAnError) {
  const std::string thrown = "triton.runtime.errors.OutOfResources: out of resource: ";
  const Program program = read_log(thrown + "shared memory, Required: 131072, Hardware limit: 101376.\n" +
                                   thrown + "threads, Required: 1024, Hardware limit: 512.\n");
  Words messages;
  for (const Finding& finding : program.findings) {
    EXPECT_EQ(finding.severity, Severity::error);
    messages.push_back(finding.message);
  }
  EXPECT_THAT(messages, ElementsAre(HasSubstr("(threads): 1,024, where 512"),
                                    HasSubstr("131,072 bytes of shared memory, where its GPU has 101,376")));
}

TEST(Log, WrappersChangeNothing) {
  const std::string log = sample("whole_program_callees.log");
  const Words clean = rows_of(log);
  for (const char* prefix : {"12>  ", "#7 4006.4 ", "web-1  | ", "[08:15:10] ", "\x1b[1;32m", "> ", "// "})
    EXPECT_EQ(rows_of(prefixed(prefix, log)), clean) << prefix;
  EXPECT_EQ(rows_of(replaced(log, "\n", "\r")), clean);
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char c : replaced(log, "\n", "\r\n")) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  EXPECT_EQ(rows_of(read_log(little, 7)), clean);
  EXPECT_EQ(rows_of(read_log(big, 1)), clean);
  EXPECT_EQ(rows_of(std::string(3 * longest_log_line, 'x') + "\n" + log), clean);
}

TEST(Log, MixedLinesKeepOnlyWhatIsCertain) {
  const Program program = read_log(entry("a") + entry("b") + properties("a", 8) + properties("b", 16) +
                                   used(40) + used(90) + compiled("c", 20, 0));
  EXPECT_THAT(rows_of(program), ElementsAre("a sm_86 ? 64 8 8", "b sm_86 ? 64 16 16", "c sm_86 20 64 0 0"));
  EXPECT_THAT(function_in(program, "a").doubt, HasSubstr("40 or 90 registers"));
}

TEST(Log, MsbuildAtAConsoleNamesANodeOnlyWhenItChanges) {
  EXPECT_THAT(rows_of("1>" + entry("a") + properties("a", 8) + "2>" + compiled("b", 90, 0) + "1>" + used(40)),
              ElementsAre("a sm_86 40 64 8 8", "b sm_86 90 64 0 0"));
}

TEST(Log, AWrappedLineLeavesTheRestUnknown) {
  EXPECT_THAT(rows_of(entry("a") + "ptxas info    : Used 24 registers, used 1 barriers, 1024\nbytes smem\n"),
              ElementsAre("a sm_86 24 ? ? ?"));
}

TEST(Log, AFunctionCompiledOnItsOwnIsNoCalleeOfTheKernelAboveIt) {
  const std::string timed = "ptxas info    : Compile time = 1.0 ms\n";
  const std::string with_times = compiled("a", 24, 0) + timed + properties("f", 0) + timed;
  const std::string without_times = compiled("a", 24, 0) + properties("f", 16);
  for (const std::string& log : {with_times, without_times}) {
    const Program program = read_log(log);
    EXPECT_TRUE(function_in(program, "a").calls.empty());
    EXPECT_EQ(function_in(program, "f").kind, FunctionKind::device);
  }
}

TEST(Log, ASpareLineOfFiguresPutsEarlierKernelsInDoubt) {
  // The first line of figures may be that of a parallel job whose start is cut off.
  EXPECT_THAT(rows_of(compiled("a", 90, 0) + compiled("b", 24, 0) + used(32)),
              ElementsAre("a sm_86 ? 64 0 0", "b sm_86 ? 64 0 0"));
}

TEST(Log, LinkFiguresReplaceCompileFigures) {
  const Program program = read_log(compiled("a", 24, 8, "sm_90") + linked("a", 172, 1088, 540));
  EXPECT_THAT(rows_of(program), ElementsAre("a sm_90 172 64 8 8"));
  EXPECT_EQ(function_in(program, "a").compiled_registers, Figure::exact(24));
  EXPECT_EQ(function_in(program, "a").finality, Finality::final);
}

TEST(Log, ALinkOfOneOfTwoCompilationsTakesTheSpillsOfNeither) {
  EXPECT_THAT(rows_of(compiled("a", 24, 8) + compiled("a", 30, 16) + linked("a", 172)),
              ElementsAre("a sm_86 24 64 8 8", "a sm_86 30 64 16 16", "a sm_86 172 64 ? ?"));
}

TEST(Log, ALinkWithoutArchitectureMayIncludeTheReserve) {
  const Program program = read_log(linked("old", 32, 3072, 364) + linked("open", 32, 3072, 540));
  EXPECT_EQ(function_in(program, "old").static_shared, Figure::exact(3072));
  EXPECT_EQ(function_in(program, "open").static_shared, Figure::at_least(2048));
}

// Jobs write whole messages in any order, and the log may end anywhere.
TEST(Log, NoMixingOrCutGivesAWrongFigure) {
  EXPECT_TRUE(rc::check([] {
    std::vector<Words> jobs(*rc::gen::inRange<size_t>(1, 5));
    int id = 0;
    for (Words& job : jobs) {
      for (int i = 0; i < 3; ++i, ++id) {
        // Kernels share names across architectures, as under nvcc --threads.
        const std::string name = formatted("k{}", id % 6);
        job.insert(job.begin(), {used(100 + id, 1000 + id), properties(name, 200 + id),
                                 entry(name, formatted("sm_{}", 50 + id))});
      }
    }
    std::string log;
    while (!jobs.empty()) {
      Words& job = jobs[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, jobs.size()))];
      log += job.back();
      job.pop_back();
      std::erase(jobs, Words());
    }
    log.resize(log.size() - *rc::gen::inRange<size_t>(0, log.size()));
    for (const Module& module : read_log(log, *rc::gen::inRange<size_t>(1, 200)).modules) {
      if (!module.arch.known()) continue;
      const int own = module.arch.sm - 50;
      for (const Function& kernel : module.functions) {
        RC_ASSERT(kernel.is_kernel());
        RC_ASSERT(!kernel.registers.known() || kernel.registers.value == 100 + own);
        RC_ASSERT(kernel.registers.known() || !kernel.doubt.empty());
        RC_ASSERT(!kernel.static_shared.known() || kernel.static_shared.value == 1000 + own);
        RC_ASSERT(!kernel.frame.known() || kernel.frame.value == 200 + own);
      }
    }
  }));
}

class LogCommands : public Workshop {};

TEST_F(LogCommands, DebugAndReleaseBuildsEachGetAVerdict) {
  const auto build = [](const std::string& node, const char* configuration, int registers) {
    return prefixed(
        node, formatted("------ Build started: Project: sea, Configuration: {} x64 ------\n", configuration) +
                  compiled("wave", 24, 0) + linked("wave", registers));
  };
  write_file("vs.log", build("1>", "Debug", 90) + build("2>", "Release", 40));
  const Ran ran = kernfit("check vs.log --block 1024");
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.out, HasSubstr("(sea, Debug x64) on sm_86 FAILS"));
  EXPECT_THAT(ran.out, HasSubstr("(sea, Release x64) on sm_86 UNKNOWN"));
}

TEST_F(LogCommands, ALinkWithoutArchitectureNeedsAGpu) {
  write_file("link.log", linked("wave", 172));
  const Ran unnamed = kernfit("check - --block 1024", "link.log");
  EXPECT_EQ(unnamed.exit_code, 3);
  EXPECT_THAT(unnamed.out, HasSubstr("--gpu"));
  EXPECT_EQ(kernfit("check - --block 1024 --gpu rtx3080", "link.log").exit_code, 1);
  EXPECT_EQ(kernfit("check - --block 256 --gpu rtx3080", "link.log").exit_code, 3);
}

TEST_F(LogCommands, PtxasAloneNeverProvesASuccess) {
  write_file("build.log", compiled("wave", 24, 0));
  const Ran ran = kernfit("check build.log --block 1024");
  EXPECT_EQ(ran.exit_code, 3);
  EXPECT_THAT(ran.out.substr(0, ran.out.find('\n')), HasSubstr("-rdc"));
  EXPECT_THAT(ran.out, HasSubstr("fits"));
}

TEST_F(LogCommands, OtherTextIsSkippedInAFolderAndRefusedByName) {
  fs::create_directory("out");
  write_file("out/notes.txt", "main.c:3: error: info: nothing about kernels\n");
  write_file("out/build.log", compiled("wave", 24, 0));
  EXPECT_EQ(kernfit("report out").exit_code, 0);
  for (const Ran& ran : {kernfit("report out/notes.txt"), kernfit("report -", "out/notes.txt")}) {
    EXPECT_EQ(ran.exit_code, 2);
    EXPECT_THAT(ran.err, HasSubstr("-Xptxas -v"));
  }
}

}  // namespace
}  // namespace kernfit
