// Fuzzes the data directory that a server starts from: the log, the epochs and the files' framing.

#include <algorithm>
#include <map>

#include "core/base/check.hpp"
#include "core/base/hash.hpp"
#include "core/storage/log_reader.hpp"
#include "core/storage/watermarks.hpp"
#include "tests/fuzz/scripted_client.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/sim/fake_disk.hpp"

namespace covey::fuzz {
namespace {

// Each piece but a name adds to the file that was last named.
enum Tag : std::uint8_t { name, block, record, raw_bytes };
// On the first piece, this makes the server a member, which sets damaged files aside.
constexpr std::uint8_t kOfMember = 4;
// On a record, this puts padding before it.
constexpr std::uint8_t kOnNewPage = 8;
constexpr std::size_t kSaltOffset = 24;  // It is in a segment's first block.
constexpr std::size_t kSaltBytes = 8;

server::Options options_for(std::uint8_t tag) {
  return (tag & kOfMember) != 0 ? options_of(ServerId{1}, {"server.1=a:1:2"}) : options_of();
}

Bytes pieces_of_file(storage::Disk& disk, const std::string& file_name, std::uint8_t flags) {
  const Bytes content = disk.open(file_name)->read(0, kMiB);
  Bytes pieces;
  for (BytesView rest = content; rest.find_first_not_of('\0') != BytesView::npos;) {
    Reader reader(rest);
    const bool is_record = file_name.starts_with("log.") && !pieces.empty();
    const auto size =
        is_record ? reader.read<storage::RecordHeader>().entry_size : reader.read<std::uint32_t>();
    rest = reader.rest().substr(is_record ? 0 : sizeof(std::uint64_t));
    pieces += piece((is_record ? record : block) | flags, rest.substr(0, size));
    rest.remove_prefix(size);
    if (file_name == storage::kWatermarksFileName) {
      break;  // One slot is enough.
    }
  }
  return pieces;
}

Bytes directory_after_script(std::uint8_t tag, std::uint64_t file_bytes) {
  server::Options options = options_for(tag);
  options.snapshot_log_bytes = options.segment_bytes = file_bytes;
  sim::FakeDisk disk;
  run_script_on(disk, options);
  Bytes input;
  for (const std::string& file_name : disk.list()) {
    input += piece(name | tag, file_name) + pieces_of_file(disk, file_name, tag);
  }
  return input;
}

std::vector<Bytes> seeds() {
  return {directory_after_script(0, kMiB), directory_after_script(kOfMember, kMiB),
          directory_after_script(0, 512), directory_after_script(kOnNewPage, kMiB)};
}

void append_record(Bytes& file, BytesView salt, BytesView entry) {
  const std::uint64_t offset = file.size();
  const Bytes checked = encode(offset, entry);  // It claims that all before it is synced.
  file.append(salt).append(encode(hash_bytes(checked, offset))).append(checked);
}

void write_files(storage::Disk& disk, Pieces pieces) {
  std::map<BytesView, Bytes> files;
  BytesView current = "unnamed";
  BytesView salt;
  for (const auto [tag, bytes] : pieces) {
    switch (tag % 4) {
      case name: current = bytes.empty() ? current : bytes; break;
      case block:
        storage::append_block(files[current], files[current].size(), bytes);
        salt = bytes.substr(std::min(bytes.size(), kSaltOffset), kSaltBytes);
        break;
      case record:
        if ((tag & kOnNewPage) != 0) {
          files[current].resize(storage::round_up_to_page(files[current].size()));
        }
        append_record(files[current], salt, bytes);
        break;
      default: files[current] += bytes;
    }
  }
  for (const auto& [file_name, content] : files) {
    disk.create(Bytes{file_name})->write(0, content);
  }
}

bool run(Pieces pieces) {
  sim::FakeDisk disk;
  write_files(disk, pieces);
  try {
    Server server(disk, options_for(pieces.front().tag));
    const server::Report report = server.replica().report();
    storage::read_log(disk, {}, report.applied, kMiB);
    ScriptedClient().run_against(server);
    server.advance_time(kLongWait);
    return report.ephemerals > 0;
  } catch (const storage::StorageError&) {
    return false;
  } catch (const BrokenInvariant&) {
    return false;  // A record with the right checksum is trusted, as the leader that made it was.
  }
}

}  // namespace

const Target kLog{"log", seeds, run};

}  // namespace covey::fuzz
