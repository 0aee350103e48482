#include <gtest/gtest.h>

#include "core/base/byte_queue.hpp"
#include "core/base/codec.hpp"
#include "core/base/text.hpp"
#include "core/protocol/digest_md5.hpp"
#include "core/protocol/handshake.hpp"
#include "core/protocol/path.hpp"
#include "core/protocol/records.hpp"

namespace covey::protocol {
namespace {

using namespace std::string_view_literals;

TEST(Codec, WritesFieldsInOrderAndBigEndian) {
  EXPECT_EQ(encode(SetDataRequest{"/a", "xy", 258}), "\0\0\0\2/a\0\0\0\2xy\0\0\1\2"sv);
  EXPECT_EQ(encode(Stat{}).size(), 68U);
}

TEST(Codec, KeepsNullDataApartFromEmptyData) {
  const Bytes null = encode(SetDataRequest{"/a", std::nullopt, 0});
  const Bytes empty = encode(SetDataRequest{"/a", "", 0});
  EXPECT_EQ(decode<SetDataRequest>(null).value().data, std::nullopt);
  EXPECT_EQ(decode<SetDataRequest>(empty).value().data, "");
}

TEST(Codec, RefusesEveryTruncation) {
  const Bytes whole = encode(CreateRequest{"/a", "x", {{31, "world", "anyone"}}, {}});
  EXPECT_TRUE(decode<CreateRequest>(whole));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(decode<CreateRequest>(BytesView{whole}.substr(0, size))) << size;
  }
}

TEST(Codec, RefusesImpossibleCounts) {
  EXPECT_FALSE(decode<BytesView>(encode(-2)));
  EXPECT_FALSE(decode<std::vector<BytesView>>(encode(0x7FFFFFFF)));
  EXPECT_FALSE((decode<std::variant<bool, Zxid>>("\2\0"sv)));
}

TEST(Handshake, CarriesOnlyWhatWasAskedFor) {
  const Bytes password(kPasswordBytes, 'p');
  Bytes plain;
  write_frame(plain, ConnectResponse{4000, SessionId{7}, password});
  EXPECT_EQ(claimed_length(plain), 36U);

  Bytes extended;
  write_frame(extended, ConnectRequest{Zxid{5}, 4000, SessionId{7}, password, false, 1});
  const auto request = read_connect_request(BytesView{extended}.substr(kLengthBytes)).value();
  EXPECT_EQ(request.password, password);
  EXPECT_EQ(request.extension_version, 1U);
}

TEST(ByteQueue, YieldsAFrameOnlyOnceItIsWhole) {
  ByteQueue stream;
  stream.back().append("\0\0\0\2a"sv);
  BytesView input = stream.unread();
  EXPECT_FALSE(take_frame(input));

  stream.back().append("bc");
  input = stream.unread();
  EXPECT_EQ(take_frame(input), "ab");
  stream.consume(stream.size() - input.size());
  EXPECT_EQ(stream.unread(), "c");
}

TEST(DigestMd5, GivesTheProofsOfTheExampleInRfc2831) {
  const SaslProofs proofs = compute_sasl_proofs(
      parse_directives(R"(charset=utf-8,username="chris", realm="elwood.innosoft.com",)"
                       R"(nonce="OA6MG9tEQGm2hh",nc=00000001,cnonce="OA6MHXh6VqTrRk",)"
                       R"(digest-uri="imap/elwood.innosoft.com",qop=auth)"),
      "secret");
  EXPECT_EQ(proofs.response, "d388dad90d4bbd760a152321f2143af7");
  EXPECT_EQ(proofs.rspauth, "ea40f60335c427b5527b84dbabcdfffd");
  EXPECT_EQ(parse_directives("a=" + quote_directive(R"(x",y=\)"))["a"], R"(x",y=\)");
}

TEST(Path, FollowsZooKeepersRules) {
  for (const auto path : {"/", "/a", "/a b/c.", "/...", "/größe/名"}) {
    EXPECT_FALSE(path_problem(path)) << path;
  }
  for (const auto path : {""sv, "a"sv, "/a/"sv, "//"sv, "/a//b"sv, "/."sv, "/a/../b"sv, "/a\0"sv,
                          "/\x7F"sv, "/\xC3"sv, "/\xC0\xAF"sv, "/\uE000"sv, "/😀"sv}) {
    EXPECT_TRUE(path_problem(path)) << printable(path);
  }
}

}  // namespace
}  // namespace covey::protocol
