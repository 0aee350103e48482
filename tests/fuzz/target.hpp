#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/bytes.hpp"

namespace covey::fuzz {

// An input is a series of pieces, each a frame that starts with its tag. A target gives the tags
// their meanings, and adds whatever checksums would stop a mutated piece at the door.
struct Piece {
  std::uint8_t tag;
  BytesView bytes;
};
using Pieces = std::span<const Piece>;

Bytes piece(std::uint8_t tag, BytesView bytes = {});
// One piece for each of the stream's frames.
Bytes frames_as_pieces(std::uint8_t tag, BytesView stream);
Bytes framed(BytesView payload);

struct Target {
  std::string_view name;
  // Valid inputs, made by the product's own encoders.
  std::vector<Bytes> (*seeds)();
  // Gets at least one piece. Returns whether the product took them as valid, which it must do with
  // each seed, or else the seeds have gone stale. Any exception or crash is a finding.
  bool (*run)(Pieces pieces);

  bool operator()(BytesView input) const;
};

extern const Target kConfig;
extern const Target kImport;
extern const Target kLog;
extern const Target kPeers;
extern const Target kReplies;
extern const Target kRequests;
extern const Target kSnapshot;

std::span<const Target* const> targets();

// For what must hold whatever the input. It throws a finding that no target takes for a `check`.
void expect(bool holds, const char* expectation);

}  // namespace covey::fuzz
