#include <llvm/Support/JSON.h>

#include "harness/workshop.h"
#include "render/document.h"
#include "support/llvm_error.h"
#include "support/text.h"

namespace kernfit {
namespace {

using testing::HasSubstr;
using testing::Not;

llvm::json::Array rows_of(const Ran& ran, const char* key) {
  return *unwrap(llvm::json::parse(ran.out)).getAsObject()->getArray(key);
}

class Commands : public Workshop {
 protected:
  static void build_render() {
    tool("nvcc -dc -arch=sm_86 @examples/linked_callee/render.cu @examples/linked_callee/shade.cu");
    write_file("main.cpp", "int main() {}");
    tool(
        "nvcc -arch=sm_86 -cudart=none -Xlinker --unresolved-symbols=ignore-all render.o shade.o main.cpp -o "
        "app");
  }
  static std::string verdict_on(const std::string& file, const std::string& gpu) {
    const auto rows =
        rows_of(kernfit(formatted("check {} --kernel by_hand --block 32 --format json --gpu {}", file, gpu)),
                "launches");
    EXPECT_EQ(rows.size(), 1U);
    const llvm::json::Object& row = *rows[0].getAsObject();
    return row.getString("verdict") == "ok" ? row.getString("arch")->str()
                                            : row.getString("error").value_or("unknown").str();
  }
};

TEST_F(Commands, ALinkedCalleeIsBlamed) {
  build_render();
  tool("ar rcs librender.a render.o shade.o");
  for (const char* input : {"app", "render.o shade.o", "librender.a", "."}) {
    SCOPED_TRACE(input);
    for (const char* kernel : {"render_called", "render_wrapped"}) {
      const Ran ran =
          kernfit(formatted("check {} --kernel {} --gpu rtx3080 --block 1024 --format json", input, kernel));
      EXPECT_EQ(ran.exit_code, 1);
      for (const llvm::json::Value& value : rows_of(ran, "launches")) {
        const llvm::json::Object& row = *value.getAsObject();
        EXPECT_EQ(row.getString("error"), "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES");
        EXPECT_EQ(row.getInteger("max_threads"), 256);
        EXPECT_EQ(row.getArray("register_path")->back().getAsString(), "_Z10shade_callPKfii");
      }
    }
    EXPECT_EQ(kernfit(formatted("check {} --block 256", input)).exit_code, 0);
  }
  EXPECT_EQ(rows_of(kernfit("check app --block 256 --format json"), "launches").size(), 3U);

  const Ran alone = kernfit("check render.o --kernel render_called --block 1024");
  EXPECT_EQ(alone.exit_code, 3);
  EXPECT_THAT(alone.out, HasSubstr("shade_call is called but not defined"));
  EXPECT_EQ(kernfit("check render.o --kernel render_inlined --block 1024").exit_code, 1);
}

TEST_F(Commands, TheReadmeShowsRealOutput) {
  build_render();
  const Ran ran = run({"env", "COLUMNS=100", KERNFIT_PROGRAM, "check", "app", "--kernel", "render_called",
                       "--gpu", "rtx3080", "--block", "1024", "--shared", "64K", "--opt-in"});
  ASSERT_EQ(ran.exit_code, 1);
  EXPECT_THAT(read_file(project_file("README.md")), HasSubstr(ran.out));
}

TEST_F(Commands, EveryContainerGivesTheSameFigures) {
  const std::string build = "nvcc -gencode arch=compute_86,code=sm_86 @examples/same_code.cu ";
  tool(build + "-cubin -o k.cubin");
  tool(build + "-fatbin --compress-mode=none -o plain.fatbin");
  tool(build + "-fatbin --compress-mode=speed -Xfatbin -compress-all -o lz4.fatbin");
  tool(build + "-fatbin --compress-mode=size -o zstd.fatbin");
  tool(build + "-c -o k.o");
  tool(build + "-shared -cudart=none -Xcompiler -fPIC -o k.so");
  write_file("embed.s", ".section .rodata\n.byte 1, 2, 3\n.incbin \"plain.fatbin\"\n");
  tool("as embed.s -o rodata.o");
  const auto figures = [](const std::string& file, const char* filter) {
    return replaced(kernfit(formatted("{} --format csv {}", file, filter)).out, file, "");
  };
  ASSERT_THAT(figures("k.cubin", ""), HasSubstr("by_helper"));
  for (const char* file : {"plain.fatbin", "lz4.fatbin", "zstd.fatbin", "k.o", "k.so", "rodata.o"}) {
    for (const char* filter : {"", "--kernel by_call"})
      EXPECT_EQ(figures(file, filter), figures("k.cubin", filter)) << file;
  }
  EXPECT_EQ(kernfit("-", "k.o").out, kernfit("k.o").out);
}

TEST_F(Commands, EachGpuGetsTheCodeItsDriverWould) {
  tool(
      "nvcc -fatbin @examples/same_code.cu -o k -gencode arch=compute_80,code=[sm_80,sm_86] "
      "-gencode arch=compute_90a,code=sm_90a -gencode arch=compute_100f,code=sm_100f");
  EXPECT_EQ(verdict_on("k", "a100"), "sm_80");
  EXPECT_EQ(verdict_on("k", "rtx4090"), "sm_86");
  EXPECT_EQ(verdict_on("k", "h100"), "sm_90a");
  EXPECT_EQ(verdict_on("k", "sm_103"), "sm_100f");
  for (const char* gpu : {"t4", "sm_87", "sm_120"})
    EXPECT_EQ(verdict_on("k", gpu), "CUDA_ERROR_NO_BINARY_FOR_GPU");
  tool("nvcc -fatbin @examples/same_code.cu -o with_ptx -arch=sm_80");
  EXPECT_EQ(verdict_on("with_ptx", "h100"), "unknown");
  EXPECT_EQ(verdict_on("with_ptx", "t4"), "CUDA_ERROR_NO_BINARY_FOR_GPU");
  EXPECT_THAT(kernfit("with_ptx --format json").out, HasSubstr(R"("kind":"ptx","arch":"sm_80")"));
}

TEST_F(Commands, ReportLeadsWithTheWorstAndFilters) {
  tool("nvcc -arch=sm_90 -cubin @tests/cases/calls.cu -o k");
  EXPECT_THAT(std::string(split(kernfit("k").out, '\n').at(1)), testing::StartsWith("k_rec"));
  EXPECT_THAT(kernfit("k --only unbounded --sort name").out,
              testing::AllOf(HasSubstr("k_alloca"), Not(HasSubstr("k_mid"))));
  EXPECT_THAT(kernfit("k --top 2").out, HasSubstr("5 more rows"));
  EXPECT_THAT(kernfit("k --format markdown").out, HasSubstr("| `k_rec` |"));
  const Ran recursive = kernfit("check k --kernel k_rec --block 32");
  EXPECT_EQ(recursive.exit_code, 0);
  EXPECT_THAT(std::string(split(recursive.out, '\n')[0]), HasSubstr("may overflow"));
  EXPECT_EQ(kernfit("k -j 1 --format json").out, kernfit("k -j 8 --format json").out);
}

TEST_F(Commands, BadCallsAndInputsGetOneMessage) {
  tool("nvcc -arch=sm_86 -fatbin @examples/same_code.cu -o k");
  const std::string good = read_file("k");
  write_file("cut", good.substr(0, 2000));
  write_file("picture.png", "\x89PNG\r\n\x1a\n");
  for (const auto& [call, message] :
       std::map<std::string, std::string>{{"cut", "cut: the file: a fatbin is cut short"},
                                          {"picture.png", "picture.png: "},
                                          {"absent", "absent: "},
                                          {"k --kernel by_hnad", "Did you mean by_hand"},
                                          {"k --gpu rtx308", "RTX 3080"},
                                          {"check k", "--block"},
                                          {"check k --block 1,024", "not a shape"},
                                          {"k -o k", "overwrite"},
                                          {"k -o /dev/full", "cannot write"}}) {
    const Ran ran = kernfit(call);
    EXPECT_EQ(ran.exit_code, 2) << call;
    EXPECT_EQ(ran.out, "") << call;
    EXPECT_THAT(ran.err, HasSubstr(message));
    EXPECT_EQ(std::ranges::count(ran.err, '\n'), 1) << ran.err;
  }
  EXPECT_EQ(read_file("k"), good);
  EXPECT_THAT(kernfit("- --kernel by_hnad", "k").err, HasSubstr("Did you mean by_hand"));
}

TEST_F(Commands, AFolderNamesItsDamagedFileAndReportsTheRest) {
  fs::create_directories("tree/deep");
  tool("nvcc -arch=sm_86 -cubin @examples/same_code.cu -o tree/deep/good");
  write_file("tree/cut", read_file("tree/deep/good").substr(0, 100));
  write_file("tree/notes.txt", "nothing of interest\n");
  fs::create_directory_symlink("..", "tree/deep/loop");
  fs::create_symlink("good", "tree/deep/alias");
  const Ran ran = kernfit("check tree --kernel by_hand --block 32 --format json");
  EXPECT_EQ(ran.exit_code, 2);
  EXPECT_THAT(ran.err, testing::StartsWith("kernfit: tree/cut: "));
  EXPECT_EQ(rows_of(ran, "launches").size(), 1U);
}

TEST_F(Commands, ALogInAnArchiveIsRead) {
  fs::copy_file(project_file("tests/cases/logs/msbuild_interleaved.log"), "1_Build.txt");
  tool("cmake -E tar cf logs.zip --format=zip 1_Build.txt");
  tool("gzip -k 1_Build.txt");
  EXPECT_THAT(kernfit("1_Build.txt.gz").out, HasSubstr("ocean::advect_foam"));
  EXPECT_THAT(kernfit("logs.zip").out, HasSubstr("ocean::advect_foam"));
}

TEST_F(Commands, NamesStayText) {
  tool("nvcc -arch=sm_86 -cubin @examples/same_code.cu -o =cmd\"x");
  EXPECT_THAT(kernfit("=cmd\"x --format csv").out, HasSubstr(",\"'=cmd\"\"x\","));
  EXPECT_EQ(rows_of(kernfit("=cmd\"x --format json"), "functions")[0].getAsObject()->getString("input"),
            "=cmd\"x");
  const Document document{Paragraph{"<b>[a](b)|\x1b[2J"}};
  EXPECT_EQ(to_terminal(document, {}), "<b>[a](b)|\\x1b[2J\n");
  EXPECT_EQ(to_markdown(document), "&lt;b&gt;\\[a\\](b)\\|\\\\x1b\\[2J\n");
}

}  // namespace
}  // namespace kernfit
