#include "core/client/decode.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/protocol/page.hpp"

namespace covey::client {
namespace {

using protocol::info_of;
using protocol::Opcode;
using protocol::ReplyBody;

struct Identity {
  std::string scheme;
  std::string user;
};

std::string meaning(Opcode opcode, protocol::Error error) {
  const Status status = status_of(error);
  if (status == Status::no_node && info_of(opcode).verb == "create") {
    return "its parent does not exist";
  }
  if (status == Status::unimplemented && opcode == Opcode::create_ttl) {
    return "TTL nodes need extendedTypesEnabled=true on the servers";
  }
  if (error == protocol::Error::reconfig_disabled) {
    return "it needs reconfigEnabled=true on the servers";
  }
  if (error == protocol::Error::reconfig_in_progress) {
    return "another change of members is under way";
  }
  if (error == protocol::Error::new_config_no_quorum) {
    return "a majority of the new voters must be running and in sync first";
  }
  if (status == Status::server_error) {
    return text("{} with error {}", meaning_of(status), raw(error));
  }
  return std::string(meaning_of(status));
}

void read_fields(Opcode opcode, Reader& body, std::string_view chroot, Reply& reply) {
  switch (info_of(opcode).reply) {
    case ReplyBody::ignored:
    case ReplyBody::results: break;  // read_results() reads those.
    case ReplyBody::path: reply.path = without_chroot(body.read<BytesView>(), chroot); break;
    case ReplyBody::path_stat:
      reply.path = without_chroot(body.read<BytesView>(), chroot);
      reply.stat = body.read<protocol::Stat>();
      break;
    case ReplyBody::data: reply.data = body.read<DataView>(); break;
    case ReplyBody::data_stat:
      reply.data = body.read<DataView>();
      reply.stat = body.read<protocol::Stat>();
      break;
    case ReplyBody::stat: reply.stat = body.read<protocol::Stat>(); break;
    case ReplyBody::names: reply.names = body.read<std::vector<std::string>>(); break;
    case ReplyBody::names_stat:
      reply.names = body.read<std::vector<std::string>>();
      reply.stat = body.read<protocol::Stat>();
      break;
    case ReplyBody::acl_stat:
      reply.acl = body.read<std::vector<Acl>>();
      reply.stat = body.read<protocol::Stat>();
      break;
    case ReplyBody::paths:
      for (const BytesView path : body.read<std::vector<BytesView>>()) {
        reply.names.emplace_back(without_chroot(path, chroot));
      }
      break;
    case ReplyBody::history:
      reply.history = std::make_shared<History>(read_history(body, chroot));
      break;
    case ReplyBody::count: reply.count = body.read<std::int32_t>(); break;
    case ReplyBody::identities:
      for (Identity& identity : body.read<std::vector<Identity>>()) {
        reply.acl.push_back({0, std::move(identity.scheme), std::move(identity.user)});
      }
      break;
  }
}

std::vector<Reply> read_results(const Call& call, Reader& body, std::string_view chroot) {
  std::vector<Reply> results;
  results.reserve(call.paths.size());
  for (const std::string& path : call.paths) {
    const auto header = body.read<protocol::MultiHeader>();
    Reply& result = results.emplace_back();
    if (header.done) {
      body.fail();
    } else if (header.opcode == Opcode::error) {
      const auto error = body.read<protocol::Error>();
      result.status = error == protocol::Error::ok ? Status::rolled_back : status_of(error);
      result.detail = text("{}: {}", quoted_path(path), meaning_of(result.status));
    } else {
      read_fields(header.opcode, body, chroot, result);
    }
  }
  return results;
}

// Gives a multi the status of the operation that failed, and removes a fence's checks.
Reply conclude_multi(const Call& call, std::vector<Reply> results) {
  Reply reply;
  for (std::size_t index = 0; index < call.fence_checks; ++index) {
    const Status check = results[index].status;
    if (check == Status::no_node) {
      return {{Status::lock_lost, text("the hold was lost: its node {} is gone, so the write was "
                                       "not applied",
                                       quoted_path(call.paths[index]))}};
    }
    if (check != Status::ok && check != Status::rolled_back) {
      return std::move(results[index]);
    }
  }
  results.erase(results.begin(), results.begin() + call.fence_checks);
  if (call.fenced == Fenced::single) {
    return std::move(results.front());
  }
  const auto failed = std::ranges::find_if(
      results, [](const Reply& one) { return !one.ok() && one.status != Status::rolled_back; });
  if (failed != results.end()) {
    reply.status = failed->status;
    reply.detail = text("multi, operation {}: {}", failed - results.begin(), failed->detail);
  } else if (!results.empty() && !results.front().ok()) {
    reply.status = Status::server_error;
    reply.detail = "multi: the server refused it without a reason";
  }
  reply.results = std::move(results);
  return reply;
}

}  // namespace

Reply decode_reply(const Call& call, protocol::Error error, Reader& body, std::string_view chroot) {
  if (error == protocol::Error::ok && call.opcode == Opcode::multi) {
    return conclude_multi(call, read_results(call, body, chroot));
  }
  Reply reply;
  if (error != protocol::Error::ok) {
    reply.status = status_of(error);
    reply.detail = text("{}: {}", describe(call, chroot), meaning(call.opcode, error));
  } else if (call.opcode == Opcode::multi_read) {
    reply.results = read_results(call, body, chroot);
  } else {
    read_fields(call.opcode, body, chroot, reply);
  }
  if (call.opcode == Opcode::get_children_page) {
    protocol::trim_to_page(reply.names, Reader(call.body).read<protocol::ChildrenPageRequest>());
  }
  return reply;
}

std::string describe(const Call& call, std::string_view chroot) {
  if (call.fenced == Fenced::single) {
    return text("fenced write to {}", quoted_path(call.paths.back()));
  }
  std::string_view subject;
  if (call.opcode == Opcode::auth) {
    subject = Reader(call.body).read<protocol::AuthRequest>().scheme;
  } else if (info_of(call.opcode).subject == protocol::Subject::path) {
    subject = without_chroot(call.path(), chroot);
  }
  const std::string_view verb = info_of(call.opcode).verb;
  return subject.empty() ? std::string(verb) : text("{} {}", verb, quoted_path(subject));
}

}  // namespace covey::client
