#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

#include "core/base/bytes.hpp"
#include "core/base/codec.hpp"
#include "core/protocol/records.hpp"

namespace covey::bench {

struct Operation {
  static constexpr std::uint32_t kRoot = ~std::uint32_t{0};

  protocol::Opcode opcode;
  std::uint32_t key = kRoot;
  bool watch = false;
};

// The znodes that a run works on, numbered from 0 under a root of their own. It encodes the
// requests for them, and checks every reply.
class Dataset {
 public:
  struct Shape {
    std::uint32_t keys = 2000;
    std::size_t value_bytes = 100;
    std::uint32_t multi_size = 10;  // A multi writes this many nodes, from its key on.
    bool is_private = false;        // Only the creator's identities may use the nodes.
  };

  Dataset(std::string root, Shape shape);

  void write_request(Bytes& out, std::int32_t xid, Operation operation);

  // Throws unless `reply` is the successful answer to that request.
  void check_reply(BytesView reply, std::int32_t xid, Operation operation);
  void check_event(BytesView event);

  // Returns how many setData writes have been answered, counting each write of a multi.
  [[nodiscard]] std::uint64_t writes() const { return writes_; }

 private:
  // The result of each is valid until the function is called again.
  BytesView path(std::uint32_t key);
  BytesView new_value(std::uint32_t key);

  [[nodiscard]] BytesView noise_for(std::uint32_t key, char tag) const;
  [[nodiscard]] bool is_value_of(std::uint32_t key, BytesView value) const;
  bool is_expected_body(Reader& body, Operation operation);
  bool is_expected_listing(Reader& body) const;
  bool is_expected_multi(Reader& body, std::uint32_t key);

  Shape shape_;
  std::uint64_t writes_ = 0;
  std::size_t root_bytes_;
  std::string path_;
  std::minstd_rand random_;
  Bytes noise_;
  Bytes value_;
};

}  // namespace covey::bench
