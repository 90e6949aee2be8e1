#include "harness/reports.h"
#include "support/format.h"

namespace kernfit {
namespace {

using testing::HasSubstr;

class Projects : public Reports {
 protected:
  void SetUp() override {
    Reports::SetUp();
    fs::copy(project_file("examples/linked_callee"), "tree");
  }

  // A static library stands in for each program, as a toolkit need not have the runtime to link one.
  static void configure(const std::string& targets, const std::string& generator = "Ninja") {
    put("tree/host.cpp", "int host() { return 0; }");
    put("tree/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 86-real)
project(example CXX CUDA)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
include_directories(.)
)" + targets);
    const Ran ran = run(
        {"cmake", "-S", "tree", "-B", "tree/build", "-G", generator, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"});
    ASSERT_EQ(ran.exit_code, 0) << ran.err;
  }

  // Each is a file and its object.
  static void write_database(const std::vector<std::pair<std::string, std::string>>& units) {
    Words entries;
    for (const auto& [file, object] : units) {
      entries.push_back(formatted(
          R"({{"directory": ".", "file": "{0}", "arguments": ["ccache", "nvcc", "-dc", "-arch=sm_86", "{0}", "-o", "{1}"]}})",
          file, object));
    }
    put("tree/compile_commands.json", formatted("[{}]", joined(entries, ",")));
  }
};

TEST_F(Projects, CMakeAndItsLogGiveTheFiguresOfTheBuild) {
  configure("add_library(app render.cu shade.cu host.cpp)", "Unix Makefiles");
  const auto before = snapshot("tree");
  const Rows rows = figures("-p tree/build");
  EXPECT_EQ(snapshot("tree"), before);
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_EQ(rows[0].at("registers"), "172");
  put("build.log", tool("cmake --build tree/build --verbose"));
  EXPECT_EQ(rows, figures("tree/build/libapp.a"));
  EXPECT_EQ(rows, figures("-p build.log"));
  EXPECT_EQ(rows, figures("tree/render.cu tree/shade.cu --nvcc-flags=-rdc=true --gpu sm_86"));
  EXPECT_EQ(kernfit("build.log").exit_code, 2);
}

TEST_F(Projects, ATargetTakesItsCalleeFromTheOnlyLibraryThatHasIt) {
  configure("add_library(app render.cu)\nadd_library(shading shade.cu)");
  const CsvRow row = kernel("-p tree/build", "render_called");
  EXPECT_EQ(row.at("registers"), "172");
  EXPECT_EQ(row.at("final"), "true");
  EXPECT_THAT(kernfit("-p tree/build --target ap").err, HasSubstr("The targets are app and shading"));
}

TEST_F(Projects, RivalCalleesAreNotFinalUntilTheTargetsAreNamed) {
  put("tree/flat.cu", "__device__ float shade_call(const float*, int, int) { return 1; }");
  write_database({{"render.cu", "CMakeFiles/app.dir/a.o"},
                  {"flat.cu", "CMakeFiles/flat.dir/a.o"},
                  {"shade.cu", "CMakeFiles/rich.dir/a.o"}});
  EXPECT_EQ(kernel("-p tree", "render_wrapped").at("final"), "false");
  EXPECT_EQ(kernel("-p tree", "render_inlined").at("final"), "true");
  EXPECT_EQ(kernfit("check -p tree -k render_called --block 1024").exit_code, 3);
  EXPECT_EQ(kernfit("check -p tree -k render_called --block 1024 --target app --target flat").exit_code, 0);
  EXPECT_EQ(kernfit("check -p tree -k render_called --block 1024 --target app --target rich").exit_code, 1);
}

TEST_F(Projects, WithoutTargetsOnlyDirectCallsAreFinal) {
  put("tree/pointer.cu", R"(__device__ float (*chosen)(float);
__global__ void by_pointer(float* out) { *out = chosen(*out); })");
  write_database({{"render.cu", "a.o"}, {"shade.cu", "b.o"}, {"pointer.cu", "c.o"}});
  EXPECT_EQ(kernel("-p tree", "render_called").at("final"), "true");
  EXPECT_EQ(kernel("-p tree", "by_pointer").at("final"), "false");
}

TEST_F(Projects, TwoProgramsKeepTheirOwnKernelsOfOneName) {
  put("tree/one.cu", "__global__ void work(int* out) { *out = 1; }");
  put("tree/two.cu", "__global__ void work(int* out) { volatile int t[8]; t[*out] = 1; *out = t[2]; }");
  write_database({{"one.cu", "CMakeFiles/one.dir/a.o"}, {"two.cu", "CMakeFiles/two.dir/a.o"}});
  std::map<std::string, std::string> found;
  for (const CsvRow& row : kernels("-p tree"))
    found[row.at("input")] = row.at("stack") + ' ' + row.at("final");
  EXPECT_EQ(found, (CsvRow{{"one", "0 true"}, {"two", "32 true"}}));
  write_database({{"one.cu", "a.o"}, {"two.cu", "b.o"}});
  EXPECT_EQ(kernfit("check -p tree --block 32").exit_code, 3);
}

TEST_F(Projects, ALogIsReadAndNeverRun) {
  put("build.log",
      formatted("make: Entering directory '{}'\r\n"
                "[1/2] touch ran; ccache nvcc -arch sm_86 \\\n -dc render.cu -o render.o 2>&1 | tee ran\n"
                "nvcc warning : it is only a message about shade.cu\n"
                "nvcc -M shade.cu > shade.d\n"
                "nvcc -arch=sm_86 -dc shade.cu && touch ran\n"
                "nvcc -arch=sm_86 render.o shade.o -o app\n",
                fs::absolute("tree").string()));
  const auto before = snapshot("tree");
  EXPECT_EQ(kernel("-p build.log", "render_called").at("registers"), "172");
  EXPECT_EQ(snapshot("tree"), before);
  EXPECT_FALSE(fs::exists("ran"));
  std::string wide = "\xff\xfe";  // As PowerShell saves it.
  for (const char c : read_file("build.log")) wide += {c, '\0'};
  put("wide.log", wide);
  EXPECT_EQ(kernel("-p wide.log", "render_called").at("registers"), "172");
}

TEST_F(Projects, NamedFilesAreCompiledAloneWithTheirOwnFlags) {
  put("tree/sized.cu",
      "__global__ void sized(int* out) { __shared__ int t[SIZE]; t[*out] = 1; *out = t[2]; }");
  put("tree/broken.cu", "#error not wanted");
  put("tree/build.log",
      "nvcc -arch=sm_86 -DSIZE=8 -c sized.cu\nnvcc -c broken.cu\n"
      "nvcc -arch=sm_86 -dc render.cu\nnvcc -arch=sm_86 -dc shade.cu\n");
  const Rows rows = kernels("-p tree/build.log tree/../tree/sized.cu");
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_EQ(rows[0].at("static_shared"), "32");
  EXPECT_EQ(kernfit("-p tree/build.log tree/sized.cu -o old.json").exit_code, 0);
  EXPECT_EQ(kernfit("diff old.json -p tree/build.log tree/sized.cu").exit_code, 0);
  EXPECT_EQ(kernfit("whatif -p tree/build.log tree/sized.cu --launch-bounds sized=64").exit_code, 0);
  // Its callee is in a file that is not named.
  EXPECT_EQ(kernfit("check -p tree/build.log tree/render.cu -k render_called --block 1024").exit_code, 1);
  EXPECT_THAT(kernfit("-p tree/build.log tree/shade.cuh").err,
              HasSubstr("no nvcc command of tree/build.log compiles it"));
}

TEST_F(Projects, KokkosCommandsStandForNvcc) {
  put("tree/loop.cpp",
      "__global__ void loop(int* out) { __shared__ int t[SIZE]; t[*out] = 1; *out = t[2]; }");
  const std::string flags =
      " -DKOKKOS_DEPENDENCE -DSIZE=8 -O2 -O3 -std=gnu++17 -Wall -pedantic -Werror -fPIC -arch=sm_86 -c "
      "loop.cpp";
  const auto put_command = [](const std::string& command) {
    put("tree/compile_commands.json", formatted(R"([{{"file": "loop.cpp", "command": "{}"}}])", command));
  };
  for (const char* start :
       {"/kokkos/bin/nvcc_wrapper", "ccache g++", "kokkos_launch_compiler nvcc_wrapper g++ g++"}) {
    put_command(start + flags);
    const CsvRow row = kernel("-p tree", "loop");
    EXPECT_EQ(row.at("static_shared") + ' ' + row.at("arch"), "32 sm_86") << start;
  }
  for (const char* host_only : {"g++ -DKOKKOS_DEPENDENCE -c loop.cpp", "nvcc_wrapper --host-only -c loop.cpp",
                                "kokkos_launch_compiler nvcc_wrapper g++ g++ -c loop.cpp"}) {
    put_command(host_only);
    EXPECT_THAT(kernfit("-p tree").err, HasSubstr("no command in it compiles CUDA")) << host_only;
  }
}

TEST_F(Projects, WhatCannotBeReadSaysWhy) {
  EXPECT_THAT(kernfit("-p tree").err, HasSubstr("CMAKE_EXPORT_COMPILE_COMMANDS"));
  const CsvRow cases{
      {"[{", "the JSON is cut short"},
      {"[{]", "line 1: this is not valid JSON"},
      {R"([{"file": )" + std::string(100'000, '['), "nested more than 32 deep"},
      {"[]", "no command in it compiles CUDA"},
      {"[1]", "names no \"file\""},
      {R"([{"file": "shade.cu", "command": "clang++ -c shade.cu"}])", "nvcc does not compile it"},
      {R"([{"file": "shade.cu", "command": "/gone/nvcc -c shade.cu"}])",
       "uses /gone/nvcc, which is not there"},
      {R"([{"file": "shade.cu", "command": "nvcc -optf gone.rsp -c shade.cu"}])", "gone.rsp: cannot read it"},
  };
  for (const auto& [database, message] : cases) {
    put("tree/compile_commands.json", database);
    const Ran ran = kernfit("-p tree");
    EXPECT_EQ(ran.exit_code, 2);
    EXPECT_THAT(ran.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace kernfit
