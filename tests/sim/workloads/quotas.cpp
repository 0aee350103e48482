// Clients fill and empty a branch that has hard quotas. Whenever and wherever it is read, it is
// within them, and the usage that the server records is what the branch holds.

#include <array>
#include <vector>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

constexpr std::string_view kStats = "/zookeeper/quota/limited/zookeeper_stats";
constexpr std::array<std::string_view, 6> kQuotaPaths{"/limited/0", "/limited/1", "/limited/2",
                                                      "/limited/3", "/limited/4", "/limited/5"};
constexpr std::size_t kMaxNodes = 4;  // It includes the branch's root.
constexpr std::size_t kMaxBytes = 40;

class Quotas final : public Workload {
 public:
  explicit Quotas(WorkloadContext& context) : context_(context) {
    const std::string limits =
        text("count=-1,bytes=-1=;byteHardLimit={};countHardLimit={}", kMaxBytes, kMaxNodes);
    const std::array<op::Write, 4> set_up{
        op::Create{"/limited"}, op::Create{"/zookeeper/quota/limited"},
        op::Create{"/zookeeper/quota/limited/zookeeper_limits", limits}, op::Create{kStats}};
    context.call(op::Multi{set_up});
    branch_reads_.emplace_back(op::GetData{kStats});
    for (const std::string_view path : kQuotaPaths) {
      branch_reads_.emplace_back(op::GetData{path});
    }
  }

  void act(const Actor& actor) override {
    Random& random = context_.random;
    if (random.one_in(4)) {
      context_.submit(actor, op::MultiRead{branch_reads_}, {},
                      [this](const Reply& reply) { check_usage(reply); });
      return;
    }
    const Bytes value(random.below(kMaxBytes / 2), 'x');
    std::vector<op::Write> writes(random.pick({1U, 1U, 2U}));
    for (op::Write& write : writes) {
      const std::string_view path = random.pick(kQuotaPaths);
      write = random.pick<op::Write>({op::Create{path, value},
                                      op::Create{path, value, protocol::CreateMode::ephemeral},
                                      op::SetData{path, value}, op::Remove{path}});
    }
    const auto count = [this](const Reply& reply) {
      if (reply.status == Status::quota_exceeded) {
        ++context_.counters["work: writes refused by a quota"];
      }
    };
    context_.submit(actor, op::Multi{writes}, {}, count, Status::quota_exceeded);
  }

  void verify() override { check_usage(context_.call(op::MultiRead{branch_reads_})); }

 private:
  void check_usage(const Reply& reads) {
    if (!reads.ok()) {
      return;
    }
    std::size_t nodes = 1;
    std::size_t bytes = 0;
    for (const Reply& node : std::span(reads.results).subspan(1)) {
      nodes += node.ok() ? 1 : 0;
      bytes += node.data.value_or("").size();
    }
    const std::string usage = text("count={},bytes={}", nodes, bytes);
    const std::string recorded = reads.results.front().data.value_or("");
    Timeline& timeline = context_.world.timeline();
    timeline.expect(nodes <= kMaxNodes && bytes <= kMaxBytes, "{} is past the quota", usage);
    timeline.expect(recorded == usage, "the branch has {}, but its record says {}", usage,
                    recorded);
  }

  WorkloadContext& context_;
  // The usage record, and then every node that it could count.
  std::vector<op::Read> branch_reads_;
};

}  // namespace

std::unique_ptr<Workload> make_quotas(WorkloadContext& context) {
  return std::make_unique<Quotas>(context);
}

}  // namespace covey::sim
