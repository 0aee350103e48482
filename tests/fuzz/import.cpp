// Fuzzes the import of ZooKeeper's snapshots and logs. Whatever is accepted must then be served.

#include "core/zookeeper/import.hpp"

#include <snappy-c.h>
#include <zlib.h>

#include <map>

#include "core/archive/offline.hpp"
#include "core/zookeeper/export.hpp"
#include "core/zookeeper/file_input.hpp"
#include "tests/fuzz/scripted_client.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/sim/fake_disk.hpp"

namespace covey::fuzz {
namespace {

using zookeeper::TxnType;

// Each piece but a name adds to the file that was last named.
enum Tag : std::uint8_t { name, then_sealed, record, raw_bytes };
constexpr std::uint8_t kLeniently = 4;  // It counts on the first piece only.
constexpr Zxid kStart = make_zxid(Epoch{1}, 100);

Bytes exported_snapshot() {
  const auto state = state_after_script();
  archive::end_sessions(*state);
  sim::FakeDisk disk;
  const Zxid zxid = zookeeper::write_zookeeper(*state, {}, disk);
  return disk.open(text("snapshot.{:x}", raw(zxid)))->read(0, kMiB);
}

Bytes log_of_every_type() {
  Bytes pieces = piece(name, text("log.{:x}", raw(successor(kStart)))) +
                 piece(raw_bytes, encode(zookeeper::kLogHeader));
  Zxid zxid = kStart;
  const auto add = [&](TxnType type, const auto&... body) {
    zxid = successor(zxid);
    pieces += piece(record, encode(zookeeper::TxnHeader{SessionId{7}, 1, zxid, {}, type}, body...));
  };
  const auto path = [](BytesView bytes) { return bytes; };
  const std::vector acl{protocol::AclEntry{31, "digest", "a:b"}};
  const Bytes removal = encode(path("/t"));
  add(TxnType::create_session, 1000);
  add(TxnType::create, path("/e"), DataView{}, acl, /*ephemeral=*/true, 5);
  add(TxnType::create_container, path("/k"), DataView{}, acl, 6);
  add(TxnType::create_ttl, path("/t"), DataView{}, acl, 7, std::int64_t{5});
  add(TxnType::set_data, path("/a"), DataView{"x"}, 2, zookeeper::Digest{});
  add(TxnType::set_acl, path("/a"), acl, 2);
  add(TxnType::multi, std::vector<zookeeper::SubTxn>{{TxnType::remove, removal}});
  add(TxnType::error, -101);
  add(TxnType::close_session, std::vector{path("/e")});
  return pieces + piece(raw_bytes, Bytes(16, '\0'));
}

Bytes with_snappy(BytesView plain) {
  std::size_t size = snappy_max_compressed_length(plain.size());
  Bytes block(size, '\0');
  snappy_compress(plain.data(), plain.size(), block.data(), &size);
  return Bytes("\x82SNAPPY\0", 8) + encode(1, 1, block.substr(0, size));
}

Bytes with_gzip(Bytes plain) {
  Bytes packed(2 * plain.size(), '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(plain.data()),
                  .avail_in = static_cast<uInt>(plain.size()),
                  .next_out = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_out = static_cast<uInt>(packed.size())};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + /*gzip=*/16, 1, Z_DEFAULT_STRATEGY);
  deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  return packed.substr(0, stream.total_out);
}

std::vector<Bytes> seeds() {
  const Bytes snapshot = exported_snapshot();
  const std::string file = text("snapshot.{:x}", raw(kStart));
  const Bytes unsealed = snapshot.substr(0, snapshot.size() - encode(zookeeper::Seal{}).size());
  const Bytes plain =
      piece(then_sealed, unsealed) + piece(then_sealed, encode(kStart, zookeeper::Digest{}));
  return {
      piece(name | kLeniently, file) + plain + log_of_every_type() +
          piece(name, zookeeper::kAcceptedEpochName) + piece(raw_bytes, "2"),
      piece(name | kLeniently, file + ".snappy") + piece(raw_bytes, with_snappy(snapshot)),
      piece(name | kLeniently, file + ".gz") + piece(raw_bytes, with_gzip(snapshot)),
  };
}

void write_files(storage::Disk& disk, Pieces pieces) {
  std::map<BytesView, Bytes> files;
  BytesView current = "unnamed";
  for (const auto [tag, bytes] : pieces) {
    if (tag % 4 == name) {
      current = bytes.empty() ? current : bytes;
      continue;
    }
    Bytes& file = files[current];
    if (tag % 4 == record) {
      file += encode(std::uint64_t{zookeeper::checksum_of(bytes)}, bytes, zookeeper::kEndOfRecord);
    } else {
      file += bytes;
    }
    if (tag % 4 == then_sealed) {
      file += encode(zookeeper::Seal{zookeeper::checksum_of(file)});
    }
  }
  for (const auto& [file_name, content] : files) {
    disk.create(Bytes{file_name})->write(0, content);
  }
}

bool run(Pieces pieces) {
  sim::FakeDisk disk;
  write_files(disk, pieces);
  const bool lenient = (pieces.front().tag & kLeniently) != 0;
  zookeeper::Imported imported;
  try {
    imported =
        zookeeper::read_zookeeper(disk, disk, {.snapshot_only = lenient, .ignore_digest = lenient});
  } catch (const storage::StorageError&) {
    return false;
  }
  serve(*imported.state);
  return true;
}

}  // namespace

const Target kImport{"import", seeds, run};

}  // namespace covey::fuzz
