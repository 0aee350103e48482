// A segment of the log with padding. See tests/golden/feature-level-2/README.md.

#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <random>
#include <vector>

#include "core/storage/log_reader.hpp"
#include "core/storage/log_writer.hpp"
#include "tests/sim/fake_disk.hpp"

namespace covey::storage {
namespace {

constexpr SegmentId kPaddedSegment{1, Zxid{}};

Bytes golden_segment() {
  std::ifstream file(COVEY_GOLDEN_DIRECTORY "/feature-level-2/" + kPaddedSegment.name(),
                     std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<Bytes> golden_payloads() {
  return {Bytes(5000, 'x'), "second", "third", "fourth"};
}

TEST(PaddedSegment, IsReadWhole) {
  sim::FakeDisk disk;
  disk.restore({{kPaddedSegment.name(), golden_segment()}});
  SegmentReader reader(disk, {kPaddedSegment});
  std::vector<Bytes> payloads;
  while (const auto entry = reader.next()) {
    payloads.emplace_back(entry->payload());
  }
  EXPECT_EQ(payloads, golden_payloads());
  EXPECT_EQ(reader.padding_bytes(), 3010U);
  EXPECT_FALSE(reader.check_tail());
}

TEST(PaddedSegment, IsWhatTheWriterMakes) {
  sim::FakeDisk disk;
  LogWriter log(disk, Zxid{},
                {kMiB, std::mt19937_64::default_seed, {5, ServerId{1}, ClusterId{7}}});
  const auto begin = [&log](std::uint64_t zxid) {
    const LogEntry entry({Zxid{zxid - 1}, Zxid{zxid}, {}}, golden_payloads().at(zxid - 1));
    return log.begin({entry}, /*expects_overlap=*/true);
  };
  const auto complete = [&log](const std::vector<LogWrite>& writes) {
    for (const LogWrite& write : writes) {
      log.perform(write);
      log.finish(write);
    }
  };
  complete({begin(1)});
  complete({begin(2), begin(3)});
  complete({begin(4)});

  const std::string name = kPaddedSegment.name();
  EXPECT_EQ(disk.peek(name, 0, disk.written_bytes(name)), golden_segment());
}

}  // namespace
}  // namespace covey::storage
