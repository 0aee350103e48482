#include "tests/sim/fake_disk.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <utility>

#include "core/base/check.hpp"
#include "core/base/text.hpp"

namespace covey::sim {
namespace {

constexpr std::size_t kSectorBytes = FakeDisk::kSectorBytes;
using Sector = std::array<char, kSectorBytes>;
constexpr Sector kZeroSector{};

bool is_zero(BytesView part_of_sector) {
  return std::memcmp(part_of_sector.data(), kZeroSector.data(), part_of_sector.size()) == 0;
}

}  // namespace

// One file, whatever its name. Sectors that have only ever held zeros take no memory.
class FakeDisk::Contents {
 public:
  [[nodiscard]] std::uint64_t size() const { return size_; }

  [[nodiscard]] Bytes read(std::uint64_t offset, std::size_t bytes) const {
    Bytes result(offset < size_ ? std::min<std::uint64_t>(bytes, size_ - offset) : 0, '\0');
    const std::uint64_t end = offset + result.size();
    for (auto at = sectors_.lower_bound(offset / kSectorBytes);
         !result.empty() && at != sectors_.end() && at->first * kSectorBytes < end; ++at) {
      const std::uint64_t start = at->first * kSectorBytes;
      const std::uint64_t from = std::max(start, offset);
      std::memcpy(&result[from - offset], &at->second[from - start],
                  std::min(start + kSectorBytes, end) - from);
    }
    return result;
  }

  void write(std::uint64_t offset, BytesView bytes) {
    if (!bytes.empty() && offset + bytes.size() > size_) {
      earlier_sizes_.push_back(std::exchange(size_, offset + bytes.size()));
    }
    while (!bytes.empty()) {
      const std::uint64_t index = offset / kSectorBytes;
      const BytesView part = bytes.substr(0, kSectorBytes - (offset % kSectorBytes));
      if (!is_zero(part) || sectors_.contains(index)) {
        Sector& sector = sectors_[index];
        earlier_sectors_[index].push_back(sector);
        std::memcpy(&sector[offset % kSectorBytes], part.data(), part.size());
      }
      offset += part.size();
      bytes.remove_prefix(part.size());
    }
  }

  void sync() {
    earlier_sectors_.clear();
    earlier_sizes_.clear();
  }

  void settle(Random& random, std::uint64_t kept_percent) {
    const auto maybe_revert = [&](auto& value, auto& earlier) {
      if (random.below(100) >= kept_percent) {
        value = kept_percent == 0 ? earlier.front() : random.pick(earlier);
      }
    };
    for (auto& [index, earlier] : earlier_sectors_) {
      maybe_revert(sectors_[index], earlier);
    }
    if (!earlier_sizes_.empty()) {
      maybe_revert(size_, earlier_sizes_);
      zero_past_end();
    }
    sync();
  }

  void flip_bit(std::uint64_t bit) {
    const std::uint64_t offset = bit / 8;
    check(offset < size_, "the flipped bit is inside the file");
    const auto flip = [&](Sector& sector) {
      char& byte = sector[offset % kSectorBytes];
      byte = static_cast<char>(static_cast<unsigned char>(byte) ^ (1U << (bit % 8)));
    };
    flip(sectors_[offset / kSectorBytes]);
    if (auto at = earlier_sectors_.find(offset / kSectorBytes); at != earlier_sectors_.end()) {
      std::ranges::for_each(at->second, flip);
    }
  }

  [[nodiscard]] std::uint64_t written_bytes() const {
    std::uint64_t end = 0;
    for (const auto& [index, sector] : sectors_) {
      const std::size_t last = BytesView{sector.data(), sector.size()}.find_last_not_of('\0');
      if (last != BytesView::npos) {
        end = (index * kSectorBytes) + last + 1;
      }
    }
    return end;
  }

 private:
  void zero_past_end() {
    sectors_.erase(sectors_.upper_bound(size_ / kSectorBytes), sectors_.end());
    if (auto last = sectors_.find(size_ / kSectorBytes); last != sectors_.end()) {
      std::fill(last->second.begin() + (size_ % kSectorBytes), last->second.end(), '\0');
    }
  }

  std::map<std::uint64_t, Sector> sectors_;
  std::uint64_t size_ = 0;
  // What a power cut may go back to. The first of each is the synced one.
  std::map<std::uint64_t, std::vector<Sector>> earlier_sectors_;
  std::vector<std::uint64_t> earlier_sizes_;
};

class FakeDisk::OpenFile final : public storage::File {
 public:
  OpenFile(FakeDisk& disk, std::string name, std::shared_ptr<Contents> contents)
      : disk_(&disk), name_(std::move(name)), contents_(std::move(contents)) {}

  std::uint64_t size() override { return contents_->size(); }
  Bytes read(std::uint64_t offset, std::size_t bytes) override {
    return contents_->read(offset, bytes);
  }

  void write(std::uint64_t offset, BytesView bytes) override {
    try {
      disk_->begin_operation(name_, offset + bytes.size() > size());
    } catch (const storage::StorageError&) {
      contents_->write(offset, bytes.substr(0, disk_->random_.below(bytes.size() + 1)));
      throw;
    }
    contents_->write(offset, bytes);
  }

  void sync() override {
    try {
      disk_->begin_operation(name_, false);
    } catch (const storage::StorageError&) {
      contents_->settle(disk_->random_, 50);
      throw;
    }
    contents_->sync();
  }

 private:
  FakeDisk* disk_;
  std::string name_;
  std::shared_ptr<Contents> contents_;
};

FakeDisk::FakeDisk(std::uint64_t seed, std::string location)
    : random_(seed), location_(std::move(location)) {}

std::vector<std::string> FakeDisk::list() {
  interruption_();
  std::vector<std::string> names;
  for (const auto& entry : entries_) {
    names.push_back(entry.first);
    std::swap(names.back(), random_.pick(names));
  }
  return names;
}

std::unique_ptr<storage::File> FakeDisk::open(const std::string& name) {
  interruption_();
  return entries_.contains(name) ? std::make_unique<OpenFile>(*this, name, existing(name))
                                 : nullptr;
}

std::unique_ptr<storage::File> FakeDisk::create(const std::string& name) {
  begin_operation(name, true);
  change_name({.to = name, .contents = std::make_shared<Contents>()});
  return std::make_unique<OpenFile>(*this, name, existing(name));
}

void FakeDisk::rename(const std::string& from, const std::string& to) {
  begin_operation(from, false);
  change_name({.from = from, .to = to, .contents = existing(from)});
}

void FakeDisk::remove(const std::string& name) {
  begin_operation(name, false);
  change_name({.from = name, .contents = existing(name)});
}

void FakeDisk::sync() {
  begin_operation(".", false);
  synced_entries_ = entries_;
  unsynced_changes_.clear();
}

void FakeDisk::fail_after(std::uint64_t operations, DiskFault fault) {
  plan_ = Plan{.first_failure = operations_ + operations, .fault = fault};
}

void FakeDisk::cut_power() {
  settle(random_.pick({0U, 0U, 20U, 50U, 50U, 90U, 100U}));
}

void FakeDisk::lose_unsynced() {
  settle(0);
}

void FakeDisk::flip_bit(const std::string& name, std::uint64_t bit) {
  existing(name)->flip_bit(bit);
}

std::uint64_t FakeDisk::written_bytes(const std::string& name) const {
  return existing(name)->written_bytes();
}

void FakeDisk::wipe() {
  synced_entries_.clear();
  lose_unsynced();
}

void FakeDisk::apply(const NameChange& change, Entries& entries) {
  entries.erase(change.from);
  if (!change.to.empty()) {
    entries[change.to] = change.contents;
  }
}

void FakeDisk::change_name(NameChange change) {
  apply(change, entries_);
  unsynced_changes_.push_back(std::move(change));
}

void FakeDisk::settle(std::uint64_t kept_percent) {
  std::set<std::string> undone_names;
  for (const NameChange& change : std::exchange(unsynced_changes_, {})) {
    if (undone_names.contains(change.from) || undone_names.contains(change.to) ||
        random_.below(100) >= kept_percent) {
      undone_names.insert({change.from, change.to});
      undone_names.erase("");
    } else {
      apply(change, synced_entries_);
    }
  }
  entries_ = synced_entries_;
  for (const auto& entry : entries_) {
    entry.second->settle(random_, kept_percent);
  }
  repair();
}

void FakeDisk::begin_operation(const std::string& name, bool needs_space) {
  interruption_();
  const std::uint64_t operation = operations_++;
  if (!plan_ || operation < plan_->first_failure ||
      (plan_->fault == DiskFault::full && !needs_space)) {
    return;
  }
  ++failures_;
  if (plan_->fault == DiskFault::power_cut) {
    throw PowerCut{};
  }
  if (plan_->fault == DiskFault::io_error) {
    repair();
    throw storage::StorageError(text("{}/{}: Input/output error", location_, name));
  }
  throw storage::StorageError(text("{}/{}: No space left on device", location_, name));
}

const std::shared_ptr<FakeDisk::Contents>& FakeDisk::existing(const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    throw storage::StorageError(text("{}/{}: No such file or directory", location_, name));
  }
  return found->second;
}

}  // namespace covey::sim
