// The answers that an H100's driver gave, replayed against the model.
#include <set>

#include "analyze/occupancy.h"
#include "analyze/verdict.h"
#include "harness/workshop.h"
#include "support/format.h"

namespace kernfit {
namespace {

class H100 : public Workshop {
 protected:
  static Program build(const std::string& source) {
    tool("nvcc -std=c++17 -arch=sm_90 -cubin -o k.cubin @tests/cases/h100/" + source);
    return load_linked({"k.cubin"});
  }
  static std::vector<CsvRow> recorded(const std::string& file) {
    return read_csv(project_file("tests/cases/h100/" + file));
  }
  static Row row_of(const Program& program, const std::string& name) {
    return make_row(function_in(program, name), &find_gpu("h100"));
  }
  static std::string_view result_of(const Verdict& verdict) {
    if (verdict.outcome == Outcome::unknown) return "unknown";
    return verdict.outcome == Outcome::ok ? "CUDA_SUCCESS" : verdict.error->name;
  }
  static void expect_attributes(const Row& row, const CsvRow& driver) {
    SCOPED_TRACE(driver.at("kernel"));
    EXPECT_EQ(row.function->registers, Figure::exact(std::stoi(driver.at("registers"))));
    EXPECT_EQ(row.function->static_shared, Figure::exact(std::stoi(driver.at("static_shared"))));
    EXPECT_EQ(row.function->stack.value, std::stoi(driver.at("local")));
    EXPECT_EQ(row.max_threads, std::stoi(driver.at("max_threads")));
  }
};

TEST_F(H100, AttributesVerdictsAndOccupancy) {
  const Program program = build("kernels.cu");
  for (const CsvRow& driver : recorded("kernels.csv"))
    expect_attributes(row_of(program, driver.at("kernel")), driver);
  const std::vector<CsvRow> launches = recorded("launches.csv");
  ASSERT_EQ(launches.size(), 1774U);
  for (const CsvRow& driver : launches) {
    const Launch launch{
        .block = Dim3::parse(driver.at("block_x") + "," + driver.at("block_y") + "," + driver.at("block_z")),
        .dynamic_shared = std::stoi(driver.at("dynamic_shared")),
        .opt_in = driver.at("opted_in") == "1"};
    const Verdict verdict = judge(row_of(program, driver.at("kernel")), launch);
    EXPECT_EQ(result_of(verdict), driver.at("result")) << testing::PrintToString(driver);
    EXPECT_EQ(verdict.blocks_per_sm, std::stoi(driver.at("blocks_per_sm"))) << testing::PrintToString(driver);
  }
}

TEST_F(H100, GridsClustersAndCooperativeLaunches) {
  const Program program = build("shapes.cu");
  int undecided = 0;
  for (const CsvRow& driver : recorded("shapes.csv")) {
    Launch launch{.block = Dim3::parse(driver.at("block")),
                  .grid = Dim3::parse(driver.at("grid")),
                  .dynamic_shared = std::stoi(driver.at("dynamic_shared")),
                  .cooperative = driver.at("cooperative") == "1"};
    if (driver.at("cluster") != "0x0x0") launch.cluster = Dim3::parse(driver.at("cluster"));
    const Verdict verdict = judge(row_of(program, driver.at("kernel")), launch);
    // How clusters pack depends on which SMs of that very chip are fused off.
    if (verdict.outcome == Outcome::unknown && launch.cooperative && launch.cluster) {
      ++undecided;
    } else {
      EXPECT_EQ(result_of(verdict), driver.at("result")) << testing::PrintToString(driver);
    }
  }
  EXPECT_EQ(undecided, 2);
}

TEST_F(H100, CurandAttributes) {
  const fs::path library = fs::path(CUDA_HEADERS) / "../lib64/libcurand.so.10";
  if (!fs::exists(library) || fs::file_size(library) != 132698328)
    GTEST_SKIP() << "the recording is of cuRAND 10.4.0.35";
  const Program program = load_linked({library.string()});
  const Selection selection = select(program, {.gpus = {&find_gpu("h100")}});
  // Several cubins of the library define kernels of the same name, so the copies are matched as a set.
  std::multiset<std::string> ours;
  for (const Row& row : selection.rows) {
    const Function& kernel = *row.function;
    if (!kernel.is_kernel()) continue;
    ours.insert(formatted("{},{},{},{},{}\n", kernel.name.mangled(), kernel.registers.value,
                          kernel.static_shared.value, kernel.stack.value, row.max_threads.value_or(0)));
  }
  for (const CsvRow& driver : recorded("libcurand.csv")) {
    const std::string line =
        formatted("{},{},{},{},{}\n", driver.at("kernel"), driver.at("registers"), driver.at("static_shared"),
                  driver.at("local"), driver.at("max_threads"));
    EXPECT_TRUE(ours.extract(line)) << line;
  }
}

}  // namespace
}  // namespace kernfit
