#include "probe/protocol.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "probe/memory_store.h"
#include "worker/address_space.h"

namespace kernfit::protocol {
namespace {

RC_GTEST_PROP(Protocol, ARecordComesBackUnlessItIsCutShort,
              (const std::vector<uint8_t>& parameters, uint64_t address,
               const std::vector<int64_t>& chunks)) {
  const Sample sample{
      .call = {"kernel"}, .parameters = parameters, .regions = {{address, 1, true, "", chunks}}};
  const std::string line = line_of(sample);
  RC_ASSERT(line_of(records_in<Sample>(line_of(Tally()) + line).at(0)) == line);
  RC_ASSERT(records_in<Sample>(line.substr(0, *rc::gen::inRange<size_t>(0, line.size()))).empty());
}

TEST(Protocol, RefusesADamagedRecord) {
  EXPECT_THROW(records_in<Tally>("tally\t1\n"), std::runtime_error);
  EXPECT_THROW(records_in<Request>("request\t99999999999\n"), std::runtime_error);
}

TEST(Reach, FollowsPointersIntoAndJustBesideAnAllocation) {
  const std::vector<Region> regions{{0x10000, 64}, {0x20000, 64}, {0x30000, 64}, {0x40000, 64}};
  const std::array<uint64_t, 4> words{0x10020, 0x20000 - 8, 0x30000 + 64, 0x48000};
  probe::Reach reach(regions);
  reach.scan(0, {reinterpret_cast<const char*>(words.data()), sizeof words}, 8);
  std::vector<uint64_t> reached;
  while (const Region* region = reach.next()) reached.push_back(region->address);
  EXPECT_THAT(reached, testing::UnorderedElementsAre(0x10000, 0x20000, 0x30000));
}

TEST(AddressSpace, JoinsAllocationsThatShareAPage) {
  const std::vector<Region> regions{{0x5000, 1}, {0x1100, 0x10}, {0x1f00, 0x200}, {0x9000, 4, false, "bias"}};
  const std::vector<worker::Span> spans = worker::spans_of(regions, 0x1000);
  ASSERT_EQ(spans.size(), 2);
  EXPECT_EQ(std::tuple(spans[0].begin, spans[0].end, spans[1].begin), std::tuple(0x1000, 0x3000, 0x5000));
}

}  // namespace
}  // namespace kernfit::protocol
