#include "core/storage/recovery.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "core/storage/log_reader.hpp"
#include "core/storage/log_writer.hpp"
#include "core/storage/purge.hpp"
#include "core/storage/snapshot.hpp"
#include "tests/core/storage/files.hpp"

namespace covey::storage {
namespace {

TEST(Recovery, APowerCutAtAnyStepKeepsAllThatWasSynced) {
  for (std::uint64_t seed = 0; seed < 1200; ++seed) {
    Files files(seed, standalone(), 2000);
    files.disk.fail_after(seed % 120, sim::DiskFault::power_cut);
    std::uint64_t synced = 0;
    try {
      while (true) {
        files.append({synced + 1, synced + 2, synced + 3});
        synced += 3;
        files.mark();
        if (synced % 2 == 0) {
          files.take_snapshot(synced - 1);
          purge({files.disk, files.disk}, 2);
          save_epochs(files.disk, {files.owner, Files::kEpochs});
        }
      }
    } catch (const sim::PowerCut&) {
      files.disk.cut_power();
    }
    files.restart();
    ASSERT_GE(files.last, synced) << "seed " << seed;
    ASSERT_EQ(files.epochs.cluster, ClusterId{7}) << "seed " << seed;

    // Leftovers of the torn write must not come back behind new entries.
    files.append({1000});
    files.restart();
    ASSERT_EQ(files.last, 1000U) << "seed " << seed;
  }
}

TEST(Recovery, LargeAndSmallWritesMayAlternate) {
  Files files(1, standalone(), 4 * kMiB);
  for (const std::uint64_t count : {1, 700, 2, 3000, 1, 1, 7000, 3}) {
    Zxids batch(count);
    std::iota(batch.begin(), batch.end(), files.last + 1);
    files.append(batch);
  }
  files.disk.cut_power();
  files.restart();
  EXPECT_EQ(files.entries.size(), 10'708U);
  EXPECT_EQ(files.logged, "");
}

TEST(Recovery, RecordsThatAKillLeftUnsyncedAreSyncedBeforeUse) {
  Files files;
  files.disk.fail_after(1, sim::DiskFault::power_cut);
  EXPECT_THROW(files.append({1}), sim::PowerCut);
  files.disk.repair();
  files.restart();
  ASSERT_EQ(files.entries, Zxids{1});
  files.disk.lose_unsynced();
  files.restart();
  EXPECT_EQ(files.entries, Zxids{1});
}

TEST(Recovery, ATornTailIsDroppedAndLogged) {
  Files files;
  files.append({1});
  const std::uint64_t tail = files.disk.written_bytes(files.newest_segment());
  files.append({2, 3});
  files.disk.flip_bit(files.newest_segment(), 8 * (tail + 100));
  files.restart();
  EXPECT_EQ(files.entries, Zxids{1});
  EXPECT_TRUE(mentions(files.logged, "dropped an unfinished write")) << files.logged;
}

TEST(Recovery, AFlippedBitInAnySyncedByteIsDamage) {
  for (std::uint64_t byte = 0;; ++byte) {
    Files files;
    files.append({1});
    const std::string name = files.newest_segment();
    if (byte == files.disk.written_bytes(name)) {
      break;
    }
    files.append({2});
    files.disk.flip_bit(name, 8 * byte + byte % 8);
    ASSERT_TRUE(mentions(files.refusal(), name + " is damaged at byte")) << "byte " << byte;
  }
}

TEST(Recovery, TruncatedEntriesStayGone) {
  Files files(1, standalone(), 1000);
  for (std::uint64_t zxid = 1; zxid <= 8; ++zxid) {
    files.append({zxid});
  }
  files.log->restart(Zxid{files.last = 2});
  files.append({20, 21});
  files.restart();
  EXPECT_EQ(files.entries, (Zxids{1, 2, 20, 21}));
}

TEST(Recovery, AnOlderSnapshotAndTheLogReplaceADamagedSnapshot) {
  Files files;
  files.append({1, 2, 3});
  files.take_snapshot(1);
  files.take_snapshot(2);
  files.disk.flip_bit(snapshot_name(Zxid{2}), 8UL * 41);
  files.restart();
  EXPECT_EQ(files.snapshot, 1U);
  EXPECT_EQ(files.entries, (Zxids{2, 3}));
  EXPECT_EQ(list_snapshots(files.disk), std::vector{Zxid{1}});
}

TEST(Recovery, APartialStateIsNeverServed) {
  Files files(1, standalone(), 1);
  files.append({1});
  files.append({2});
  files.take_snapshot(1);
  purge({files.disk, files.disk}, 1);
  files.disk.remove(snapshot_name(Zxid{1}));
  EXPECT_TRUE(mentions(files.refusal(), "lacks the log that follows zxid 0x0"));
}

TEST(Recovery, AMissingLogOrAMembersMissingEpochsFileIsDamage) {
  Files without_log;
  without_log.append({1});
  without_log.mark();
  without_log.disk.remove(without_log.newest_segment());
  EXPECT_TRUE(mentions(without_log.refusal(), "lacks the log"));

  Files without_epochs(1, member());
  without_epochs.append({1});
  without_epochs.mark();
  without_epochs.disk.remove(kEpochsFileName);
  EXPECT_TRUE(mentions(without_epochs.refusal(), "epochs is missing"));
}

TEST(Recovery, RefusesZooKeepersDirectory) {
  Files zookeepers;
  zookeepers.disk.create("version-2")->sync();
  EXPECT_TRUE(mentions(zookeepers.refusal(), "holds ZooKeeper's files"));
}

TEST(Recovery, ALaterFormatIsRefusedAndNotTakenForDamage) {
  Files files(1, member());
  Bytes block;
  append_block(block, 0, encode(FileKind::epochs, 3));
  write_atomically(files.disk, kEpochsFileName, block);
  EXPECT_TRUE(mentions(files.refusal(), "has format version 3"));
}

TEST(LogReading, ContinuesFromACursorAcrossSegmentsUpToTheGivenZxid) {
  Files files(1, standalone(), 1500);
  for (std::uint64_t zxid = 1; zxid <= 12; ++zxid) {
    files.append({zxid});
  }
  Zxids read;
  for (LogCursor cursor{Zxid{2}}; cursor.after < Zxid{11};) {
    const LogReadResult result = read_log(files.disk, cursor, Zxid{11}, 600);
    ASSERT_FALSE(result.entries.empty());
    for (const LogEntry& entry : result.entries) {
      read.push_back(raw(entry.last()));
    }
    cursor = result.next;
  }
  EXPECT_EQ(read, (Zxids{3, 4, 5, 6, 7, 8, 9, 10, 11}));

  files.take_snapshot(9);
  EXPECT_EQ(purge({files.disk, files.disk}, 1), Zxid{9});
  EXPECT_TRUE(read_log(files.disk, {Zxid{2}}, Zxid{11}, 600).entries.empty());
}

TEST(Recovery, AnUnsyncedBatchMayBeCutOrSpoiltAtAnyByte) {
  const std::vector<std::function<void(Bytes&, std::size_t)>> corruptions{
      [](Bytes& file, std::size_t at) { file.resize(at); },
      [](Bytes& file, std::size_t at) { file.replace(at, Bytes::npos, file.size() - at, '\0'); },
      // Somewhere this makes a length of four gigabytes.
      [](Bytes& file, std::size_t at) { file.replace(at, 4, 4, '\xff'); },
      // Later sectors were written, and this one was not.
      [](Bytes& file, std::size_t at) { file.replace(at, 512, 512, '\0'); },
  };
  for (const auto& corrupt : corruptions) {
    for (std::size_t byte = 0;; ++byte) {
      Files files;
      files.append({1});
      const std::string name = files.newest_segment();
      const std::size_t tail = files.disk.written_bytes(name);
      files.append({2, 3, 4});
      const std::size_t record_bytes = (files.disk.written_bytes(name) - tail) / 3;
      if (byte == 3 * record_bytes) {
        break;
      }
      Bytes contents = files.disk.peek(name, 0, kMiB);
      corrupt(contents, tail + byte);
      write_atomically(files.disk, name, contents);
      files.restart();
      ASSERT_EQ(files.last, 1 + (byte / record_bytes)) << "byte " << byte;
      ASSERT_TRUE(byte % record_bytes < 8 || mentions(files.logged, "dropped an unfinished write"));
    }
  }
}

TEST(Recovery, AGapInTheLogIsNeverSkipped) {
  Files files(1, standalone(), 1);
  for (std::uint64_t zxid = 1; zxid <= 3; ++zxid) {
    files.append({zxid});
  }
  files.disk.remove(list_segments(files.disk).at(1).name());
  EXPECT_TRUE(mentions(files.refusal(), "the record after zxid 0x1 is lost"));
}

TEST(Purging, CountsNoSnapshotThatIsCutShortOrDamaged) {
  Files files(1, standalone(), 1);
  for (std::uint64_t zxid = 1; zxid <= 4; ++zxid) {
    files.append({zxid});
    files.take_snapshot(zxid);
  }
  files.disk.flip_bit(snapshot_name(Zxid{3}), 8UL * 41);
  write_atomically(files.disk, snapshot_name(Zxid{4}),
                   files.disk.peek(snapshot_name(Zxid{4}), 0, 45));
  EXPECT_EQ(set_damaged_snapshots_aside(files.disk, 1).size(), 2U);
  EXPECT_EQ(purge({files.disk, files.disk}, 1), Zxid{2});
  files.restart();
  EXPECT_EQ(files.snapshot, 2U);
  EXPECT_EQ(files.entries, (Zxids{3, 4}));
}

// The log's thread is stuck before the sync of its directory, while the other thread purges.
TEST(Purging, ReliesOnNoRenameThatIsNotSynced) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    Files files(seed);
    files.append({1});
    files.take_snapshot(1);
    files.log->restart(Zxid{1});
    purge({files.disk, files.disk}, 1);
    files.append({2});
    if (seed % 2 == 0) {
      files.take_snapshot(2);
    }
    files.disk.set_interruption([&] {
      if (files.disk.has_unsynced_rename()) {
        throw sim::PowerCut{};
      }
    });
    EXPECT_THROW(seed % 2 == 0 ? files.log->restart(Zxid{2}) : files.take_snapshot(2),
                 sim::PowerCut);
    files.disk.set_interruption([] {});
    purge({files.disk, files.disk}, 1);
    files.disk.cut_power();
    ASSERT_EQ(files.refusal(), "it started") << "seed " << seed;
    ASSERT_EQ(files.last, 2U) << "seed " << seed;
  }
}

}  // namespace
}  // namespace covey::storage
