#include "core/client/decode.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/protocol/page.hpp"

namespace covey::client {
namespace {

using protocol::Opcode;

struct Identity {
  std::string scheme;
  std::string user;
};

std::string_view verb_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::create2:
    case Opcode::create_container:
    case Opcode::create_ttl: return "create";
    case Opcode::remove: return "delete";
    case Opcode::exists: return "exists";
    case Opcode::get_data: return "get";
    case Opcode::set_data: return "set";
    case Opcode::get_acl: return "get the ACL of";
    case Opcode::set_acl: return "set the ACL of";
    case Opcode::get_children2:
    case Opcode::get_children_page: return "list";
    case Opcode::reconfig: return "reconfigure";
    case Opcode::sasl: return "log in with SASL";
    case Opcode::sync: return "sync";
    case Opcode::get_ephemerals: return "list ephemerals under";
    case Opcode::get_all_children_number: return "count the descendants of";
    case Opcode::add_watch: return "watch";
    case Opcode::auth: return "authenticate with the scheme";
    case Opcode::who_am_i: return "who am I";
    case Opcode::multi: return "multi";
    case Opcode::multi_read: return "multi-read";
    default: return "request";
  }
}

std::string meaning(Opcode opcode, protocol::Error error) {
  const Status status = status_of(error);
  if (status == Status::no_node && verb_of(opcode) == "create") {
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
  switch (opcode) {
    case Opcode::create: reply.path = without_chroot(body.read<BytesView>(), chroot); break;
    case Opcode::create2:
    case Opcode::create_container:
    case Opcode::create_ttl:
      reply.path = without_chroot(body.read<BytesView>(), chroot);
      reply.stat = body.read<protocol::Stat>();
      break;
    case Opcode::sasl: reply.data = body.read<DataView>(); break;
    case Opcode::reconfig:
    case Opcode::get_data:
      reply.data = body.read<DataView>();
      reply.stat = body.read<protocol::Stat>();
      break;
    case Opcode::exists:
    case Opcode::set_data:
    case Opcode::set_acl: reply.stat = body.read<protocol::Stat>(); break;
    case Opcode::get_children: reply.names = body.read<std::vector<std::string>>(); break;
    case Opcode::get_children_page:
    case Opcode::get_children2:
      reply.names = body.read<std::vector<std::string>>();
      reply.stat = body.read<protocol::Stat>();
      break;
    case Opcode::get_acl:
      reply.acl = body.read<std::vector<Acl>>();
      reply.stat = body.read<protocol::Stat>();
      break;
    case Opcode::get_ephemerals:
      for (const BytesView path : body.read<std::vector<BytesView>>()) {
        reply.names.emplace_back(without_chroot(path, chroot));
      }
      break;
    case Opcode::get_all_children_number: reply.count = body.read<std::int32_t>(); break;
    case Opcode::who_am_i:
      for (Identity& identity : body.read<std::vector<Identity>>()) {
        reply.acl.push_back({0, std::move(identity.scheme), std::move(identity.user)});
      }
      break;
    default: break;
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

// Gives a multi the status of the operation that failed, and takes a fence back off.
Reply conclude_multi(const Call& call, std::vector<Reply> results) {
  Reply reply;
  if (call.fenced != Fenced::no) {
    const Status fence = results.front().status;
    if (fence == Status::no_node) {
      return {{Status::lock_lost, text("the hold was lost: its node {} is gone, so the write was "
                                       "not applied",
                                       quoted_path(call.paths.front()))}};
    }
    if (fence != Status::ok && fence != Status::rolled_back) {
      return std::move(results.front());
    }
    results.erase(results.begin());
    if (call.fenced == Fenced::single) {
      return std::move(results.front());
    }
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
  } else if (call.opcode != Opcode::multi && call.opcode != Opcode::multi_read &&
             call.opcode != Opcode::reconfig && call.opcode != Opcode::sasl) {
    subject = without_chroot(call.path(), chroot);
  }
  const std::string_view verb = verb_of(call.opcode);
  return subject.empty() ? std::string(verb) : text("{} {}", verb, quoted_path(subject));
}

}  // namespace covey::client
