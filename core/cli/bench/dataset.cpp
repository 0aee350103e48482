#include "core/cli/bench/dataset.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/base/check.hpp"
#include "core/base/limits.hpp"
#include "core/base/text.hpp"
#include "core/runtime/system.hpp"

namespace covey::bench {
namespace {

using wire::Opcode;

constexpr std::size_t kKeyDigits = 10;
constexpr std::size_t kNoiseOffsets = 256 * kKiB;

const char* verb(Opcode opcode) {
  switch (opcode) {
    case Opcode::create: return "create";
    case Opcode::remove: return "delete";
    case Opcode::get_data: return "read";
    case Opcode::set_data: return "write";
    case Opcode::sync: return "sync";
    default: return "close the session that used";
  }
}

}  // namespace

Dataset::Dataset(std::string root, std::size_t value_bytes)
    : root_bytes_(root.size()),
      path_(std::move(root) + '/' + std::string(kKeyDigits, '0')),
      random_(runtime::random_bits()),
      noise_(kNoiseOffsets + value_bytes, '\0'),
      value_(value_bytes, '\0') {
  std::ranges::generate(noise_, [this] { return static_cast<char>(random_()); });
}

void Dataset::write_request(Bytes& out, std::int32_t xid, Request request) {
  const wire::RequestHeader header{xid, request.opcode};
  const BytesView node = path(request.key);
  wire::Writer writer(out);
  switch (request.opcode) {
    case Opcode::get_data: writer.write_frame(header, wire::ReadRequest{node, false}); break;
    case Opcode::set_data:
      writer.write_frame(header,
                         wire::SetDataRequest{node, new_value(request.key), wire::kAnyVersion});
      break;
    case Opcode::create:
      writer.write_frame(header, wire::CreateRequest{node,
                                                     new_value(request.key),
                                                     {{wire::permission::kAll, "world", "anyone"}},
                                                     wire::CreateMode::persistent});
      break;
    case Opcode::remove:
      writer.write_frame(header, wire::VersionedPathRequest{node, wire::kAnyVersion});
      break;
    case Opcode::sync: writer.write_frame(header, node); break;
    case Opcode::close_session: writer.write_frame(header); break;
    default: broken_invariant("the benchmark sends only requests that it can check");
  }
}

void Dataset::check_reply(BytesView reply, std::int32_t xid, Request request) {
  wire::Reader reader(reply);
  const auto header = reader.read<wire::ReplyHeader>();
  if (header.xid != xid) {
    throw std::runtime_error(text("it answered request {} in place of {}", header.xid, xid));
  }
  if (header.error != wire::Error::ok) {
    throw std::runtime_error(text("it refused to {} {}, with error {}", verb(request.opcode),
                                  path(request.key), raw(header.error)));
  }
  if (!is_right_body(reader, request) || !reader.ok()) {
    throw std::runtime_error(text("it gave a wrong answer when asked to {} {}",
                                  verb(request.opcode), path(request.key)));
  }
}

bool Dataset::is_right_body(wire::Reader& body, Request request) {
  const auto has_right_length = [&] {
    return std::cmp_equal(body.read<wire::Stat>().data_length, value_.size());
  };
  switch (request.opcode) {
    case Opcode::get_data:
      return is_value_of(request.key, body.read<BytesView>()) && has_right_length();
    case Opcode::set_data: return has_right_length();
    case Opcode::create:
    case Opcode::sync: return body.read<BytesView>() == path(request.key);
    default: return body.at_end();
  }
}

BytesView Dataset::path(std::uint32_t key) {
  if (key == Request::kRoot) {
    return BytesView{path_}.substr(0, root_bytes_);
  }
  for (std::size_t place = 1; place <= kKeyDigits; ++place, key /= 10) {
    path_[path_.size() - place] = static_cast<char>('0' + key % 10);
  }
  return path_;
}

// A value is one random byte, then the stretch of noise that this tag and the key choose. So any
// read can be checked without knowing which write came last.
BytesView Dataset::new_value(std::uint32_t key) {
  if (!value_.empty()) {
    value_.front() = static_cast<char>(random_());
    std::ranges::copy(noise_for(key, value_.front()), value_.begin() + 1);
  }
  return value_;
}

BytesView Dataset::noise_for(std::uint32_t key, char tag) const {
  const std::size_t offset = std::size_t{key} * 257 + static_cast<unsigned char>(tag);
  return BytesView{noise_}.substr(offset % kNoiseOffsets, value_.size() - 1);
}

bool Dataset::is_value_of(std::uint32_t key, BytesView value) const {
  return value.size() == value_.size() &&
         (value.empty() || value.substr(1) == noise_for(key, value.front()));
}

}  // namespace covey::bench
