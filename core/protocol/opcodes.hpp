#pragma once

// Every opcode, and all that the client and the server need to know about it.
//
// To add an opcode, add a row to COVEY_OPCODES. The code then does not compile until a read has a
// handler in server/clients/reads.cpp, or a write has a parser in tree/operation.cpp.

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "core/base/overloaded.hpp"

namespace covey::protocol {

// How a server handles a request.
enum class Handling : std::uint8_t {
  write,    // The leader decides it, and the log records it.
  read,     // The client's own server answers it.
  sync,     // A read that first waits until a quorum has confirmed the leader.
  watches,  // Restores the watches of a client that has reconnected.
  history,  // A read of the log or of a snapshot, which may have to wait for the disk.
  ping,
  login,
  nested,  // Valid only inside a multi.
  unknown,
};

// Whether a request's body begins with a path. The client's error messages quote that path.
enum class Subject : std::uint8_t { none, path };

// The fields of a successful reply. They tell the client what to decode, and they tell the server
// how much of its memory budget a read may need.
enum class ReplyBody : std::uint8_t {
  ignored,  // The reply is empty or echoes a part of the request.
  path,
  path_stat,
  data,
  data_stat,
  stat,
  acl_stat,
  names,  // The names of a node's children.
  names_stat,
  paths,
  count,
  identities,
  results,  // There is one result for each operation of a multi.
  history,
};

// The columns are the name, the number, and the fields of OpcodeInfo. Numbers from 0x4301 on are
// Covey's own.
// clang-format off
#define COVEY_OPCODES(X)                                                                          \
  X(close_session, -11,           write,   none, ignored,    "CLOS", "close the session")         \
  X(error, -1,                    nested,  none, ignored,    "NA",   "request")                   \
  X(create, 1,                    write,   path, path,       "CREA", "create")                    \
  X(remove, 2,                    write,   path, ignored,    "DELE", "delete")                    \
  X(exists, 3,                    read,    path, stat,       "EXIS", "exists")                    \
  X(get_data, 4,                  read,    path, data_stat,  "GETD", "get")                       \
  X(set_data, 5,                  write,   path, stat,       "SETD", "set")                       \
  X(get_acl, 6,                   read,    path, acl_stat,   "GETA", "get the ACL of")            \
  X(set_acl, 7,                   write,   path, stat,       "SETA", "set the ACL of")            \
  X(get_children, 8,              read,    path, names,      "GETC", "list")                      \
  X(sync, 9,                      sync,    path, ignored,    "SYNC", "sync")                      \
  X(ping, 11,                     ping,    none, ignored,    "PING", "ping")                      \
  X(get_children2, 12,            read,    path, names_stat, "GETC", "list")                      \
  X(check, 13,                    nested,  path, ignored,    "NA",   "check")                     \
  X(multi, 14,                    write,   none, results,    "MULT", "multi")                     \
  X(create2, 15,                  write,   path, path_stat,  "CREA", "create")                    \
  X(reconfig, 16,                 write,   none, data_stat,  "RECO", "reconfigure")               \
  X(check_watches, 17,            read,    path, ignored,    "NA",   "check the watches on")      \
  X(remove_watches, 18,           read,    path, ignored,    "NA",   "remove the watches on")     \
  X(create_container, 19,         write,   path, path_stat,  "CREA", "create")                    \
  X(create_ttl, 21,               write,   path, path_stat,  "CREA", "create")                    \
  X(multi_read, 22,               read,    none, results,    "MLTR", "multi-read")                \
  X(auth, 100,                    login,   none, ignored,    "NA",   "authenticate with scheme")  \
  X(set_watches, 101,             watches, none, ignored,    "SETW", "restore the watches")       \
  X(sasl, 102,                    login,   none, data,       "NA",   "log in with SASL")          \
  X(get_ephemerals, 103,          read,    path, paths,      "NA",   "list ephemerals under")     \
  X(get_all_children_number, 104, read,    path, count,      "NA",   "count the descendants of")  \
  X(set_watches2, 105,            watches, none, ignored,    "SETW", "restore the watches")       \
  X(add_watch, 106,               read,    path, ignored,    "NA",   "watch")                     \
  X(who_am_i, 107,                read,    none, identities, "NA",   "who am I")                  \
  X(get_children_page, 0x4301,    read,    path, names_stat, "GETC", "list")                      \
  X(add_to_counter, 0x4302,       write,   path, data_stat,  "SETD", "add to")                    \
  X(read_history, 0x4303,         history, path, history,    "NA",   "read the history of")       \
  X(read_snapshot, 0x4304,        history, path, history,    "NA",   "read the history of")
// clang-format on

enum class Opcode : std::int32_t {
#define COVEY_ENUMERATOR(name, number, ...) name = (number),
  COVEY_OPCODES(COVEY_ENUMERATOR)
#undef COVEY_ENUMERATOR
};

struct OpcodeInfo {
  Handling handling;
  Subject subject;
  ReplyBody reply;
  std::string_view short_name;  // ZooKeeper's name for the opcode in the output of `cons`.
  std::string_view verb;        // The first words of the client's error messages.
};

// Returns the opcode's row, or Handling::unknown for a number that has none. Inlining leaves only
// the column that the caller uses.
[[gnu::always_inline]] constexpr OpcodeInfo info_of(Opcode opcode) {
  switch (opcode) {
#define COVEY_ROW(name, number, handling, subject, reply, short_name, verb) \
  case Opcode::name:                                                        \
    return {Handling::handling, Subject::subject, ReplyBody::reply, short_name, verb};
    COVEY_OPCODES(COVEY_ROW)  // NOLINT(bugprone-branch-clone)
#undef COVEY_ROW
  }
  // A connection that has had no reply yet reports opcode zero.
  return {Handling::unknown, Subject::none, ReplyBody::ignored, opcode == Opcode{} ? "SESS" : "NA",
          "request"};
}

constexpr bool is_write(Opcode opcode) {
  return info_of(opcode).handling == Handling::write;
}

// The parameter type of a match() case that handles these opcodes.
template <Opcode... Opcodes>
struct Case {
  Case() = default;
  template <Opcode One>
    requires((One == Opcodes) || ...)
  Case(Case<One> /*one*/) {}  // NOLINT(*-explicit-constructor)
};

// A switch that must be exhaustive for the opcodes with one of the `Wanted` handlings. It calls the
// case for `opcode`, and does nothing for an opcode with another handling.
template <Handling... Wanted, typename... Cases>
void match(Opcode opcode, Cases... cases) {
  const Overloaded call_case{cases...};
  switch (opcode) {
#define COVEY_CASE(name, number, handling, ...)                                   \
  case Opcode::name:                                                              \
    if constexpr (((Handling::handling == Wanted) || ...)) {                      \
      static_assert(std::is_invocable_v<decltype(call_case), Case<Opcode::name>>, \
                    "this call of match() needs a case for Opcode::" #name);      \
      call_case(Case<Opcode::name>{});                                            \
    }                                                                             \
    return;
    COVEY_OPCODES(COVEY_CASE)  // NOLINT(bugprone-branch-clone)
#undef COVEY_CASE
  }
}

}  // namespace covey::protocol
