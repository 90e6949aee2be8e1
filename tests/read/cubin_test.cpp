#include "read/cubin.h"

#include <random>
#include <regex>

#include "analyze/link.h"
#include "analyze/report.h"
#include "harness/random_program.h"
#include "harness/workshop.h"
#include "load/blob.h"
#include "support/text.h"

namespace kernfit {
namespace {

struct Build {
  const char* ptxas;
  const char* arch;
  const char* flags;
};

void PrintTo(const Build& build, std::ostream* out) {
  *out << build.ptxas << '_' << build.arch << replaced(build.flags, " ", "");
}

class Assembled : public Workshop, public testing::WithParamInterface<Build> {
 protected:
  // Older ptxas takes today's PTX once its header names an old version and target.
  static std::string assemble(const std::string& source, const std::string& more_flags = "") {
    const Build& build = GetParam();
    const char* front_end =
        contains(build.flags, "-c") ? "-rdc=true" : (contains(build.flags, "-g") ? "-G" : "");
    tool(formatted("nvcc -w -ptx -arch=compute_75 {} {} -o k.ptx", front_end, source));
    if (std::string_view(build.ptxas) != "ptxas") {
      const std::string ptx = std::regex_replace(
          read_file("k.ptx"), std::regex(R"(\.version .*\n\.target sm_75)"), ".version 7.8\n.target sm_52");
      write_file("k.ptx", ptx);
    }
    return tool(
        formatted("{} -v -arch={} {} {} k.ptx -o k.cubin", build.ptxas, build.arch, build.flags, more_flags));
  }

  static void expect_as_printed(const std::string& log) {
    const Program program = load_linked({"k.cubin"});
    const Module& module = program.modules.at(0);
    EXPECT_EQ(module.arch.name(), GetParam().arch);
    EXPECT_EQ(module.debug, contains(GetParam().flags, "-g"));
    const bool exact =
        module.arch.sm >= 70 && !contains(GetParam().ptxas, "11.8") && !contains(GetParam().ptxas, "12.1");
    const std::regex record(
        R"(properties for (\S+)\n +(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads\n(.*Used (\d+) reg)?)");
    Name kernel;
    int compared = 0;
    for (std::sregex_iterator match(log.begin(), log.end(), record), end; match != end; ++match, ++compared) {
      const auto number = [&](size_t group) { return std::stol((*match)[group]); };
      const Name name((*match)[1].str());
      if ((*match)[6].matched) kernel = name;
      const auto function = std::ranges::find_if(module.functions, [&](const Function& one) {
        return one.name == name && (one.within.empty() || one.within == kernel);
      });
      SCOPED_TRACE(formatted("{} under {}", name.mangled(), kernel.mangled()));
      ASSERT_NE(function, module.functions.end());
      if ((*match)[6].matched) EXPECT_EQ(function->compiled_registers.value, number(6));
      for (const auto& [figure, group] :
           {std::pair(function->frame, 2U), {function->spill_stores, 3U}, {function->spill_loads, 4U}}) {
        EXPECT_TRUE(figure.is_exact() || !exact);
        if (figure.is_exact()) EXPECT_EQ(figure.value, number(group)) << "figure " << group;
      }
    }
    EXPECT_GE(compared, 5);
  }
};

TEST_P(Assembled, FiguresEqualPtxas) {
  expect_as_printed(assemble("@tests/cases/calls.cu"));
  write_file("random.cu", random_program({.seed = 7, .recursion = true, .pointers = true}).front());
  expect_as_printed(assemble("random.cu", "-maxrregcount=32"));
}

TEST_P(Assembled, OnlyRecursionAndAllocaAreUnbounded) {
  assemble("@tests/cases/calls.cu");
  const Program program = load_linked({"k.cubin"});
  const bool decoded = program.modules[0].arch.sm >= 70;
  EXPECT_EQ(function_in(program, "k_rec").stack_bounded(), false);
  EXPECT_EQ(function_in(program, "k_print").stack_bounded(), true);
  EXPECT_EQ(function_in(program, "k_sin").stack_bounded(), true);
  EXPECT_EQ(function_in(program, "k_mid").stack_bounded(), decoded);
  EXPECT_EQ(function_in(program, "k_print").calls.at(0).callee.mangled(), "vprintf");
  if (!decoded) return;
  EXPECT_EQ(function_in(program, "k_rec").unbounded, Unbounded::recursion);
  EXPECT_EQ(function_in(program, "k_alloca").unbounded, Unbounded::dynamic_allocation);
  EXPECT_THAT(function_in(program, "k_ind").calls,
              testing::Contains(testing::Field(&Call::kind, CallKind::indirect)));
}

INSTANTIATE_TEST_SUITE_P(
    Toolkits, Assembled,
    testing::Values(Build{"ptxas", "sm_75", ""}, Build{"ptxas", "sm_86", ""}, Build{"ptxas", "sm_90a", ""},
                    Build{"ptxas", "sm_100f", ""}, Build{"ptxas", "sm_121", ""},
                    Build{"ptxas", "sm_75", "-c"}, Build{"ptxas", "sm_120a", "-c"},
                    Build{"ptxas", "sm_90", "-g --dont-merge-basicblocks --return-at-end"},
                    Build{"ptxas-12.9", "sm_52", ""}, Build{"ptxas-12.9", "sm_70", ""},
                    Build{"ptxas-12.9", "sm_90a", ""}, Build{"ptxas-12.9", "sm_100a", ""},
                    Build{"ptxas-12.1", "sm_61", ""}, Build{"ptxas-12.1", "sm_90", ""},
                    Build{"ptxas-12.1", "sm_86", "-c"}, Build{"ptxas-11.8", "sm_80", ""}));

using Damage = Workshop;

// Whether the bytes gave a report. Any outcome but a report or an Error fails the test.
bool reads(const std::string& bytes) {
  try {
    Program program = load_blob({bytes, {"x", "x"}}, {}).value_or(Program());
    link(program);
    return !make_report(program, {}).rows.empty() && program.errors.empty();
  } catch (const Error&) {
    return false;
  }
}

TEST_F(Damage, NeverCrashesAndACutFileNeverPasses) {
  tool("nvcc -arch=sm_90 -cubin @tests/cases/calls.cu -o whole");
  tool("nvcc -arch=sm_86 -rdc=true -cubin @tests/cases/calls.cu -o unlinked");
  tool("nvcc -arch=sm_86 -fatbin -Xfatbin -compress-all @examples/same_code.cu -o fatbin");
  tool("nvcc -arch=sm_86 -c @examples/same_code.cu -o object");
  std::mt19937 random(1);
  for (const char* file : {"whole", "unlinked", "fatbin", "object"}) {
    const std::string good = read_file(file);
    ASSERT_TRUE(reads(good)) << file;
    for (size_t size = 0; size < good.size(); size += 37)
      EXPECT_FALSE(reads(good.substr(0, size))) << file << " cut to " << size;
    for (int round = 0; round < 1500; ++round) {
      std::string bytes = good;
      for (int i = 0; i < 8; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
      reads(bytes);
    }
  }
}

}  // namespace
}  // namespace kernfit
