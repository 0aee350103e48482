#include "core/archive/backup.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/archive/backup_rotation.hpp"
#include "core/archive/offline.hpp"
#include "core/archive/restore.hpp"
#include "core/base/text.hpp"
#include "core/storage/snapshot.hpp"
#include "core/tree/snapshot.hpp"
#include "tests/core/tree/machine.hpp"
#include "tests/sim/fake_disk.hpp"

namespace covey::archive {
namespace {

using storage::StorageError;

constexpr ClusterId kCluster{0xC0FFEE};
constexpr ServerId kServer{2};
constexpr std::size_t kPartBytes = 200;

void put(storage::Disk& disk, const std::string& name, BytesView bytes) {
  disk.create(name)->write(0, bytes);
}

Bytes drained(BackupSource source) {
  Bytes all;
  for (Bytes piece = source.next(); !piece.empty(); piece = source.next()) {
    all += piece;
  }
  return all;
}

// Returns the error for these bytes, or an empty string if they are accepted.
std::string refusal_of(BytesView bytes) {
  sim::FakeDisk disk;
  put(disk, "file", bytes);
  try {
    read_backup(disk, "file");
    return "";
  } catch (const StorageError& error) {
    return error.what();
  }
}

class Backups : public testing::Test {
 protected:
  Backups() {
    machine.connect(1);
    machine.run(tree::create("/locks"));
    machine.run(tree::set("/locks", "first"));
    for (const std::uint64_t session : {7, 3, 5}) {
      machine.connect(session);
      machine.run(tree::create(text("/locks/{}", session), static_cast<protocol::CreateMode>(1)));
    }
  }

  BackupSource source(std::int64_t time = 0, ClusterId cluster = kCluster,
                      ServerId server = kServer) {
    storage::SnapshotWriter file(data, machine.state->applied(), "test");
    tree::SnapshotEncoder image(*machine.state, kPartBytes);
    while (const auto part = image.next_part()) {
      file.add(*part);
    }
    file.finish();
    return {data, {cluster, server, machine.state->applied(), WallTime{time}}};
  }

  std::string rotate_in(BackupSource from, std::size_t kept) {
    BackupRotation(disk, from.label().cluster, from.label().server).add(from, kept, {});
    return BackupRotation::name_for(from.label());
  }

  std::vector<std::string> files() {
    std::vector<std::string> names = disk.list();
    std::ranges::sort(names);
    return names;
  }

  tree::Machine machine;
  sim::FakeDisk data;
  sim::FakeDisk disk;
};

TEST_F(Backups, HoldTheStateEvenIfTheSnapshotIsPurgedMeanwhile) {
  BackupSource opened = source(1234);
  const BackupLabel label = opened.label();
  data.remove(storage::snapshot_name(label.zxid));
  put(disk, "file", drained(std::move(opened)));

  const Backup backup = read_backup(disk, "file");
  EXPECT_EQ(backup.label, label);
  EXPECT_EQ(tree::fingerprint(*backup.state), tree::fingerprint(*machine.state));
}

TEST_F(Backups, AreRefusedIfCutOrAlteredAnywhereOrExtended) {
  const Bytes whole = drained(source());
  ASSERT_EQ(refusal_of(whole), "");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    EXPECT_NE(refusal_of(whole.substr(0, at)), "") << "cut at " << at;
    Bytes altered = whole;
    altered[at] = static_cast<char>(static_cast<unsigned char>(altered[at]) ^ (1U << (at % 8)));
    EXPECT_NE(refusal_of(altered), "") << "altered at " << at;
  }
  EXPECT_TRUE(refusal_of(whole + '\n').ends_with("something has been added to its end"));
  EXPECT_TRUE(refusal_of("").ends_with("is not a Covey backup: it is empty"));
}

TEST_F(Backups, AreRefusedIfMadeOfPiecesOfTwo) {
  const Bytes older = drained(source());
  machine.run(tree::set("/locks", "other"));
  BackupSource newer = source();
  Bytes mixed;
  for (Bytes piece = newer.next(); mixed.size() + piece.size() < older.size() / 2;
       piece = newer.next()) {
    mixed += piece;
    EXPECT_NE(refusal_of(mixed + older.substr(mixed.size())), "") << "joined at " << mixed.size();
  }
  const Bytes head = source().next();
  EXPECT_TRUE(refusal_of(head + older.substr(head.size())).ends_with("do not belong together"));
}

TEST_F(Backups, OfAClusterThatWasNeverWrittenToAreWhole) {
  put(disk, "file", drained({data, {kCluster, kServer}}));
  EXPECT_EQ(tree::fingerprint(*read_backup(disk, "file").state),
            tree::fingerprint(*tree::State::initial()));
}

TEST_F(Backups, GiveEveryMemberTheSameSeedWithoutSessions) {
  constexpr std::int64_t kStartOf2026 = 1'767'225'600'000;
  put(disk, "file", drained(source(kStartOf2026 + 50'000)));
  const auto restored_at = [this](std::int64_t time) {
    sim::FakeDisk target;
    Backup backup = read_backup(disk, "file");
    restore(backup, target, WallTime{time}, OldClients::are_gone);
    return read_stored(target, target, {});
  };
  const StoredState clock_unset = restored_at(0);
  const StoredState later = restored_at(kStartOf2026 + 90'000);

  EXPECT_EQ(clock_unset.findings.epochs->epochs.seed, later.findings.epochs->epochs.seed);
  EXPECT_EQ(clock_unset.findings.epochs->epochs.accepted, Epoch{50});
  EXPECT_EQ(later.findings.epochs->epochs.accepted, Epoch{90});
  EXPECT_TRUE(later.state->sessions().empty());
  const protocol::Stat parent = later.state->tree().find("/locks")->stat();
  EXPECT_EQ(parent.num_children, 0);
  EXPECT_EQ(parent.cversion, 6);
}

TEST_F(Backups, AreNotRestoredOverAnything) {
  put(disk, "file", drained(source()));
  Backup backup = read_backup(disk, "file");
  EXPECT_THROW(restore(backup, disk, WallTime{}, {}), StorageError);
  EXPECT_EQ(files(), std::vector<std::string>{"file"});
}

TEST_F(Backups, LeaveNothingIfARestoreFails) {
  put(disk, "file", drained(source()));
  for (std::uint64_t operations = 0; operations < 10; ++operations) {
    sim::FakeDisk target;
    put(target, "myid", "1");
    target.fail_after(operations, sim::DiskFault::io_error);
    Backup backup = read_backup(disk, "file");
    EXPECT_THROW(restore(backup, target, WallTime{}, {}), StorageError) << "after " << operations;
    EXPECT_EQ(target.list(), std::vector<std::string>{"myid"}) << "after " << operations;
  }
}

TEST_F(Backups, NeverReplaceAGoodFileWithAPartOfOne) {
  const Bytes whole = drained(source());
  put(disk, "file", whole);
  {
    BackupDraft draft(disk, "file", "test");
    draft.append(whole.substr(0, whole.size() - 1));
    EXPECT_THROW(draft.commit(), storage::DamageError);
  }
  EXPECT_EQ(files(), std::vector<std::string>{"file"});
  EXPECT_EQ(disk.open("file")->read(0, whole.size() + 1), whole);
}

TEST_F(Backups, RetentionRemovesOnlyItsOwn) {
  std::vector<std::string> expected{rotate_in(source(1, ClusterId{9}), 2),
                                    rotate_in(source(1, kCluster, ServerId{3}), 2)};
  const std::string copy = BackupRotation::name_for({kCluster, kServer, {}, WallTime{2}});
  const std::string impostor = BackupRotation::name_for({kCluster, kServer, {}, WallTime{3}});
  put(disk, copy, drained(source(1)));
  put(disk, impostor, "notes");
  rotate_in(source(10), 2);
  rotate_in(source(11), 2);
  expected.insert(expected.end(),
                  {copy, impostor, rotate_in(source(12), 2), rotate_in(source(13), 2)});

  std::ranges::sort(expected);
  EXPECT_EQ(files(), expected);
}

TEST_F(Backups, RetentionKeepsTheNewOneWhenTheClockIsSetBack) {
  rotate_in(source(1'800'000'000'000), 1);
  EXPECT_EQ(rotate_in(source(1'798'761'599'123), 1),
            "covey-0000000000c0ffee-2-20261231T235959.123Z.backup");
  ASSERT_EQ(files().size(), 1U);
  EXPECT_EQ(read_backup(disk, files().front()).label.taken, WallTime{1'798'761'599'123});
}

TEST_F(Backups, AGoodOneSurvivesAFaultAtAnyPointOfTheNext) {
  for (const auto fault : {sim::DiskFault::power_cut, sim::DiskFault::io_error}) {
    for (std::uint64_t operations = 0; operations < 20; ++operations) {
      disk.wipe();
      rotate_in(source(1), 1);
      disk.fail_after(operations, fault);
      try {
        rotate_in(source(2), 1);
      } catch (const std::exception&) {
        EXPECT_GT(disk.failures(), 0U);
      }
      disk.cut_power();
      const std::vector<BackupLabel> left = BackupRotation(disk, kCluster, kServer).list();
      ASSERT_FALSE(left.empty()) << "after " << operations;
      for (const BackupLabel& label : left) {
        EXPECT_NO_THROW(read_backup(disk, BackupRotation::name_for(label)))
            << "after " << operations;
      }
    }
  }
}

}  // namespace
}  // namespace covey::archive
