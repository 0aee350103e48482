#include "tests/sim/fake_disk.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace covey::sim {
namespace {

constexpr std::size_t kSector = FakeDisk::kSectorBytes;

std::unique_ptr<storage::File> durable_file(FakeDisk& disk, const std::string& name,
                                            BytesView bytes) {
  auto file = disk.create(name);
  file->write(0, bytes);
  file->sync();
  disk.sync();
  return file;
}

Bytes contents(FakeDisk& disk, const std::string& name) {
  const auto file = disk.open(name);
  return file ? file->read(0, file->size() + 1) : "-";
}

TEST(FakeDisk, ReadsWhatWasWrittenAcrossSectorsAndHoles) {
  FakeDisk disk;
  const auto file = disk.create("f");
  file->write((3 * kSector) - 2, "abcd");
  EXPECT_EQ(file->read((3 * kSector) - 3, 100), Bytes("\0abcd", 5));
  EXPECT_EQ(file->read(9 * kSector, 1), "");
  file->write(3 * kSector, Bytes(kSector, '\0'));
  EXPECT_EQ(disk.written_bytes("f"), 3 * kSector);
  disk.flip_bit("f", 9);
  EXPECT_EQ(file->read(1, 1), "\2");
}

TEST(FakeDisk, APowerCutKeepsAnyCombinationOfUnsyncedSectorsAndSizes) {
  std::set<Bytes> outcomes;
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    FakeDisk disk(seed);
    durable_file(disk, "f", Bytes(2 * kSector, 'o'))->write(kSector, Bytes(2 * kSector, 'n'));
    disk.cut_power();
    Bytes sectors = contents(disk, "f");
    sectors.erase(std::ranges::unique(sectors).begin(), sectors.end());
    std::ranges::replace(sectors, '\0', '0');
    outcomes.insert(sectors);
  }
  EXPECT_EQ(outcomes, (std::set<Bytes>{"o", "o0", "on", "on0"}));
}

TEST(FakeDisk, APowerCutUndoesNameChangesInOrderWhereTheyShareAName) {
  std::set<Bytes> outcomes;
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    FakeDisk disk(seed);
    durable_file(disk, "a", "1");
    durable_file(disk, "c", "3");
    disk.rename("a", "b");
    static_cast<void>(disk.create("a"));
    disk.remove("c");
    disk.cut_power();
    outcomes.insert(contents(disk, "a") + "," + contents(disk, "b") + "," + contents(disk, "c"));
  }
  EXPECT_EQ(outcomes, (std::set<Bytes>{"1,-,3", "-,1,3", ",1,3", "1,-,-", "-,1,-", ",1,-"}));
}

TEST(FakeDisk, FailsAtThePlannedOperation) {
  FakeDisk disk;
  const auto file = durable_file(disk, "f", "old");
  disk.fail_after(1, DiskFault::power_cut);
  file->write(0, "new");
  EXPECT_THROW(file->sync(), PowerCut);
  EXPECT_THROW(disk.sync(), PowerCut);
  disk.lose_unsynced();
  EXPECT_EQ(contents(disk, "f"), "old");

  disk.fail_after(0, DiskFault::io_error);
  EXPECT_THROW(file->sync(), storage::StorageError);
  EXPECT_NO_THROW(file->sync());

  disk.fail_after(1, DiskFault::read_error);
  EXPECT_NO_THROW(file->sync());
  EXPECT_EQ(file->read(0, 3), "old");
  EXPECT_THROW(static_cast<void>(file->read(0, 3)), storage::StorageError);
  EXPECT_EQ(file->read(0, 3), "old");

  disk.fail_after(0, DiskFault::full);
  EXPECT_NO_THROW(file->write(0, "new"));
  EXPECT_THROW(file->write(3, "er"), storage::StorageError);
  EXPECT_THROW(static_cast<void>(disk.create("g")), storage::StorageError);
}

}  // namespace
}  // namespace covey::sim
