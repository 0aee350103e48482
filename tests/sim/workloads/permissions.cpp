// One client owns a node, and keeps opening it to the others and closing it again. The node is open
// when its ACL's version is odd. Every reply carries that version, so it shows whether the call
// should have been allowed. The owner logs in by SASL, or by digest just before its first call. It
// must never be refused, through any number of connections and sessions.

#include <vector>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

class Permissions final : public Workload {
 public:
  explicit Permissions(WorkloadContext& context)
      : context_(context), timeline_(context.world.timeline()), owner_(context.actors.front()) {
    logged_in_ = !owner_.process.client().options().credentials.empty();
    closed_.push_back(logged_in_
                          ? client::Acl{protocol::permission::kAll, "sasl", std::string{kSaslUser}}
                          : client::Acl{protocol::permission::kAll, "digest", digest_id(login_)});
    open_ = {closed_.front(),
             {protocol::permission::kRead | protocol::permission::kWrite, "world", "anyone"}};
    context.call(op::Create{.path = kGuardedNode, .acl = closed_});
  }

  void act(const Actor& actor) override {
    if (&actor == &owner_ && !std::exchange(logged_in_, true)) {
      actor.process.client().submit(op::Authenticate{"digest", login_},
                                    {.timeout = client::kForever}, {});
    }
    if (&actor == &owner_ && context_.random.one_in(2)) {
      const auto& acl = version_ % 2 == 0 ? open_ : closed_;
      submit(actor, op::SetAcl{kGuardedNode, acl, version_});
    } else if (context_.random.one_in(2)) {
      submit(actor, op::SetData{kGuardedNode, ""});
    } else {
      submit(actor, op::GetData{kGuardedNode});
    }
  }

  void verify() override {
    const Reply write = context_.world.call(context_.verifier, op::SetData{kGuardedNode, ""});
    timeline_.expect(write.ok() ? write.stat.aversion % 2 == 1 : write.status == Status::no_auth,
                     "the last write to {} ended with {}", kGuardedNode, name_of(write.status));
    if (owner_.process.running() && logged_in_) {
      const Reply truth = context_.world.call(owner_.process, op::GetAcl{kGuardedNode});
      timeline_.expect(truth.status != Status::no_auth, "the owner has lost its identity");
      timeline_.expect(!truth.ok() || (truth.acl == (write.ok() ? open_ : closed_)),
                       "the last write to {} contradicts its ACL", kGuardedNode);
    }
  }

 private:
  void submit(const Actor& actor, const client::Operation& request) {
    const bool is_owner = &actor == &owner_;
    const auto check_reply = [this, &actor, is_owner](const Reply& reply) {
      if (reply.status == Status::no_auth) {
        ++context_.counters["work: calls refused by an ACL"];
      } else if (reply.ok() && is_owner) {
        version_ = reply.stat.aversion;
      } else if (reply.ok()) {
        timeline_.expect(reply.stat.aversion % 2 == 1, "{} got into {} while it was closed",
                         actor.process.name(), kGuardedNode);
      }
    };
    context_.submit(actor, request, {}, check_reply, is_owner ? Status::ok : Status::no_auth);
  }

  WorkloadContext& context_;
  Timeline& timeline_;
  const Actor& owner_;
  std::string login_ = text("owner:{}", kPassword);
  bool logged_in_ = false;
  std::vector<client::Acl> closed_;
  std::vector<client::Acl> open_;
  std::int32_t version_ = 0;  // The ACL's version, as far as the owner knows.
};

}  // namespace

std::unique_ptr<Workload> make_permissions(WorkloadContext& context) {
  return std::make_unique<Permissions>(context);
}

}  // namespace covey::sim
