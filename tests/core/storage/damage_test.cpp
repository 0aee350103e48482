// Tests which damage the watermarks reveal, which damage is harmless, and what scrubbing finds.

#include <gtest/gtest.h>

#include "core/storage/scrubber.hpp"
#include "core/storage/set_aside.hpp"
#include "tests/core/storage/files.hpp"

namespace covey::storage {
namespace {

void edit(Files& files, const std::string& name, const std::function<void(Bytes&)>& change) {
  sim::FakeDisk::Image image = files.disk.image();
  change(image.at(name));
  files.disk.restore(image);
}

TEST(Watermarks, RevealAnyCutOrFlippedBitInTheLastWrite) {
  for (std::uint64_t byte = 0;; ++byte) {
    for (const bool cuts : {false, true}) {
      Files files;
      files.append({1, 2});
      files.mark();
      const std::string name = files.newest_segment();
      if (byte == files.disk.written_bytes(name)) {
        return;
      }
      if (cuts) {
        edit(files, name, [byte](Bytes& file) { file.resize(byte); });
      } else {
        files.disk.flip_bit(name, 8 * byte);
      }
      const sim::FakeDisk::Image damaged = files.disk.image();
      ASSERT_TRUE(mentions(files.refusal(), name + " is damaged at byte")) << "byte " << byte;
      ASSERT_EQ(files.disk.image(), damaged);
    }
  }
}

TEST(Watermarks, NameTheNewestSegmentWhenThatIsGone) {
  Files files;
  files.append({1});
  files.restart();
  files.append({2});
  files.mark();
  const std::string name = files.newest_segment();
  files.disk.remove(name);
  EXPECT_TRUE(mentions(files.refusal(), name + " is missing"));
  EXPECT_EQ(files.entries, Zxids{1});
}

TEST(Watermarks, AreNotNeededForAStartUnlessTheLogIsTornToo) {
  for (const bool is_torn : {false, true}) {
    Files files;
    files.append({1, 2});
    files.disk.remove(kWatermarksFileName);
    if (is_torn) {
      files.disk.flip_bit(files.newest_segment(), 8 * 900UL);
    }
    EXPECT_EQ(mentions(files.refusal(), "the watermarks are lost too"), is_torn);
  }
}

TEST(Watermarks, ShowAnOlderCopyOfEpochs) {
  for (const DirectoryOwner& owner : {member(), standalone()}) {
    Files files(1, owner);
    files.epochs.accepted = Epoch{9};
    files.mark();
    EXPECT_EQ(mentions(files.refusal(), "epochs is an older copy"), !owner.standalone);
    EXPECT_EQ(load_directories({files.disk, files.disk}, files, {}).epochs->epochs.accepted,
              Epoch{9});
  }
}

TEST(HarmlessDamage, ALostEmptySegmentStillTruncatesTheLog) {
  for (const bool is_emptied : {false, true}) {
    Files files;
    files.append({1, 2, 3});
    files.log->restart(Zxid{files.last = 2});
    files.mark();
    if (is_emptied) {
      edit(files, files.newest_segment(), [](Bytes& file) { file.clear(); });
    } else {
      files.disk.remove(files.newest_segment());
    }
    for (int start = 0; start < 2; ++start) {
      files.restart();
      EXPECT_EQ(files.entries, (Zxids{1, 2}));
    }
  }
}

TEST(HarmlessDamage, RecordsThatASnapshotHoldsMayBeDamaged) {
  for (const std::uint64_t snapshot : {2, 4}) {
    Files files;
    for (std::uint64_t zxid = 1; zxid <= 4; ++zxid) {
      files.append({zxid});
    }
    files.take_snapshot(snapshot);
    files.mark();
    files.disk.flip_bit(files.newest_segment(), 8 * 700UL);  // This bit is in the second record.
    for (int start = 0; start < 2; ++start) {
      files.restart();
      EXPECT_EQ(files.last, 4U);
    }
  }
}

TEST(ReadErrors, AreDamageOnlyIfTheyPersist) {
  Files files;
  files.append({1});
  files.disk.fail_after(0, sim::DiskFault::read_error);
  EXPECT_EQ(files.refusal(), "it started");
  files.append({2, 3});
  files.disk.make_unreadable(files.newest_segment(), 700);
  EXPECT_TRUE(mentions(files.refusal(), "Input/output error"));
  EXPECT_EQ(files.entries, (Zxids{1, 2}));
}

TEST(SettingAside, OverwritesNothingAndTheViewShowsTheLatest) {
  sim::FakeDisk disk;
  const std::string name = snapshot_name(Zxid{1});
  for (int copy = 1; copy <= 11; ++copy) {
    write_atomically(disk, name, std::to_string(copy));
    set_aside(disk, name);
  }
  EXPECT_EQ(disk.list().size(), 11U);
  EXPECT_TRUE(list_snapshots(disk).empty());
  EXPECT_EQ(view_of_files_set_aside(disk, false)->open(name)->read(0, 9), "11");
}

std::vector<DamagedFile> scrub(Files& files) {
  Scrubber pass({files.disk, files.disk}, Zxid{files.last}, files.log->end().segment.id.sequence);
  while (pass.step(500)) {
  }
  return pass.damaged();
}

TEST(Scrubbing, FindsAFlippedBitInAnyRecordOrSnapshotAndAnyMissingFile) {
  Files files(1, standalone(), 1000);
  for (std::uint64_t zxid = 1; zxid <= 7; ++zxid) {
    files.append({zxid});
  }
  files.take_snapshot(2);
  ASSERT_TRUE(scrub(files).empty());

  const sim::FakeDisk::Image whole = files.disk.image();
  for (const auto& [name, contents] : whole) {
    // The other slot of the watermarks stands in for a damaged one.
    const std::uint64_t checked = name == kWatermarksFileName ? 0 : files.disk.written_bytes(name);
    for (std::uint64_t byte = 0; byte < checked; byte += 7) {
      files.disk.flip_bit(name, 8 * byte);
      ASSERT_EQ(scrub(files).size(), 1U) << name << " at " << byte;
      files.disk.restore(whole);
    }
    files.disk.remove(name);
    // The log still reaches back to the beginning, so the snapshot is not needed.
    EXPECT_EQ(scrub(files).empty(), name.starts_with("snapshot.")) << name;
    files.disk.restore(whole);
  }
}

}  // namespace
}  // namespace covey::storage
