#include "core/client/encode.hpp"

#include <type_traits>

#include "core/base/text.hpp"
#include "core/client/sasl.hpp"
#include "core/protocol/path.hpp"

namespace covey::client {
namespace {

using protocol::CreateMode;
using protocol::Opcode;

constexpr std::size_t kUsualBodyBytes = 96;

template <typename Op>
constexpr bool kCanBeFenced = std::is_same_v<Op, op::Create> || std::is_same_v<Op, op::Remove> ||
                              std::is_same_v<Op, op::SetData> || std::is_same_v<Op, op::Multi>;

// Each write() appends an operation's body and returns its opcode.
class Encoder {
 public:
  Encoder(const CallOptions& options, std::string_view chroot, std::span<const Acl> default_acl,
          Call& call)
      : options_(options), chroot_(chroot), default_acl_(default_acl), call_(call) {}

  template <typename Op>
  Outcome operator()(const Op& operation) {
    if (options_.fence.empty()) {
      call_.opcode = write(operation);
    } else if constexpr (kCanBeFenced<Op>) {
      for (const std::string& node : options_.fence) {
        write_entry(op::Check{node});
        ++call_.fence_checks;
      }
      call_.opcode = write_behind_fence(operation);
    } else {
      refuse("only a create, set, delete or multi can be fenced");
    }
    if (watching() && !call_.watch) {
      refuse("only get, exists, children and add-watch can set a watch");
    }
    return std::move(outcome_);
  }

 private:
  Opcode write(const op::Create& create) {
    if (!protocol::is_known(create.mode)) {
      refuse(text("there is no create mode {}", raw(create.mode)));
    }
    if (protocol::is_sequential(create.mode)) {
      check_path(create.path, std::string(create.path) + '0');
      write_with_chroot(create.path);
    } else {
      write_path(create.path);
    }
    out_.write(create.data);
    write_acl(create.acl.empty() ? default_acl_ : create.acl);
    out_.write(create.mode);
    if (protocol::has_ttl(create.mode)) {
      if (create.ttl.count() < 1 || create.ttl > protocol::kMaxTtl) {
        refuse(text("a TTL must be from 1 to {} ms", protocol::kMaxTtl.count()));
      }
      out_.write(std::int64_t{create.ttl.count()});
      return Opcode::create_ttl;
    }
    if (create.ttl.count() != 0) {
      refuse("only a TTL node takes a TTL");
    }
    return create.mode == CreateMode::container ? Opcode::create_container : Opcode::create2;
  }
  Opcode write(const op::Remove& remove) {
    return write_path_then(Opcode::remove, remove.path, remove.version);
  }
  Opcode write(const op::SetData& set) {
    return write_path_then(Opcode::set_data, set.path, set.data, set.version);
  }
  Opcode write(const op::AddToCounter& add) {
    write_path_then(Opcode::add_to_counter, add.path, add.amount);
    if (add.fence.empty()) {
      out_.write(add.fence);
    } else {
      write_path(add.fence);
    }
    return Opcode::add_to_counter;
  }
  Opcode write(const op::Check& check) {
    return write_path_then(Opcode::check, check.path, check.version);
  }
  Opcode write(const op::SetAcl& set) {
    write_path(set.path);
    write_acl(set.acl);
    out_.write(set.version);
    return Opcode::set_acl;
  }
  Opcode write(const op::GetData& get) {
    return write_path_then(Opcode::get_data, get.path, set_watch(WatchKind::data));
  }
  Opcode write(const op::Exists& exists) {
    return write_path_then(Opcode::exists, exists.path, set_watch(WatchKind::data));
  }
  Opcode write(const op::GetChildren& get) {
    return write_path_then(in_multi() ? Opcode::get_children : Opcode::get_children2, get.path,
                           set_watch(WatchKind::children));
  }
  Opcode write(const op::GetChildrenPage& get) {
    if (get.limit == 0) {
      refuse("a page holds at least one name");
    }
    return write_path_then(Opcode::get_children_page, get.path, set_watch(WatchKind::children),
                           get.after, get.limit);
  }

  Opcode write(const op::ReadHistory& read) {
    check_history(read.path);
    return write_path_then(Opcode::read_history, read.path, set_watch(WatchKind::branch),
                           read.query);
  }
  Opcode write(const op::ReadSnapshot& read) {
    check_history(read.path);
    return write_path_then(Opcode::read_snapshot, read.path, /*watch=*/false, read.query);
  }

  Opcode write(const op::Reconfigure& change) {
    // ZooKeeper takes an empty list for a malformed one.
    const auto list = [](std::string_view items) { return items.empty() ? DataView{} : items; };
    out_.write(list(change.joining), list(change.leaving), DataView{}, change.version);
    return Opcode::reconfig;
  }

  Opcode write(const op::GetAcl& get) { return write_path_then(Opcode::get_acl, get.path); }
  Opcode write(const op::Sync& sync) { return write_path_then(Opcode::sync, sync.path); }
  Opcode write(const op::CountDescendants& count) {
    return write_path_then(Opcode::get_all_children_number, count.path);
  }
  Opcode write(const op::GetEphemerals& get) {
    check_path(get.prefix, std::string(get.prefix) + '0');
    write_with_chroot(get.prefix);
    return Opcode::get_ephemerals;
  }
  static Opcode write(const op::WhoAmI& /*unused*/) { return Opcode::who_am_i; }
  Opcode write(const op::AddWatch& add) {
    if (!set_watch(add.recursive ? WatchKind::recursive : WatchKind::persistent)) {
      refuse("a persistent watch needs a watcher");
    }
    return write_path_then(
        Opcode::add_watch, add.path,
        add.recursive ? protocol::AddWatchMode::recursive : protocol::AddWatchMode::persistent);
  }
  Opcode write(const op::Authenticate& auth) {
    if (auth.scheme == kSaslScheme) {
      refuse("a SASL login is given when connecting, among the credentials");
    }
    out_.write(protocol::AuthRequest{0, auth.scheme, auth.secret});
    return Opcode::auth;
  }
  Opcode write(const op::Multi& multi) {
    write_entries(multi.operations);
    return Opcode::multi;
  }
  Opcode write(const op::MultiRead& multi) {
    write_entries(multi.operations);
    return Opcode::multi_read;
  }

  Opcode write_behind_fence(const op::Multi& multi) {
    call_.fenced = Fenced::multi;
    return write(multi);
  }
  template <typename Op>
  Opcode write_behind_fence(const Op& operation) {
    call_.fenced = Fenced::single;
    write_entry(operation);
    out_.write(protocol::kEndOfMulti);
    return Opcode::multi;
  }

  template <typename Variant>
  void write_entries(std::span<const Variant> operations) {
    call_.paths.reserve(operations.size() + 1);
    for (const Variant& operation : operations) {
      std::visit([this](const auto& entry) { this->write_entry(entry); }, operation);
    }
    out_.write(protocol::kEndOfMulti);
  }
  template <typename Op>
  void write_entry(const Op& operation) {
    call_.paths.emplace_back(operation.path);
    const std::size_t header = call_.body.size();
    out_.write(protocol::MultiHeader{Opcode::error, false, protocol::Error::system_error});
    const Bytes opcode = encode(write(operation));
    call_.body.replace(header, opcode.size(), opcode);
  }

  template <typename... Fields>
  Opcode write_path_then(Opcode opcode, std::string_view path, const Fields&... fields) {
    write_path(path);
    out_.write(fields...);
    return opcode;
  }
  void write_path(std::string_view path) {
    check_path(path, path);
    write_with_chroot(path == "/" && !chroot_.empty() ? "" : path);
  }
  void write_with_chroot(std::string_view path) {
    out_.write(static_cast<std::int32_t>(chroot_.size() + path.size()));
    out_.write_raw(chroot_);
    out_.write_raw(path);
  }
  // `completed` is the path as it will be once a server has appended to it.
  void check_path(std::string_view path, std::string_view completed) {
    if (const auto problem = protocol::path_problem(completed)) {
      refuse(text("the path {} {}", quoted_path(path), *problem));
    }
  }
  void check_history(std::string_view path) {
    if (protocol::is_system_path(chroot_.empty() ? path : chroot_)) {
      refuse("/zookeeper has no history, because the servers keep those nodes themselves");
    }
  }
  void write_acl(std::span<const Acl> acl) {
    out_.write(static_cast<std::int32_t>(acl.size()));
    for (const Acl& entry : acl) {
      out_.write(entry);
    }
  }

  [[nodiscard]] bool watching() const { return options_.watcher != WatcherId{}; }
  [[nodiscard]] bool in_multi() const { return !call_.paths.empty(); }
  bool set_watch(WatchKind kind) {
    if (watching() && !in_multi()) {
      call_.watch = kind;
    }
    return call_.watch.has_value();
  }

  void refuse(std::string why) {
    if (outcome_.ok()) {
      outcome_ = {Status::bad_arguments, std::move(why)};
    }
  }

  const CallOptions& options_;
  std::string_view chroot_;
  std::span<const Acl> default_acl_;
  Call& call_;
  Writer out_{call_.body};
  Outcome outcome_;
};

}  // namespace

Outcome encode_request(const Operation& request, const CallOptions& options,
                       std::string_view chroot, std::span<const Acl> default_acl, Call& call) {
  call.body.reserve(kUsualBodyBytes);
  Outcome outcome = std::visit(Encoder(options, chroot, default_acl, call), request);
  call.session = options.session;
  call.watcher = options.watcher;
  call.delays_writes = !call.is_write() && !options.may_see_later_writes;
  return outcome;
}

}  // namespace covey::client
