#include "core/server/clients/reads.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "tests/core/server/fixture.hpp"
#include "tests/core/tree/machine.hpp"

namespace covey::server {
namespace {

using protocol::CreateMode;
using protocol::Error;
using protocol::Opcode;

class ReadsTest : public ContextFixture, public tree::Machine {
 protected:
  static constexpr Work kBudget = std::chrono::microseconds{100};

  ReadsTest() { connect(1); }

  void add_children(BytesView parent, std::size_t count, CreateMode mode) {
    run(tree::create(parent));
    run(tree::multi(std::vector(count, tree::create(text("{}/", parent), mode))));
  }

  // Runs a read as a connection does, and records the work of its longest step and of all steps.
  Result read(Opcode opcode, BytesView request) {
    const tree::Tree& tree = state->tree();
    tree.take_work();
    Result result{};
    for (bool is_ready = false; !is_ready;) {
      is_ready = Reads::prepare(tree, session, opcode, request, kBudget);
      if (Reader reader(request); is_ready) {
        result.error = Reads{tree, watches, ConnectionId{1}, session, {who}}.answer(opcode, reader,
                                                                                    result.body);
      }
      const Work step = tree.take_work();
      longest_step = std::max(longest_step, step);
      total_work += step;
    }
    return result;
  }

  static Bytes read_step(Opcode opcode, BytesView path) {
    return encode(protocol::MultiHeader{opcode, false, {}}, protocol::ReadRequest{path, false});
  }

  Watches watches{context};
  Work longest_step{};
  Work total_work{};
};

TEST_F(ReadsTest, APagedWalkIsLinearWhileItsParentChanges) {
  struct Page {
    std::vector<Bytes> names;
    protocol::Stat stat;
    bool has_more;
  };
  constexpr std::size_t kChildren = 5000;
  add_children("/p", kChildren, CreateMode::persistent_sequential);
  EXPECT_TRUE(Reads::may_pause(state->tree(), Opcode::get_children, encode(Bytes{"/p"})));
  EXPECT_FALSE(Reads::may_pause(state->tree(), Opcode::get_data, encode(Bytes{"/p"})));

  std::vector<Bytes> walked{""};
  for (bool has_more = true; has_more;) {
    const protocol::ChildrenPageRequest request{{"/p", false}, walked.back(), 10};
    const Page page = decode<Page>(read(Opcode::get_children_page, encode(request)).body).value();
    walked.insert(walked.end(), page.names.begin(), page.names.end());
    has_more = page.has_more;
    run(tree::multi({tree::remove("/p/" + walked.back()), tree::create("/p/" + walked.back() + "!"),
                     tree::remove("/p/" + walked.back() + "!")}));
  }
  ASSERT_EQ(walked.size(), 1 + kChildren);
  for (std::size_t number = 0; number < kChildren; ++number) {
    ASSERT_EQ(walked[1 + number], text("{:010}", number));
  }
  EXPECT_LT(longest_step, 2 * kBudget);
  EXPECT_LT(total_work, cost::of(kChildren, 5 * cost::kLookup));
}

TEST_F(ReadsTest, ManyEphemeralsAreListedInShortStepsAndByPrefix) {
  add_children("/p", 2000, CreateMode::ephemeral_sequential);
  const auto list = [this](BytesView prefix) {
    return decode<std::vector<Bytes>>(read(Opcode::get_ephemerals, encode(prefix)).body).value();
  };
  EXPECT_EQ(list(" "), state->tree().ephemerals_of(session));
  EXPECT_EQ(list("/p/00000001").size(), 100);
  run(tree::remove("/p/0000000150"));
  EXPECT_EQ(list("/p/00000001").size(), 99);
  EXPECT_LT(longest_step, 2 * kBudget);
}

TEST_F(ReadsTest, NoWriteMayForceOutAListOfEphemerals) {
  EXPECT_TRUE(Reads::may_pause(state->tree(), Opcode::get_ephemerals, encode(Bytes{"/"})));
}

TEST_F(ReadsTest, AListingThatWasNotPreparedCostsAboutAWalk) {
  constexpr std::size_t kChildren = 2000;
  add_children("/p", kChildren, CreateMode::persistent_sequential);
  const tree::Tree& tree = state->tree();
  const auto force = [&](Opcode opcode, BytesView request) {
    Bytes body;
    Reader reader(request);
    tree.take_work();
    const Reads reads{tree, watches, ConnectionId{1}, session, {who}};
    EXPECT_EQ(reads.answer(opcode, reader, body), Error::ok);
    EXPECT_LT(tree.take_work(), cost::of(kChildren, 4 * cost::kVisit));
    return Reader(body).read<std::vector<Bytes>>();
  };
  const protocol::ChildrenPageRequest page{{"/p", false}, "0000000007", 2};
  const Bytes all = encode(page.read);
  for (int round = 0; round < 15; ++round) {
    EXPECT_EQ(force(Opcode::get_children, all).size(), kChildren);
    EXPECT_EQ(force(Opcode::get_children_page, encode(page)),
              (std::vector<Bytes>{"0000000008", "0000000009"}));
  }
  // Together, these listings have built the index.
  EXPECT_TRUE(Reads::prepare(tree, session, Opcode::get_children, all, Work{1}));
}

TEST_F(ReadsTest, ASessionThatWasRestoredPastItsLimitIsNotListed) {
  tree::Tree tree;
  const Bytes parent = "/" + Bytes(kMiB, 'p');
  for (const BytesView path : {BytesView{"/"}, BytesView{parent}}) {
    tree.restore(path, "", {}, {.kind = tree::NodeKind::persistent});
  }
  for (std::size_t number = 0; number < tree::kMaxEphemeralPathBytes / kMiB; ++number) {
    tree.restore(text("{}/{}", parent, number), "", {},
                 {.lifetime = raw(session), .kind = tree::NodeKind::ephemeral});
  }
  const Bytes request = encode(Bytes{"/"});
  Reader reader(request);
  Bytes body;
  const Reads reads{tree, watches, ConnectionId{1}, session, {who}};
  EXPECT_EQ(reads.answer(Opcode::get_ephemerals, reader, body), Error::bad_arguments);
}

TEST_F(ReadsTest, AMultiReadGivesWhatItsStepsGiveAlone) {
  add_children("/few", 5, CreateMode::persistent_sequential);
  add_children("/many", 300, CreateMode::persistent_sequential);
  run(tree::create("/closed", {}, {{protocol::permission::kWrite, "world", "anyone"}}));
  Bytes request;
  Bytes expected;
  for (const BytesView path : {"/few", "/many", "/closed", "/missing", ""}) {
    for (const Opcode opcode : {Opcode::get_data, Opcode::get_children}) {
      request += read_step(opcode, path);
      const auto [error, body] = read(opcode, encode(protocol::ReadRequest{path, false}));
      expected += error == Error::ok
                      ? encode(protocol::MultiHeader{opcode, false, error}) + body
                      : encode(protocol::MultiHeader{Opcode::error, false, error}, error);
    }
  }
  const Bytes end = encode(protocol::kEndOfMulti);
  EXPECT_EQ(read(Opcode::multi_read, request + end).body, expected + end);
  EXPECT_EQ(read(Opcode::multi_read, request).error, Error::marshalling_error);
}

TEST_F(ReadsTest, AMultiReadBeyondItsLimitIsRefusedWithoutCopying) {
  run(tree::create("/large"));
  run(tree::set("/large", Bytes(1'000'000, 'x')));
  Bytes request;
  for (int step = 0; step < 68; ++step) {
    request += read_step(Opcode::get_data, "/large");
  }
  const Result result = read(Opcode::multi_read, request + encode(protocol::kEndOfMulti));
  EXPECT_EQ(result.error, Error::bad_arguments);
  EXPECT_EQ(result.body, "");
  EXPECT_LT(total_work, kBudget);
}

}  // namespace
}  // namespace covey::server
