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
  std::string name;  // Empty if the file is missing, or not known.
  std::string message;
};

// One pass over a running server's files, which reads each from the device and verifies it.
// It goes a step at a time, and files may be appended to, added and purged meanwhile.
class Scrubber {
 public:
  // The log must be durable and committed up to `through`, in segments up to `sequence`.
  Scrubber(const Directories& directories, Zxid through, std::uint64_t sequence)
      : directories_(directories), through_(through), sequence_(sequence) {}

  // Reads about this much. Returns false once the pass is over.
  bool step(std::size_t bytes);
  [[nodiscard]] const std::vector<DamagedFile>& damaged() const { return damaged_; }
  // Errors that say nothing about a file's contents, such as a lack of rights or descriptors.
  [[nodiscard]] const std::vector<std::string>& errors() const { return errors_; }

 private:
  void begin();
  // These return how much they have read.
  std::uint64_t step_in_snapshot(std::size_t bytes);
  std::uint64_t step_in_segment(std::size_t bytes);
  // False if `read` has thrown.
  template <typename Read>
  bool verify(FileKind kind, const std::string& name, const Read& read);

  Directories directories_;
  Zxid through_;
  std::uint64_t sequence_;
  bool has_begun_ = false;
  // What is left, with the present one last.
  std::vector<SnapshotCursor> snapshots_;
  std::vector<SegmentSpan> spans_;
  std::optional<SegmentReader> reader_;
  std::vector<DamagedFile> damaged_;
  std::vector<std::string> errors_;
};

}  // namespace covey::storage
