#pragma once

// The file in which a config's last accepted value outlasts the process. It has the line
// "Covey config copy 1", a 64-bit XXH3 hash of the rest, and then these fields in Jute's encoding:
// the node's path with the chroot, whether there is a value, the node's Stat, and its data.

#include <memory>
#include <optional>
#include <string>

#include "core/client/status.hpp"
#include "core/recipes/view.hpp"

namespace covey::capi {

class LocalCopy {
 public:
  // A null entry says that the config has no value.
  using Entry = std::shared_ptr<const recipes::ViewEntry>;

  struct Loaded {
    client::Outcome refusal;     // The file is not this config's to use or to replace.
    std::optional<Entry> entry;  // There is none if the file is missing, empty or damaged.
    bool is_damaged = false;
  };

  LocalCopy(std::string_view file, std::string_view chroot, std::string_view path);

  [[nodiscard]] Loaded load() const;
  // Replaces the file in one step.
  [[nodiscard]] client::Outcome save(const Entry& entry) const;

  [[nodiscard]] std::string description() const;

 private:
  [[nodiscard]] Loaded refuse(std::string_view why) const;

  std::string file_;
  std::string path_;
  std::string whole_path_;
};

}  // namespace covey::capi
