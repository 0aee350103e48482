// Tests writes of the log that are in flight together, and what recovery makes of them.

#include <gtest/gtest.h>

#include <deque>

#include "core/storage/log_reader.hpp"
#include "core/storage/scrubber.hpp"
#include "tests/core/storage/files.hpp"

namespace covey::storage {
namespace {

LogWrite begin_write(Files& files, std::size_t payload_bytes = 400) {
  const Zxid previous{files.last++};
  return files.log->begin({LogEntry({previous, Zxid{files.last}, {}}, Bytes(payload_bytes, 'x'))},
                          /*expects_overlap=*/true);
}

// A first entry makes the segment preallocate room for many pages.
void preallocate(Files& files) {
  const LogWrite write = begin_write(files, 64 * kKiB);
  files.log->perform(write);
  files.log->finish(write);
  files.mark();
}

// Logs that many entries, whose writes are all in flight together.
std::vector<LogWrite> write_together(Files& files, std::size_t count) {
  std::vector<LogWrite> writes;
  writes.reserve(count);
  while (writes.size() < count) {
    writes.push_back(begin_write(files));
  }
  for (const LogWrite& write : writes) {
    files.log->perform(write);
    files.log->finish(write);
  }
  return writes;
}

// Begins, performs and finishes writes in a random order until the power fails. Returns the last
// zxid that had finished.
std::uint64_t write_until_power_cut(Files& files, sim::Random& random) {
  std::deque<std::pair<LogWrite, bool>> in_flight;
  try {
    while (true) {
      const std::size_t bytes = random.below(random.pick({100U, 6000U}));
      if (!random.one_in(3) && files.log->can_begin(bytes + 100)) {
        in_flight.emplace_back(begin_write(files, bytes), false);
      } else if (in_flight.empty()) {
        files.append({files.last + 1});
        files.mark();
      } else if (auto& [write, is_done] = in_flight[random.below(in_flight.size())]; !is_done) {
        files.log->perform(write);
        is_done = true;
      }
      for (; !in_flight.empty() && in_flight.front().second; in_flight.pop_front()) {
        files.log->finish(in_flight.front().first);
      }
    }
  } catch (const sim::PowerCut&) {
    return raw(files.log->end().synced);
  }
}

TEST(OverlappingWrites, APowerCutAtAnyStepKeepsAllThatHadFinished) {
  std::uint64_t torn = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    sim::Random random(seed);
    Files files(seed, standalone(), 100 * kKiB);
    files.disk.fail_after(seed % 150, sim::DiskFault::power_cut);
    const std::uint64_t finished = write_until_power_cut(files, random);
    files.disk.cut_power();
    files.restart();
    ASSERT_GE(files.last, finished) << "seed " << seed;
    ASSERT_EQ(files.entries.size(), files.last) << "seed " << seed;
    torn += mentions(files.logged, "dropped an unfinished write") ? 1 : 0;

    files.append({1000});
    files.restart();
    ASSERT_EQ(files.last, 1000U) << "seed " << seed;
  }
  EXPECT_GT(torn, 100U);
}

TEST(OverlappingWrites, OnlyThoseThatOverlapBeginOnANewPage) {
  Files files;
  preallocate(files);
  const std::vector<LogWrite> writes = write_together(files, 2);
  EXPECT_EQ(writes[0].padding, 0U);
  EXPECT_EQ(writes[1].begin, round_up_to_page(writes[0].end));
  EXPECT_EQ(write_together(files, 1)[0].begin, writes[1].end);
  EXPECT_EQ(load_directories({files.disk, files.disk}, files, {}).padding_bytes, writes[1].padding);
  EXPECT_EQ(files.entries, (Zxids{1, 2, 3, 4}));
}

TEST(OverlappingWrites, NoneBeginsWhileAnotherGrowsTheFile) {
  Files files;
  const LogWrite write = begin_write(files);
  EXPECT_FALSE(files.log->can_begin(1));
  files.log->perform(write);
  files.log->finish(write);
  EXPECT_TRUE(files.log->can_begin(1));
}

TEST(OverlappingWrites, ALaterOneOnDiskWithoutTheEarlierIsATornTail) {
  Files files;
  preallocate(files);
  std::ignore = begin_write(files);
  files.log->perform(begin_write(files));
  files.disk.lose_unsynced();
  files.restart();
  EXPECT_EQ(files.entries, Zxids{1});
  EXPECT_TRUE(mentions(files.logged, "dropped an unfinished write"));
}

TEST(OverlappingWrites, ASyncCannotTakeTheErrorOfAnotherWrite) {
  Files files;
  preallocate(files);
  const LogWrite earlier = begin_write(files);
  const LogWrite later = begin_write(files);
  // The later write's sync fails between the earlier write and its sync.
  const std::uint64_t before = files.disk.operations();
  bool has_interrupted = false;
  files.disk.set_interruption([&] {
    if (files.disk.operations() == before + 1 && !std::exchange(has_interrupted, true)) {
      files.disk.fail_after(1, sim::DiskFault::io_error);
      EXPECT_THROW(files.log->perform(later), StorageError);
    }
  });
  EXPECT_THROW(files.log->perform(earlier), StorageError);
}

TEST(OverlappingWrites, DamageIsFoundThroughTheWatermarksOrALaterRecord) {
  for (const bool by_watermarks : {false, true}) {
    Files files;
    preallocate(files);
    const std::vector<LogWrite> writes = write_together(files, 3);
    by_watermarks ? files.mark() : files.append({files.last + 1});
    const std::string name = files.newest_segment();
    const sim::FakeDisk::Image whole = files.disk.image();
    const auto expect_damage = [&](std::uint64_t offset, const Bytes& replacement) {
      sim::FakeDisk::Image image = whole;
      image.at(name).replace(offset, replacement.size(), replacement);
      files.disk.restore(image);
      EXPECT_TRUE(mentions(files.refusal(), name + " is damaged")) << "byte " << offset;
    };
    for (const LogWrite& write : writes) {
      expect_damage(write.begin, Bytes(write.end - write.begin, '\0'));
      expect_damage(write.begin - 1, "?");
      expect_damage(write.end - 1, "?");
    }
  }
}

TEST(OverlappingWrites, ReadersOfTheLiveSegmentCrossPaddingAndStopBeforeAHole) {
  Files files;
  preallocate(files);
  write_together(files, 3);
  std::ignore = begin_write(files);
  files.log->perform(begin_write(files));
  const LogEnd end = files.log->end();

  Zxids read;
  for (LogCursor cursor; cursor.after < end.synced;) {
    const LogReadResult result = read_log(files.disk, cursor, end.synced, 1);
    read.push_back(raw(result.entries.at(0).last()));
    cursor = result.next;
  }
  EXPECT_EQ(read, (Zxids{1, 2, 3, 4}));

  Scrubber scrubber({files.disk, files.disk}, end.synced, end.segment.id.sequence);
  EXPECT_FALSE(scrubber.step(kMiB));
  EXPECT_TRUE(scrubber.damaged().empty());
}

}  // namespace
}  // namespace covey::storage
