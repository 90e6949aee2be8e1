#include <llvm/Support/JSON.h>

#include "harness/workshop.h"
#include "support/llvm_error.h"
#include "support/text.h"
#include "toolkit/steps.h"

namespace kernfit {
namespace {

using llvm::json::Object;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

const std::string causes = "@tests/cases/explain/causes.cu ";
const std::string names = "@tests/cases/explain/names.cu ";
const std::string calls = "@tests/cases/explain/calls.cu ";

class Explain : public Workshop {
 protected:
  // Also checks that the parts sum to the stack.
  static Object explained(const std::string& arguments) {
    const Ran ran = kernfit("explain --no-live-registers --format json " + arguments);
    EXPECT_EQ(ran.err, "");
    Object kernel =
        *unwrap(llvm::json::parse(ran.out)).getAsObject()->getArray("kernels")->front().getAsObject();
    int64_t bytes = 0;
    for (const auto& part : *kernel.getArray("stack_parts"))
      bytes += *part.getAsObject()->getInteger("bytes");
    EXPECT_EQ(kernel.getInteger("stack"), bytes);
    return kernel;
  }

  // The values of some keys in each item of a list, without the nulls. A chain gives its line numbers.
  static Words values(const Object& kernel, const char* list, const std::vector<const char*>& keys) {
    Words items;
    for (const auto& item : *kernel.getArray(list)) {
      Words fields;
      for (const char* key : keys) {
        const llvm::json::Value& value = *item.getAsObject()->get(key);
        if (const auto text = value.getAsString()) fields.push_back(text->str());
        if (const auto number = value.getAsInteger()) fields.push_back(std::to_string(*number));
        if (value.getAsBoolean() == true) fields.emplace_back(key);
        if (const auto* chain = value.getAsArray()) {
          for (const auto& place : *chain)
            fields.push_back(formatted("@{}", *place.getAsObject()->getInteger("line")));
        }
      }
      items.push_back(joined(fields, " "));
    }
    return items;
  }

  static int64_t spill_stores(const Object& kernel) {
    int64_t stores = 0;
    for (const std::string& line : values(kernel, "local_traffic", {"kind", "store_bytes"})) {
      if (std::string_view rest = line; consume(rest, "spill ")) stores += *to_integer(rest);
    }
    return stores;
  }

  static Words parts(const Object& kernel) {
    return values(kernel, "stack_parts", {"kind", "bytes", "estimated", "variable", "line"});
  }
};

TEST_F(Explain, NamesEachVariableAndItsCauseFromSources) {
  for (const char* gpu : {"sm_75", "sm_90"}) {
    const Object kernel = explained(causes + "-k mixed --gpu " + gpu);
    EXPECT_THAT(parts(kernel), IsSupersetOf({"variable 128 big 10", "variable 40 passed 11",
                                             "variable 24 inner 6", "arguments 16", "library 32"}))
        << gpu;
    EXPECT_THAT(values(kernel, "stack_parts", {"variable", "reason", "cause"}),
                IsSupersetOf({"big a copy of a by-value parameter: indexed at run time @14",
                              "passed its address is passed to sum @14", "inner indexed at run time @8 @14"}))
        << gpu;
  }
}

TEST_F(Explain, ASlotThatTheMathLibrarySharesNamesTheVariable) {
  EXPECT_THAT(kernfit("explain --no-live-registers " + causes + "-k mixed --gpu sm_120").out,
              testing::ContainsRegex(
                  "28 bytes +library[^|]*, at causes.cu:14[^|]*[|][^|]*same bytes hold inner .causes.cu:6"));
}

TEST_F(Explain, PrefersACalleesOwnVariableToTheOneItIsCalledWith) {
  EXPECT_THAT(values(explained(names + "-k bounce --gpu sm_86"), "stack_parts", {"variable", "bytes"}),
              testing::UnorderedElementsAre("current 24", "next 24"));
}

TEST_F(Explain, NamesAnArrayThatIsOnlyUsedThroughPointersByElimination) {
  EXPECT_THAT(values(explained(names + "-k solve --gpu sm_86"), "stack_parts", {"variable", "bytes"}),
              testing::UnorderedElementsAre("given 64", "solved 64"));
}

TEST_F(Explain, NamesAllThatTakeTurnsInASlot) {
  const Object kernel = explained(names + "-k turns --gpu sm_86");
  EXPECT_THAT(values(kernel, "stack_parts", {"variable", "bytes", "cause", "shared_with"}),
              ElementsAre("late 192 @40 @49 @31 @43"));
}

TEST_F(Explain, TheRemedyFitsTheVariable) {
  EXPECT_THAT(values(explained(names + "-k remedies --gpu sm_86"), "stack_parts", {"variable", "remedy"}),
              IsSupersetOf({testing::MatchesRegex("weights .*static const"),
                            testing::MatchesRegex("state one indexed member.*"),
                            testing::MatchesRegex("window .*unrolling.*")}));
}

TEST_F(Explain, NamesTheVariablesOfALinkTimeOptimisedBuild) {
  const Ran ran =
      run({KERNFIT_PROGRAM, "explain", project_file("examples/local_table.cu"), "--no-live-registers",
           "--nvcc-flags=-DHELPER= -rdc=true -gencode=arch=compute_86,code=lto_86"});
  EXPECT_THAT(ran.out, HasSubstr("table, declared at local_table.cu:4"));
  EXPECT_EQ(ran.err, "");
}

TEST_F(Explain, TellsArraysOfOneSizeApartAndCountsLoops) {
  const Object kernel = explained(causes + "-k twins --gpu sm_86");
  EXPECT_THAT(values(kernel, "stack_parts", {"variable", "bytes", "cause"}),
              testing::UnorderedElementsAre("left 80 @24", "right 80 @26"));
  EXPECT_THAT(values(kernel, "local_traffic", {"loop_depth", "load_bytes", "store_bytes", "lines"}),
              ElementsAre("2 4 0 @26", "1 4 0 @24", "0 0 80 @20", "0 0 80 @21"));
}

TEST_F(Explain, SpillTrafficSumsToTheReportedSpills) {
  const Object kernel = explained(causes + "-k crowded --gpu sm_86");
  EXPECT_THAT(parts(kernel), Contains("variable 48 lookup 33"));
  EXPECT_GT(spill_stores(kernel), 0);
  EXPECT_EQ(kernel.getInteger("spill_stores"), spill_stores(kernel));
}

TEST_F(Explain, CodeWithoutSpillMarksGivesAMarkedEstimate) {
  tool("nvcc -arch=sm_86 -lineinfo -ptx -o new.ptx " + causes);
  write_file("old.ptx", replaced(read_file("new.ptx"), ".version 9.0", ".version 8.1"));
  const std::string log = tool("ptxas-12.1 -v -arch=sm_86 -lineinfo old.ptx -o old.cubin");
  EXPECT_THAT(
      log, HasSubstr(formatted(" {} bytes spill stores", spill_stores(explained("old.cubin -k crowded")))));
  EXPECT_THAT(values(explained("old.cubin -k crowded"), "stack_parts", {"kind", "estimated"}),
              IsSupersetOf({"spill estimated", "variable"}));
  EXPECT_THAT(kernfit("explain old.cubin -k crowded --no-live-registers").out, HasSubstr("~ are estimates"));
  EXPECT_THAT(values(explained("old.cubin -k twins"), "stack_parts", {"kind", "bytes"}),
              ElementsAre("variable 80", "variable 80"));
}

TEST_F(Explain, SourcesGiveThePrintedSpillsOfAnOldPtxas) {
  // Real nvcc, but for a ptxas that takes its PTX as 8.1 and assembles it with 12.1.
  const fs::path bin = fs::canonical(*find_tool("nvcc")).parent_path();
  fs::create_directory("bin");
  write_file("bin/ptxas", R"(#!/bin/sh
for word; do case $word in *.ptx) sed -i 's/^.version .*/.version 8.1/' "$word";; esac; done
exec ptxas-12.1 "$@"
)");
  write_file("bin/nvcc",
             formatted("#!/bin/sh\n'{}/nvcc' \"$@\" 2>&1 | sed 's|^#$ ptxas |#$ {}/bin/ptxas |'\n",
                       bin.string(), fs::current_path().string()));
  for (const char* script : {"bin/nvcc", "bin/ptxas"}) fs::permissions(script, fs::perms::owner_all);
  for (const std::string flags : {"-arch=sm_86", "-arch=sm_86 -rdc=true"}) {
    tool(formatted("nvcc {} -ptx -o code.ptx {}", flags, causes));
    const std::string log = tool(formatted("bin/ptxas -v -arch=sm_86 {}-e _Z7crowdedPfi code.ptx",
                                           contains(flags, "rdc") ? "-c " : ""));
    write_file("build.log", formatted("{}/bin/nvcc {} -c {}\n", fs::current_path().string(), flags,
                                      project_file("tests/cases/explain/causes.cu")));
    const Object kernel = explained("-p build.log -k crowded");
    EXPECT_THAT(log,
                HasSubstr(formatted(" {} bytes spill stores, {} bytes spill loads",
                                    *kernel.getInteger("spill_stores"), *kernel.getInteger("spill_loads"))));
    EXPECT_THAT(values(kernel, "stack_parts", {"kind", "estimated"}), IsSupersetOf({"spill", "variable"}));
    EXPECT_THAT(values(kernel, "stack_parts", {"reason"}), Not(Contains(HasSubstr("not attributed"))));
    EXPECT_EQ(kernel.getInteger("spill_stores"), spill_stores(kernel));
  }
}

TEST_F(Explain, ABinaryGivesWhatItHoldsAndSaysWhatWouldGiveMore) {
  tool("nvcc -arch=sm_86 -cubin -o plain.cubin " + causes);
  tool("nvcc -arch=sm_86 -cubin -lineinfo -o lines.cubin " + causes);
  EXPECT_THAT(parts(explained("plain.cubin -k twins")), ElementsAre("other 160"));
  EXPECT_THAT(kernfit("explain plain.cubin -k twins").out, HasSubstr("-lineinfo"));
  EXPECT_THAT(parts(explained("lines.cubin -k twins")), ElementsAre("variable 80", "variable 80"));
  EXPECT_THAT(kernfit("explain lines.cubin -k twins").out, HasSubstr(" live at causes.cu:"));
  EXPECT_THAT(kernfit("explain lines.cubin -k twins --no-live-registers").out, Not(HasSubstr(" live at ")));
}

TEST_F(Explain, ADebugBinaryNamesTheVariablesOfEveryLinkedUnit) {
  tool(
      "nvcc -arch=sm_90 -G -rdc=true -dlink -cubin -DHELPER=__noinline__ -o debug.cubin "
      "@examples/frame_grows.cu " +
      causes);
  EXPECT_THAT(parts(explained("debug.cubin -k net_flux")), Contains("variable 216 east 8"));
  EXPECT_THAT(parts(explained("debug.cubin -k twins")),
              IsSupersetOf({"variable 80 left 18", "variable 80 right 19"}));
}

TEST_F(Explain, RecursionGivesTheBytesOfALevel) {
  const Object kernel = explained(causes + "-k recurse --gpu sm_86");
  EXPECT_EQ(kernel.getBoolean("stack_bounded"), false);
  EXPECT_THAT(values(kernel, "recursions", {"bytes_per_level", "levels_that_fit"}), ElementsAre("24 42"));
}

TEST_F(Explain, MarksAForceinlineThatStaysACall) {
  EXPECT_THAT(values(explained(calls + "-k forced --gpu sm_86 --nvcc-flags=-rdc=true"), "call_tree",
                     {"name", "called_despite_forceinline"}),
              IsSupersetOf({"_Z3fibi called_despite_forceinline", "_Z5twicei called_despite_forceinline",
                            "_Z6thricei", "_Z4cubei"}));
}

TEST_F(Explain, MarksANoinlineThatIsInlined) {
  const std::string command = "explain --no-live-registers --gpu sm_86 " + calls;
  EXPECT_THAT(kernfit(command + "-k unforced").out, HasSubstr("lost is inlined despite"));
  EXPECT_THAT(kernfit(command + "-k overloaded").out,
              testing::AllOf(HasSubstr("inlines lost"), Not(HasSubstr("despite"))));
}

TEST_F(Explain, SaysVirtualOnlyOfWhatAVtableHolds) {
  const std::string linked = calls + "--gpu sm_86 --nvcc-flags=-rdc=true -k ";
  EXPECT_THAT(values(explained(linked + "measure"), "call_tree", {"name", "why_called"}),
              Contains("_ZN4Disc4areaEi may be called as a virtual function"));
  EXPECT_THAT(values(explained(linked + "forced"), "call_tree", {"name", "why_called"}),
              Contains("_Z4cubei may be called through a pointer"));
}

TEST_F(Explain, SeesVirtualCallsInAWholeProgramBuild) {
  EXPECT_THAT(values(explained(calls + "--gpu sm_86 -k measure"), "call_tree", {"name", "why_called"}),
              Contains("_ZN4Disc4areaEi may be called as a virtual function"));
  EXPECT_THAT(values(explained(calls + "--gpu sm_86 -k forced"), "call_tree", {"name", "why_called"}),
              Contains("_Z4cubei may be called through a pointer"));
}

TEST_F(Explain, RecursionThroughAVirtualCallCountsOnlyWhereItIsReached) {
  tool("nvcc -arch=sm_86 -cubin -o nested.cubin @tests/cases/explain/nested.cu");
  const Object builder = explained("nested.cubin -k build");
  EXPECT_EQ(builder.getBoolean("stack_bounded"), true);
  EXPECT_THAT(values(builder, "call_tree", {"name", "why_called"}),
              Contains("malloc provided by the driver"));
  EXPECT_EQ(explained("nested.cubin -k walk").getBoolean("stack_bounded"), false);
  EXPECT_THAT(kernfit("explain --no-live-registers nested.cubin -k walk").out,
              HasSubstr("List::weigh -> List::weigh (if a pointer leads there) takes"));
}

TEST_F(Explain, APointerReachesOnlyFunctionsOfItsType) {
  const std::string typed = "@tests/cases/explain/typed.cu ";
  const Object kernel = explained(typed + "-k draw --gpu sm_86");
  EXPECT_THAT(values(kernel, "call_tree", {"depth", "name"}),
              ElementsAre("0 _Z4drawP5PaintP6float3", "1 _ZNK5Paint5shadeEd", "2 _ZNK5Grain2atEfi"));
  EXPECT_THAT(parts(kernel), Contains("variable 80 rings 4"));
  // Without the types, the total of ptxas still rules out the largest frame.
  tool("nvcc -arch=sm_86 -cubin -o typed.cubin " + typed);
  EXPECT_THAT(kernfit("explain typed.cubin -k draw").out,
              testing::AllOf(testing::ContainsRegex("Paint::shade [(][0-9]+[)] -> Grain::at [(]"),
                             HasSubstr("may be impossible")));
}

TEST_F(Explain, GivesTheLineThatStoresAnAddress) {
  EXPECT_THAT(values(explained("@tests/cases/explain/typed.cu -k remember --gpu sm_86"), "stack_parts",
                     {"variable", "reason", "cause"}),
              Contains("count its address is stored in memory @26"));
}

TEST_F(Explain, AFileThatDoesNotCompileIsReportedOnce) {
  write_file("broken.cu", "#error unfinished\n");
  const Ran ran = kernfit("explain --no-live-registers --gpu sm_86 -k twins broken.cu " + causes);
  EXPECT_THAT(ran.out, HasSubstr("left, declared at"));
  EXPECT_THAT(ran.err, testing::AllOf(HasSubstr("unfinished"), Not(HasSubstr("side build"))));
}

TEST_F(Explain, SeesKeywordsWhereverTheyAreWritten) {
  const std::string hidden = "@tests/cases/explain/keywords.cu --gpu sm_86";
  EXPECT_THAT(
      values(explained(hidden), "call_tree", {"name", "why_called", "called_despite_forceinline"}),
      IsSupersetOf({"_Z8by_macroi __noinline__", "_Z10line_abovei __noinline__", "declared __noinline__",
                    "_Z6choosei __noinline__", "_Z7descendi recursive called_despite_forceinline",
                    "_Z8variadiciz the compiler's choice"}));
}

// Each console block of the page is a command, and then all that it prints.
TEST_F(Explain, TheManualShowsRealOutput) {
  fs::create_directory_symlink(project_file("examples"), "examples");
  const std::string page = read_file(project_file("docs/explain.md"));
  constexpr std::string_view opening = "```console\n$ kernfit";
  int examples = 0;
  for (size_t at = 0; (at = page.find(opening, at)) != std::string::npos; ++examples) {
    at += opening.size();
    const size_t output = page.find('\n', at) + 1;
    const Ran ran = run({"sh", "-c", "COLUMNS=110 \"$0\"" + page.substr(at, output - at), KERNFIT_PROGRAM});
    EXPECT_EQ(ran.out, page.substr(output, page.find("```", output) - output)) << ran.err;
  }
  EXPECT_GE(examples, 3);
}

}  // namespace
}  // namespace kernfit
