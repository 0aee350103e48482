#include "tests/sim/fake_disk.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <set>
#include <utility>

#include "core/base/check.hpp"
#include "core/base/text.hpp"

namespace covey::sim {

// The contents of one file, which keep their identity through a rename.
class FakeDisk::Contents {
 public:
  // Space that is only allocated takes no memory, and cannot be read.
  std::uint64_t allocated = 0;
  std::optional<std::uint64_t> unreadable;  // A read that covers this offset fails.
  std::uint64_t failed_syncs = 0;

  [[nodiscard]] std::uint64_t size() const { return bytes_.size(); }
  [[nodiscard]] std::uint64_t allocated_size() const { return std::max(size(), allocated); }

  [[nodiscard]] Bytes read(std::uint64_t offset, std::size_t bytes) const {
    return offset < size() ? bytes_.substr(offset, bytes) : Bytes{};
  }

  void write(std::uint64_t offset, BytesView bytes) {
    if (bytes.empty()) {
      return;
    }
    unsynced_.push_back({offset, offset + bytes.size(), size(), read(offset, bytes.size())});
    bytes_.resize(std::max(size(), offset));
    bytes_.replace(offset, bytes.size(), bytes);
  }

  void sync() { unsynced_.clear(); }

  void lose_some_unsynced(Random& random, std::uint64_t kept_percent) {
    const auto maybe_revert = [&](auto value, const auto& earlier) {
      if (earlier.empty() || random.below(100) < kept_percent) {
        return value;
      }
      return kept_percent == 0 ? earlier.back() : random.pick(earlier);
    };
    const EarlierVersions past = undo_writes();
    for (const auto& [start, versions] : past.sectors) {
      const Bytes sector = maybe_revert(read(start, kSectorBytes), versions);
      bytes_.replace(start, sector.size(), sector);
    }
    bytes_.resize(maybe_revert(size(), past.sizes));
    sync();
  }

  void flip_bit(std::uint64_t bit) {
    const std::uint64_t offset = bit / 8;
    check(offset < size(), "the flipped bit is inside the file");
    const auto flip = [&](char& byte) {
      byte = static_cast<char>(static_cast<unsigned char>(byte) ^ (1U << (bit % 8)));
    };
    flip(bytes_[offset]);
    for (Write& write : unsynced_) {
      if (offset >= write.start && offset - write.start < write.replaced.size()) {
        flip(write.replaced[offset - write.start]);
      }
    }
  }

  [[nodiscard]] std::uint64_t written_bytes() const { return bytes_.find_last_not_of('\0') + 1; }

 private:
  struct Write {
    std::uint64_t start;
    std::uint64_t end;
    std::uint64_t earlier_size;
    Bytes replaced;  // The bytes that it overwrote, which end at `earlier_size`.
  };
  // The states that a power cut may go back to. The last of each list is the synced one.
  struct EarlierVersions {
    std::map<std::uint64_t, std::vector<Bytes>> sectors;  // By offset.
    std::vector<std::uint64_t> sizes;
  };

  [[nodiscard]] EarlierVersions undo_writes() const {
    EarlierVersions past;
    Bytes earlier = unsynced_.empty() ? Bytes{} : bytes_;
    for (const auto& write : std::views::reverse(unsynced_)) {
      Bytes replaced = write.replaced;
      replaced.resize(write.end - write.start);
      earlier.replace(write.start, replaced.size(), replaced);
      for (std::uint64_t start = write.start - (write.start % kSectorBytes); start < write.end;
           start += kSectorBytes) {
        past.sectors[start].push_back(earlier.substr(start, kSectorBytes));
      }
      if (write.earlier_size < write.end) {
        past.sizes.push_back(write.earlier_size);
      }
    }
    return past;
  }

  Bytes bytes_;
  std::vector<Write> unsynced_;
};

class FakeDisk::OpenFile final : public storage::File {
 public:
  OpenFile(FakeDisk& disk, std::string name, std::shared_ptr<Contents> contents)
      : disk_(&disk),
        name_(std::move(name)),
        contents_(std::move(contents)),
        reported_failures_(contents_->failed_syncs) {}

  std::uint64_t size() override { return contents_->allocated_size(); }
  Bytes read(std::uint64_t offset, std::size_t bytes) override {
    disk_->begin_read(name_);
    if (contents_->unreadable >= offset && contents_->unreadable < offset + bytes) {
      throw storage::Unreadable(text("{}/{}: Input/output error", disk_->location_, name_));
    }
    return contents_->read(offset, bytes);
  }

  void write(std::uint64_t offset, BytesView bytes) override {
    try {
      disk_->begin_operation(name_, std::max(offset + bytes.size(), size()) - size());
    } catch (const storage::StorageError&) {
      const std::uint64_t most =
          disk_->capacity_ ? size() - std::min(size(), offset) : bytes.size();
      contents_->write(offset, bytes.substr(0, disk_->random_.below(most + 1)));
      throw;
    }
    contents_->write(offset, bytes);
  }

  void sync() override {
    try {
      disk_->begin_operation(name_, 0);
    } catch (const storage::StorageError&) {
      contents_->lose_some_unsynced(disk_->random_, 50);
      reported_failures_ = ++contents_->failed_syncs;
      throw;
    }
    // As in Linux, a failed sync is reported once to each of the others that have the file open.
    if (std::exchange(reported_failures_, contents_->failed_syncs) != contents_->failed_syncs) {
      ++disk_->failures_;
      throw storage::StorageError(text("{}/{}: Input/output error", disk_->location_, name_));
    }
    contents_->sync();
  }

  void allocate(std::uint64_t bytes) override {
    disk_->begin_operation(name_, std::max(bytes, size()) - size());
    contents_->allocated = bytes;
  }

 private:
  FakeDisk* disk_;
  std::string name_;
  std::shared_ptr<Contents> contents_;
  std::uint64_t reported_failures_;
};

FakeDisk::FakeDisk(std::uint64_t seed, std::string location)
    : random_(seed), location_(std::move(location)) {}

std::uint64_t FakeDisk::free_bytes() {
  if (plan_ && plan_->fault == DiskFault::full && operations_ >= plan_->first_failure) {
    return 0;
  }
  std::uint64_t free = capacity_.value_or(std::numeric_limits<std::int64_t>::max());
  for (const auto& [name, contents] : entries_) {
    free -= std::min(free, contents->allocated_size());
  }
  return free;
}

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
  begin_operation(name, 1);
  change_name({.to = name, .contents = std::make_shared<Contents>()});
  return std::make_unique<OpenFile>(*this, name, existing(name));
}

void FakeDisk::rename(const std::string& from, const std::string& to) {
  begin_operation(from, 0);
  change_name({.from = from, .to = to, .contents = existing(from)});
}

void FakeDisk::remove(const std::string& name) {
  begin_operation(name, 0);
  change_name({.from = name, .contents = existing(name)});
}

void FakeDisk::sync() {
  begin_operation(".", 0);
  for (const NameChange& change : unsynced_changes_) {
    apply(change, synced_entries_);
  }
  unsynced_changes_.clear();
}

void FakeDisk::fail_after(std::uint64_t operations, DiskFault fault) {
  const std::uint64_t so_far = fault == DiskFault::read_error ? reads_ : operations_;
  plan_ = Plan{.first_failure = so_far + operations, .fault = fault};
}

bool FakeDisk::has_unsynced_rename() const {
  return std::ranges::any_of(unsynced_changes_, [](const NameChange& change) {
    return !change.from.empty() && !change.to.empty();
  });
}

void FakeDisk::cut_power() {
  lose_some_unsynced(random_.pick({0U, 0U, 20U, 50U, 50U, 90U, 100U}));
}

void FakeDisk::lose_unsynced() {
  lose_some_unsynced(0);
}

void FakeDisk::flip_bit(const std::string& name, std::uint64_t bit) {
  existing(name)->flip_bit(bit);
}

void FakeDisk::make_unreadable(const std::string& name, std::uint64_t offset) {
  existing(name)->unreadable = offset;
}

FakeDisk::Image FakeDisk::image() const {
  Image image;
  for (const auto& [name, contents] : entries_) {
    image[name] = contents->read(0, contents->size());
  }
  return image;
}

void FakeDisk::restore(const Image& image) {
  wipe();
  for (const auto& [name, bytes] : image) {
    const auto contents = std::make_shared<Contents>();
    contents->write(0, bytes);
    contents->sync();
    entries_[name] = synced_entries_[name] = contents;
  }
}

Bytes FakeDisk::peek(const std::string& name, std::uint64_t offset, std::size_t bytes) const {
  return entries_.contains(name) ? existing(name)->read(offset, bytes) : Bytes{};
}

std::uint64_t FakeDisk::written_bytes(const std::string& name) const {
  return existing(name)->written_bytes();
}

void FakeDisk::wipe() {
  synced_entries_.clear();
  unsynced_changes_.clear();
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

void FakeDisk::lose_some_unsynced(std::uint64_t kept_percent) {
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
    entry.second->lose_some_unsynced(random_, kept_percent);
  }
  repair();
}

void FakeDisk::begin_operation(const std::string& name, std::uint64_t needed_bytes) {
  interruption_();
  const std::uint64_t operation = operations_++;
  const auto fail_for_room = [&] {
    throw storage::DiskFull(text("{}/{}: No space left on device", location_, name));
  };
  if (capacity_ && needed_bytes > free_bytes()) {
    ++failures_;
    fail_for_room();
  }
  if (!plan_ || plan_->fault == DiskFault::read_error || operation < plan_->first_failure ||
      (plan_->fault == DiskFault::full && needed_bytes == 0)) {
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
  fail_for_room();
}

void FakeDisk::begin_read(const std::string& name) {
  if (const std::uint64_t read = reads_++;
      plan_ && plan_->fault == DiskFault::read_error && read >= plan_->first_failure) {
    ++failures_;
    repair();
    throw storage::Unreadable(text("{}/{}: Input/output error", location_, name));
  }
}

const std::shared_ptr<FakeDisk::Contents>& FakeDisk::existing(const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    throw storage::StorageError(text("{}/{}: No such file or directory", location_, name));
  }
  return found->second;
}

}  // namespace covey::sim
