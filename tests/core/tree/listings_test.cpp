#include "core/tree/listings.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "core/base/codec.hpp"
#include "core/base/text.hpp"
#include "core/protocol/page.hpp"
#include "tests/sim/random.hpp"

namespace covey::tree {
namespace {

std::vector<Bytes> names_in(const SortedNames::Page& page) {
  Bytes encoded = encode(page.count);
  for (const BytesView piece : page.encoded) {
    encoded += piece;
  }
  EXPECT_EQ(encoded.size(), sizeof page.count + page.bytes);
  return decode<std::vector<Bytes>>(encoded).value();
}

// Some names are longer than a chunk, and some are prefixes of others.
Bytes random_name(sim::Random& random) {
  const std::uint64_t number = random.below(600);
  return text("{}{}", number, Bytes(number % 97 == 0 ? 3000 : random.below(2) * 90, 'x'));
}

TEST(SortedNames, EveryPageMatchesASortedSet) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    sim::Random random(seed);
    SortedNames names;
    std::set<Bytes> model;
    for (int step = 0; step < 6000; ++step) {
      const Bytes name = random_name(random);
      if (step < 2000 ? random.one_in(5) : !random.one_in(30)) {
        names.erase(name);
        model.erase(name);
      } else {
        names.insert(name);
        model.insert(name);
      }
      if (random.one_in(100)) {
        const Bytes after = random.one_in(4) ? "" : random_name(random);
        const protocol::ChildrenPageRequest request{{}, after, random.pick({0U, 1U, 30U, ~0U})};
        std::vector<Bytes> expected(model.begin(), model.end());
        const SortedNames::Page page = names.page(after, request.max_names);
        ASSERT_EQ(page.has_more, protocol::trim_to_page(expected, request)) << "seed " << seed;
        ASSERT_EQ(names_in(page), expected) << "seed " << seed;
        ASSERT_EQ(names.encoded_bytes(), names.page().bytes);
      }
    }
  }
}

class ListingsTest : public testing::Test {
 protected:
  ListingsTest() {
    tree.restore("/", "", {}, {.kind = NodeKind::persistent});
    add("/p", SessionId{});
  }

  void add(BytesView path, SessionId owner) {
    const NodeKind kind = owner == SessionId{} ? NodeKind::persistent : NodeKind::ephemeral;
    tree.create(path, "", {}, Attributes::created(kind, raw(owner), Zxid{1}, {}));
  }
  void drop(BytesView path) {
    tree.remove(path, Zxid{2}, [](auto...) {});
  }

  Tree tree;
};

TEST_F(ListingsTest, AreExactWhateverChangesWhileTheyAreBuilt) {
  sim::Random random(1);
  const SessionId owner{1};
  const auto change = [&] {
    const Bytes path = text("/p/{}", random.below(60));
    if (tree.find(path) != nullptr) {
      drop(path);
    } else {
      add(path, SessionId{random.below(3)});
    }
  };
  const Node& parent = *tree.find("/p");
  for (int round = 0; round < 100; ++round) {
    const BytesView prefix = random.pick({"", "/p/1"});
    const SortedNames* children = nullptr;
    const SortedNames* owned = nullptr;
    while (children == nullptr || owned == nullptr) {
      change();
      change();
      Work budget{1};
      children = tree.listings().children(parent, budget);
      owned = tree.listings().ephemerals(owner, prefix, budget);
    }
    change();

    std::vector<Bytes> expected;
    tree.for_each_child(parent, [&](const Node& child) { expected.emplace_back(child.name()); });
    std::ranges::sort(expected);
    ASSERT_EQ(names_in(children->page()), expected);
    expected = tree.ephemerals_of(owner);
    std::erase_if(expected, [&](const Bytes& path) { return !path.starts_with(prefix); });
    ASSERT_EQ(names_in(owned->page()), expected);

    tree.listings().drop_unused();
    ASSERT_FALSE(tree.listings().empty());
    if (!random.one_in(4)) {
      tree.listings().drop_unused();
      ASSERT_TRUE(tree.listings().empty());
    }
  }
}

TEST_F(ListingsTest, GoWithTheirParentOrSession) {
  add("/p/a", SessionId{1});
  Work budget = Work::max();
  tree.listings().children(*tree.find("/p"), budget);
  tree.listings().ephemerals(SessionId{1}, "", budget);
  tree.remove_ephemerals(SessionId{1}, Zxid{2}, [](auto...) {});
  drop("/p");
  EXPECT_TRUE(tree.listings().empty());
}

// Each node of the comb shares a longer prefix with the rest, so the sort runs out of passes.
TEST_F(ListingsTest, EphemeralsAreSortedHoweverLongTheirSharedPrefixes) {
  sim::Random random(1);
  std::set<Bytes> expected;
  for (Bytes parent = "/p"; parent.size() < 200; add(parent += "/abcdefghi", SessionId{})) {
    for (int count = 0; count < 10; ++count) {
      const Bytes path =
          text("{}/{}{}", parent, random.pick({"", "abcdefghi-", "abcdefghi"}), random.below(1000));
      if (expected.insert(path).second) {
        add(path, SessionId{1});
      }
    }
  }
  EXPECT_EQ(tree.ephemerals_of(SessionId{1}), std::vector(expected.begin(), expected.end()));
}

}  // namespace
}  // namespace covey::tree
