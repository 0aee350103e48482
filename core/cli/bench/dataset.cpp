#include "core/cli/bench/dataset.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/base/check.hpp"
#include "core/base/limits.hpp"
#include "core/base/text.hpp"
#include "core/os/system.hpp"

namespace covey::bench {
namespace {

using protocol::Opcode;

constexpr std::size_t kKeyDigits = 10;
constexpr std::size_t kNoiseOffsets = 256 * kKiB;
constexpr protocol::AclEntry kAnyone{protocol::permission::kAll, "world", "anyone"};
constexpr protocol::AclEntry kCreator{protocol::permission::kAll, "auth", ""};

const char* verb(Opcode opcode) {
  switch (opcode) {
    case Opcode::create: return "create";
    case Opcode::remove: return "delete";
    case Opcode::get_data: return "read";
    case Opcode::get_children: return "list";
    case Opcode::multi:
    case Opcode::set_acl:
    case Opcode::set_data: return "write";
    case Opcode::add_watch: return "watch";
    case Opcode::auth: return "authenticate the session for";
    default: return "close the session that used";
  }
}

}  // namespace

Dataset::Dataset(std::string root, Shape shape)
    : shape_(shape),
      root_bytes_(root.size()),
      path_(std::move(root) + '/' + std::string(kKeyDigits, '0')),
      random_(os::random_bits()),
      noise_(kNoiseOffsets + shape.value_bytes, '\0'),
      value_(shape.value_bytes, '\0') {
  std::ranges::generate(noise_, [this] { return static_cast<char>(random_()); });
}

void Dataset::write_request(Bytes& out, std::int32_t xid, Operation operation) {
  const protocol::RequestHeader header{xid, operation.opcode};
  const BytesView node = path(operation.key);
  const auto set_data = [this](std::uint32_t key) {
    return protocol::SetDataRequest{path(key), new_value(key), protocol::kAnyVersion};
  };
  Writer writer(out);
  switch (operation.opcode) {
    case Opcode::get_children:
    case Opcode::get_data:
      writer.write_frame(header, protocol::ReadRequest{node, operation.watch});
      break;
    case Opcode::add_watch:
      writer.write_frame(header,
                         protocol::AddWatchRequest{node, protocol::AddWatchMode::recursive});
      break;
    case Opcode::set_data: writer.write_frame(header, set_data(operation.key)); break;
    case Opcode::multi: {
      const std::size_t frame = writer.begin_frame(header);
      for (std::uint32_t index = 0; index < shape_.multi_size; ++index) {
        writer.write(protocol::MultiHeader{Opcode::set_data, false, protocol::Error::ok},
                     set_data((operation.key + index) % shape_.keys));
      }
      writer.write(protocol::kEndOfMulti);
      writer.end_frame(frame);
      break;
    }
    case Opcode::create:
      writer.write_frame(header, protocol::CreateRequest{node,
                                                         new_value(operation.key),
                                                         {shape_.is_private ? kCreator : kAnyone},
                                                         protocol::CreateMode::persistent});
      break;
    case Opcode::set_acl:
      writer.write_frame(
          header, protocol::SetAclRequest{
                      node, {shape_.is_private ? kCreator : kAnyone}, protocol::kAnyVersion});
      break;
    case Opcode::remove:
      writer.write_frame(header, protocol::VersionedPathRequest{node, protocol::kAnyVersion});
      break;
    case Opcode::close_session: writer.write_frame(header); break;
    default: broken_invariant("the benchmark sends only requests that it can check");
  }
}

void Dataset::check_reply(BytesView reply, std::int32_t xid, Operation operation) {
  Reader reader(reply);
  const auto header = reader.read<protocol::ReplyHeader>();
  if (header.xid != xid) {
    throw std::runtime_error(text("it answered request {} in place of {}", header.xid, xid));
  }
  if (header.error != protocol::Error::ok) {
    throw std::runtime_error(text("it refused to {} {}, with error {}", verb(operation.opcode),
                                  path(operation.key), raw(header.error)));
  }
  if (!is_expected_body(reader, operation) || !reader.ok()) {
    throw std::runtime_error(text("it gave a wrong answer when asked to {} {}",
                                  verb(operation.opcode), path(operation.key)));
  }
}

void Dataset::check_event(BytesView event) {
  Reader reader(event);
  reader.read<protocol::ReplyHeader>();
  if (!reader.read<protocol::WatchEvent>().path.starts_with(path(Operation::kRoot))) {
    throw std::runtime_error("it sent an event for a node that nothing watches");
  }
}

bool Dataset::is_expected_body(Reader& body, Operation operation) {
  const auto has_right_length = [&] {
    return std::cmp_equal(body.read<protocol::Stat>().data_length, value_.size());
  };
  switch (operation.opcode) {
    case Opcode::get_data:
      return is_value_of(operation.key, body.read<BytesView>()) && has_right_length();
    case Opcode::get_children: return is_expected_listing(body);
    case Opcode::set_data: ++writes_; return has_right_length();
    case Opcode::set_acl: return has_right_length();
    case Opcode::multi: return is_expected_multi(body, operation.key);
    case Opcode::add_watch: return body.read<protocol::Error>() == protocol::Error::ok;
    case Opcode::create: return body.read<BytesView>() == path(operation.key);
    default: return body.at_end();
  }
}

// The registry workload adds and removes one node beyond the keys.
bool Dataset::is_expected_listing(Reader& body) const {
  const auto count = body.read<std::uint32_t>();
  bool is_expected = count == shape_.keys || count == shape_.keys + 1;
  for (std::uint32_t index = 0; is_expected && index < count; ++index) {
    is_expected = body.read<BytesView>().size() == kKeyDigits;
  }
  return is_expected && body.at_end();
}

bool Dataset::is_expected_multi(Reader& body, std::uint32_t key) {
  for (std::uint32_t index = 0; index < shape_.multi_size; ++index) {
    if (body.read<protocol::MultiHeader>().opcode != Opcode::set_data ||
        !is_expected_body(body, {Opcode::set_data, key})) {
      return false;
    }
  }
  return body.read<protocol::MultiHeader>().done;
}

BytesView Dataset::path(std::uint32_t key) {
  if (key == Operation::kRoot) {
    return BytesView{path_}.substr(0, root_bytes_);
  }
  for (std::size_t place = 1; place <= kKeyDigits; ++place, key /= 10) {
    path_[path_.size() - place] = static_cast<char>('0' + key % 10);
  }
  return path_;
}

// A value is one random byte, followed by the stretch of `noise_` that this byte and the key
// select. So any read can be checked without knowing which write came last.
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
