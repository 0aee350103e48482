#include "core/storage/set_aside.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/text.hpp"
#include "core/storage/segment.hpp"
#include "core/storage/snapshot.hpp"

namespace covey::storage {
namespace {

constexpr std::string_view kSuffix = ".damaged";
// The numbers in a file's original name have more digits than this.
constexpr std::size_t kMaxCopyDigits = 9;

std::string name_of_copy(const std::string& name, std::size_t copy) {
  return copy == 1 ? text("{}{}", name, kSuffix) : text("{}.{}{}", name, copy, kSuffix);
}

std::string original_name(std::string_view name) {
  name.remove_suffix(kSuffix.size());
  const std::size_t dot = name.rfind('.');
  const bool is_numbered = dot != std::string_view::npos && name.size() - dot <= kMaxCopyDigits;
  return std::string{is_numbered ? name.substr(0, dot) : name};
}

class SetAsideView final : public Disk {
 public:
  SetAsideView(Disk& disk, bool with_current) : disk_(disk) {
    std::vector<std::string> names = disk.list();
    // NAME.damaged comes before NAME.2.damaged, and that before NAME.10.damaged.
    std::ranges::sort(names, {}, [](const auto& name) { return std::pair(name.size(), name); });
    for (const std::string& name : names) {
      if (is_set_aside(name)) {
        real_names_[original_name(name)] = name;
      }
    }
    for (const std::string& name : names) {
      if (with_current && !is_set_aside(name)) {
        real_names_[name] = name;
      }
    }
  }

  [[nodiscard]] std::string location() const override { return disk_.location(); }
  std::uint64_t free_bytes() override { return 0; }

  std::vector<std::string> list() override {
    std::vector<std::string> names;
    names.reserve(real_names_.size());
    for (const auto& [name, real_name] : real_names_) {
      names.push_back(name);
    }
    return names;
  }

  std::unique_ptr<File> open(const std::string& name) override {
    const auto found = real_names_.find(name);
    return found == real_names_.end() ? nullptr : disk_.open(found->second);
  }

  std::unique_ptr<File> create(const std::string& /*name*/) override { refuse(); }
  void rename(const std::string& /*from*/, const std::string& /*to*/) override { refuse(); }
  void remove(const std::string& /*name*/) override { refuse(); }
  void sync() override { refuse(); }

 private:
  [[noreturn]] void refuse() const { throw StorageError(text("{} is read-only", location())); }

  Disk& disk_;
  std::map<std::string, std::string> real_names_;
};

}  // namespace

void set_aside(Disk& disk, const std::string& name) {
  const std::vector<std::string> names = disk.list();
  if (std::ranges::count(names, name) == 0) {
    return;
  }
  std::size_t copy = 1;
  while (std::ranges::count(names, name_of_copy(name, copy)) > 0) {
    ++copy;
  }
  disk.rename(name, name_of_copy(name, copy));
}

void set_history_aside(const Directories& directories, std::optional<Zxid> kept) {
  for (const Zxid snapshot : list_snapshots(directories.data)) {
    if (snapshot != kept) {
      set_aside(directories.data, snapshot_name(snapshot));
    }
  }
  directories.data.sync();
  for (const SegmentId& segment : list_segments(directories.log)) {
    if (segment.base != kept) {
      set_aside(directories.log, segment.name());
    }
  }
  directories.log.sync();
}

bool is_set_aside(std::string_view name) {
  return name.ends_with(kSuffix);
}

bool has_files_set_aside(const Directories& directories) {
  return std::ranges::any_of(directories.each(), [](Disk* disk) {
    return std::ranges::any_of(disk->list(), is_set_aside);
  });
}

std::unique_ptr<Disk> view_of_files_set_aside(Disk& disk, bool with_current) {
  return std::make_unique<SetAsideView>(disk, with_current);
}

}  // namespace covey::storage
