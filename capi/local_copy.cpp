#include "capi/local_copy.hpp"

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "core/base/codec.hpp"
#include "core/base/hash.hpp"
#include "core/base/limits.hpp"
#include "core/base/text.hpp"
#include "core/os/files.hpp"
#include "core/os/system.hpp"

namespace covey::capi {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCopyHeader = "Covey config copy 1\n";
constexpr std::size_t kMaxCopyBytes = 256 * kMiB;

struct CopyRecord {
  Bytes whole_path;
  bool has_value = false;
  protocol::Stat stat{};
  Bytes data;
};

std::optional<CopyRecord> decode_copy(BytesView content) {
  if (content.size() < kCopyHeader.size() + sizeof(std::uint64_t)) {
    return std::nullopt;
  }
  const BytesView hashed = content.substr(kCopyHeader.size() + sizeof(std::uint64_t));
  return decode<std::uint64_t>(content.substr(kCopyHeader.size())) == hash_bytes(hashed)
             ? decode<CopyRecord>(hashed)
             : std::nullopt;
}

// The process may change its directory later, and a link must survive the file's replacement.
std::string resolved(std::string_view file) {
  std::error_code error;
  const fs::path whole = fs::weakly_canonical(fs::absolute(file, error), error);
  return error ? std::string(file) : whole.native();
}

}  // namespace

LocalCopy::LocalCopy(std::string_view file, std::string_view chroot, std::string_view path)
    : file_(file.find('\0') == std::string_view::npos ? resolved(file) : std::string(file)),
      path_(path),
      whole_path_(text("{}{}", chroot, path == "/" && !chroot.empty() ? "" : path)) {}

LocalCopy::Loaded LocalCopy::load() const {
  if (file_.empty() || file_.find('\0') != std::string::npos) {
    return refuse("does not have a valid name");
  }
  std::error_code error;
  const fs::file_status status = fs::status(file_, error);
  if (status.type() == fs::file_type::not_found) {
    return {};
  }
  if (!error && !fs::is_regular_file(status)) {
    return refuse("is not a regular file");
  }
  const std::optional<Bytes> content = os::read_file(file_, kMaxCopyBytes);
  if (!content) {
    return refuse("cannot be read: " + std::generic_category().message(errno));
  }
  if (!content->starts_with(kCopyHeader) && !kCopyHeader.starts_with(*content)) {
    return refuse("was not written by Covey, and would be overwritten. Choose another file");
  }
  std::optional<CopyRecord> record = decode_copy(*content);
  if (!record) {
    return {.is_damaged = !content->empty()};
  }
  if (record->whole_path != whole_path_) {
    return refuse(text("belongs to the config {}, and not to {}. Give each config its own file",
                       printable(record->whole_path), printable(whole_path_)));
  }
  if (!record->has_value) {
    return {.entry = Entry{}};
  }
  return {.entry = std::make_shared<const recipes::ViewEntry>(
              recipes::ViewEntry{path_, std::move(record->data), record->stat})};
}

client::Outcome LocalCopy::save(const Entry& entry) const {
  // Another config may have been given the same file since this one was opened.
  if (client::Outcome refusal = load().refusal; !refusal.ok()) {
    return {client::Status::internal_error, std::move(refusal.detail)};
  }
  const Bytes record =
      encode(entry ? CopyRecord{whole_path_, true, entry->stat, entry->data.value_or("")}
                   : CopyRecord{whole_path_});
  const Bytes content = Bytes(kCopyHeader) + encode(hash_bytes(record)) + record;
  const std::string temporary = text("{}.{:016x}.tmp", file_, os::random_bits());
  std::error_code error;
  if (os::create_private_file(temporary, content)) {
    fs::rename(temporary, file_, error);
  } else {
    error.assign(errno, std::generic_category());
  }
  if (!error) {
    return {};
  }
  std::error_code ignored;
  fs::remove(temporary, ignored);
  return {client::Status::internal_error,
          text("{} cannot be written: {}", description(), error.message())};
}

std::string LocalCopy::description() const {
  return "the local copy " + printable(file_);
}

LocalCopy::Loaded LocalCopy::refuse(std::string_view why) const {
  return {.refusal = {client::Status::bad_arguments, text("{} {}", description(), why)}};
}

}  // namespace covey::capi
