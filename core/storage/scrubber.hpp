#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/storage/log_reader.hpp"
#include "core/storage/snapshot.hpp"

namespace covey::storage {

struct DamagedFile {
  FileKind kind;
  std::string name;  // `name` is empty if the file is missing, or its name is not known.
  std::string message;
};

// One pass over a running server's files, which reads each file from the device and verifies it.
// The pass runs in steps. Files may be appended to, added and purged between the steps.
class Scrubber {
 public:
  // The log must be durable and committed up to `through`, in segments up to `sequence`.
  Scrubber(const Directories& directories, Zxid through, std::uint64_t sequence)
      : directories_(directories), through_(through), sequence_(sequence) {}

  // Reads about this many bytes. Returns false once the pass is over.
  bool step(std::size_t bytes);
  [[nodiscard]] const std::vector<DamagedFile>& damaged() const { return damaged_; }
  // Returns the errors that say nothing about a file's contents, such as a lack of permissions or
  // descriptors.
  [[nodiscard]] const std::vector<std::string>& errors() const { return errors_; }

 private:
  void begin();
  // These return the number of bytes that they have read.
  std::uint64_t step_in_snapshot(std::size_t bytes);
  std::uint64_t step_in_segment(std::size_t bytes);
  // Calls `read`. If it throws, records the error and returns false.
  template <typename Read>
  bool verify(FileKind kind, const std::string& name, const Read& read);

  Directories directories_;
  Zxid through_;
  std::uint64_t sequence_;
  bool has_begun_ = false;
  // These hold the files that remain. The last element is being read.
  std::vector<SnapshotCursor> snapshots_;
  std::vector<SegmentSpan> spans_;
  std::optional<SegmentReader> reader_;
  std::vector<DamagedFile> damaged_;
  std::vector<std::string> errors_;
};

}  // namespace covey::storage
