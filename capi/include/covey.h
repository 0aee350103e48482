/* Covey's C ABI: a client with recipes, a launcher for local clusters, and an embeddable server.
 *
 *   covey_client* client = NULL;  covey_request* request = NULL;  covey_hold* hold = NULL;
 *   covey_status status = covey_client_open("db1:2181,db2:2181,db3:2181", NULL, &client);
 *   if (status == COVEY_OK)
 *     status = covey_lock_acquire(client, "/job", 4, 30000, 0, NULL, 0, &request);
 *   if (status == COVEY_OK) status = covey_request_wait(request, COVEY_FOREVER);
 *   if (status == COVEY_OK) status = covey_request_take_hold(request, &hold);
 *   if (status == COVEY_OK) work(covey_hold_token(hold));
 *   covey_hold_release(hold);  covey_request_release(request);  covey_client_close(client);
 *
 * These rules hold for every function, unless its comment says otherwise.
 *
 * Blocking   A function blocks only if its comment says "Blocks". Timeouts are in milliseconds,
 *            and COVEY_FOREVER (-1) never passes. Any other negative one has passed, as 0 has.
 * Requests   A function that ends in `queue, tag, out_request` starts a request. If it returns
 *            COVEY_OK, the request completes exactly once, even if the client is closed, and its
 *            result tells what was wrong with a path or value. Wait on the request, or give a queue
 *            to receive an event with your tag. `queue` and `out_request` may each be NULL. A
 *            client's reads and writes take effect in the order in which they were started.
 * Handles    You own what an `out_` parameter gives you, until you release it. On failure it is
 *            NULL. Clients, queues, requests, watchers, holds, barriers, registrations, views,
 *            clusters and servers are checked handles: any thread may use or release one at any
 *            time, and a released one gives COVEY_CLOSED, zero or NULL. They may outlive their
 *            client. Other objects are plain memory: release them once, and do not change or
 *            release them while another thread uses them. Every release accepts NULL.
 * Inputs     Are copied before the function returns. Paths and names are UTF-8. A pointer that
 *            comes with a size needs no terminator, and may be NULL if the size is 0.
 * Getters    Return zero or NULL for a NULL object or an index out of range. What they point to
 *            lives as long as the object that it came from, and is followed by a NUL. An
 *            `out_size` may be NULL. Copy the value if another thread may release that object.
 * Errors     COVEY_BAD_ARGUMENTS for a missing pointer or an unknown flag, COVEY_INTERNAL_ERROR
 *            when memory, threads or descriptors run out. Expect later versions to add
 *            statuses, states and kinds of event.
 * fork       In the child, inherited handles give COVEY_FORKED, releasing them does nothing, and
 *            clients' sockets are closed. The child may open its own. If the parent dies without
 *            stopping an embedded server, the child keeps that server's ports and data directory
 *            busy until it execs or exits.
 *
 * The library never calls your code, prints, raises SIGPIPE, handles a signal or exits. */

#ifndef COVEY_H
#define COVEY_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(SWIG)
#pragma GCC visibility push(default)
#endif
#ifdef __cplusplus
extern "C" {
#endif

typedef struct covey_acl covey_acl;
typedef struct covey_barrier covey_barrier;
typedef struct covey_client covey_client;
typedef struct covey_cluster covey_cluster;
typedef struct covey_entry covey_entry;
typedef struct covey_event covey_event;
typedef struct covey_hold covey_hold;
typedef struct covey_instance covey_instance;
typedef struct covey_options covey_options;
typedef struct covey_queue covey_queue;
typedef struct covey_registration covey_registration;
typedef struct covey_request covey_request;
typedef struct covey_result covey_result;
typedef struct covey_server covey_server;
typedef struct covey_snapshot covey_snapshot;
typedef struct covey_stat covey_stat;
typedef struct covey_text covey_text;
typedef struct covey_transaction covey_transaction;
typedef struct covey_update covey_update;
typedef struct covey_view covey_view;
typedef struct covey_watcher covey_watcher;

enum { COVEY_FOREVER = -1, COVEY_ANY_VERSION = -1 };

/* The library's version, such as "0.1.0". */
const char* covey_version(void);

/* ---- Statuses ------------------------------------------------------------------------------- */

/* The numbers never change. A request that fails with anything but COVEY_OUTCOME_UNKNOWN has
 * changed nothing, and never will; but see COVEY_CREATE_PARENTS and recursive deletes. */
typedef int32_t covey_status;
enum {
  COVEY_OK = 0,

  COVEY_NO_NODE = 1,
  COVEY_NODE_EXISTS = 2,
  COVEY_BAD_VERSION = 3, /* A compare-and-set lost. */
  COVEY_NOT_EMPTY = 4,
  COVEY_NO_CHILDREN_FOR_EPHEMERALS = 5,
  COVEY_NO_AUTH = 6,
  COVEY_INVALID_ACL = 7,
  COVEY_AUTH_FAILED = 8,
  COVEY_QUOTA_EXCEEDED = 9,
  COVEY_UNIMPLEMENTED = 10,
  COVEY_ROLLED_BACK = 11, /* Another operation of the same transaction failed. */
  COVEY_SERVER_ERROR = 12,

  COVEY_BAD_ARGUMENTS = 30,
  COVEY_TOO_LARGE = 31,
  COVEY_INVALID_JSON = 32,

  COVEY_TIMEOUT = 50,
  COVEY_UNAVAILABLE = 51, /* No server could be reached; the message names each one's failure. */
  COVEY_SESSION_EXPIRED = 52,
  COVEY_LOCK_LOST = 53,
  COVEY_CANCELLED = 54,
  COVEY_CLOSED = 55,
  COVEY_HISTORY_LOST = 56, /* The cluster is behind what this client has seen. */
  COVEY_QUEUE_FULL = 57,   /* See the option max_queued_bytes. */
  COVEY_INTERNAL_ERROR = 58,
  COVEY_READ_ONLY = 59, /* It needs a quorum; see COVEY_STATE_READ_ONLY. */

  COVEY_PENDING = 80,       /* The request has not completed yet. */
  COVEY_FORKED = 81,        /* The handle belongs to the parent process. */
  COVEY_BAD_CONFIG = 82,    /* A server's settings are not valid. */
  COVEY_SERVER_FAILED = 83, /* A launched or embedded server could not start, or has failed. */

  COVEY_OUTCOME_UNKNOWN = 100 /* A write was sent, and may have been applied or may yet be. */
};

/* "no_node", and "no such node". Both live for ever. */
const char* covey_status_name(covey_status status);
const char* covey_status_meaning(covey_status status);

/* Text that you own: a message or a log. */
const char* covey_text_data(const covey_text* text, size_t* out_size);
void covey_text_release(covey_text* text);

/* ---- Queues --------------------------------------------------------------------------------- */

/* A queue delivers events in the order in which they happened, from any number of clients. While
 * 65,536 are waiting, log lines are dropped, and a watcher's events fold into one
 * COVEY_WATCH_READ_AGAIN. Completions and changes of state are never dropped. */
covey_status covey_queue_create(covey_queue** out_queue);
/* Discards waiting events, and ends every poll with COVEY_CLOSED. */
void covey_queue_release(covey_queue* queue);
/* Blocks until there is an event, or gives COVEY_TIMEOUT. */
covey_status covey_queue_poll(covey_queue* queue, int64_t timeout_ms, covey_event** out_event);
/* A descriptor for an event loop. When it is readable, poll with a timeout of 0 until that gives
 * COVEY_TIMEOUT. Do not read or close it, and stop watching it before releasing the queue. */
covey_status covey_queue_descriptor(covey_queue* queue, int32_t* out_descriptor);
/* Closes that descriptor, which you must have stopped watching. The queue goes on working, and
 * makes a new one if it is asked. Releasing the queue closes it too. */
void covey_queue_close_descriptor(covey_queue* queue);

enum {                             /* The event's code is:   Its text is:                   */
       COVEY_EVENT_COMPLETION = 1, /* the request's status   the result's message           */
       COVEY_EVENT_WATCH = 2,      /* a COVEY_WATCH_*        the path                       */
       COVEY_EVENT_STATE = 3,      /* a COVEY_STATE_*        why it is not connected, or "" */
       COVEY_EVENT_LOG = 4,        /* a COVEY_LOG_*          the line                       */
       COVEY_EVENT_VIEW = 5        /* 0                      ""                             */
};
enum {
  COVEY_WATCH_CREATED = 1,
  COVEY_WATCH_DELETED = 2,
  COVEY_WATCH_DATA_CHANGED = 3,
  COVEY_WATCH_CHILDREN_CHANGED = 4,
  COVEY_WATCH_READ_AGAIN = 5 /* Events may have been missed: read what you watch again. */
};
enum {
  COVEY_STATE_CONNECTING = 0, /* There has been no session yet. */
  COVEY_STATE_CONNECTED = 1,
  COVEY_STATE_SUSPENDED = 2,    /* Between connections. The session is certainly still alive. */
  COVEY_STATE_LOST = 3,         /* The session may have ended, so holds are lost. */
  COVEY_STATE_EXPIRED = 4,      /* It has ended, and a new one is being opened. */
  COVEY_STATE_HISTORY_LOST = 5, /* Requests fail until the cluster has caught up. */
  COVEY_STATE_CLOSED = 6,       /* Final. */
  COVEY_STATE_READ_ONLY = 7     /* A server without a quorum answers reads. Holds are lost. */
};
enum { COVEY_LOG_DEBUG = 0, COVEY_LOG_INFO = 1, COVEY_LOG_WARNING = 2, COVEY_LOG_ERROR = 3 };

int32_t covey_event_kind(const covey_event* event);
int64_t covey_event_tag(const covey_event* event);
int32_t covey_event_code(const covey_event* event);
const char* covey_event_text(const covey_event* event);
/* Of a completion. It lives as long as the event, even if the request has been released. */
const covey_result* covey_event_result(const covey_event* event);
void covey_event_release(covey_event* event);

/* ---- Requests and results ------------------------------------------------------------------- */

/* Blocks until the request completes, and returns its status; or COVEY_PENDING after the timeout,
 * and then the request goes on. */
covey_status covey_request_wait(covey_request* request, int64_t timeout_ms);
/* Completes it within moments: with COVEY_CANCELLED, or COVEY_OUTCOME_UNKNOWN for a write that
 * has been sent. A recipe that was starting withdraws its nodes; one that was ending still ends. */
void covey_request_cancel(covey_request* request);
/* NULL until the request has completed. */
const covey_result* covey_request_result(covey_request* request);
/* A read or write goes on. A request that only waits, or would yield a hold, barrier, registration
 * or view, is cancelled, and what it yielded is released unless you have taken it. */
void covey_request_release(covey_request* request);

/* COVEY_PENDING for NULL. */
covey_status covey_result_status(const covey_result* result);
/* What failed and why, for people; "" on success. */
const char* covey_result_message(const covey_result* result);
/* The comment on each request says which of the following it fills. */
const char* covey_result_path(const covey_result* result);
/* NULL for a node whose data is null, which is not the same as empty. */
const char* covey_result_data(const covey_result* result, size_t* out_size);
const covey_stat* covey_result_stat(const covey_result* result);
const covey_acl* covey_result_acl(const covey_result* result);
int64_t covey_result_count(const covey_result* result);
size_t covey_result_name_count(const covey_result* result);
const char* covey_result_name(const covey_result* result, size_t index);
/* A transaction has one part for each of its operations. */
size_t covey_result_part_count(const covey_result* result);
const covey_result* covey_result_part(const covey_result* result, size_t index);

/* ZooKeeper's Stat. Times are milliseconds since 1970. */
int64_t covey_stat_czxid(const covey_stat* stat);
int64_t covey_stat_mzxid(const covey_stat* stat);
int64_t covey_stat_pzxid(const covey_stat* stat);
int64_t covey_stat_ctime(const covey_stat* stat);
int64_t covey_stat_mtime(const covey_stat* stat);
int32_t covey_stat_version(const covey_stat* stat);
int32_t covey_stat_cversion(const covey_stat* stat);
int32_t covey_stat_aversion(const covey_stat* stat);
int64_t covey_stat_ephemeral_owner(const covey_stat* stat);
int32_t covey_stat_data_length(const covey_stat* stat);
int32_t covey_stat_num_children(const covey_stat* stat);

/* ---- Access control lists ------------------------------------------------------------------- */

enum {
  COVEY_PERMIT_READ = 1,
  COVEY_PERMIT_WRITE = 2,
  COVEY_PERMIT_CREATE = 4,
  COVEY_PERMIT_DELETE = 8,
  COVEY_PERMIT_ADMIN = 16,
  COVEY_PERMIT_ALL = 31
};

covey_status covey_acl_create(covey_acl** out_acl);
covey_status covey_acl_add(covey_acl* acl, int32_t permissions, const char* scheme,
                           size_t scheme_size, const char* id, size_t id_size);
size_t covey_acl_count(const covey_acl* acl);
int32_t covey_acl_permissions(const covey_acl* acl, size_t index);
const char* covey_acl_scheme(const covey_acl* acl, size_t index, size_t* out_size);
const char* covey_acl_id(const covey_acl* acl, size_t index, size_t* out_size);
void covey_acl_release(covey_acl* acl);

/* ---- Options -------------------------------------------------------------------------------- */

/* Options for covey_client_open, covey_cluster_start or covey_server_start, which list the names
 * that they know and refuse any other. They copy what they need, and accept NULL for defaults. */
covey_status covey_options_create(covey_options** out_options);
covey_status covey_options_set(covey_options* options, const char* name, const char* value);
/* For a client: an identity, such as "digest" or "sasl" and "user:password". */
covey_status covey_options_add_credential(covey_options* options, const char* scheme,
                                          size_t scheme_size, const char* secret,
                                          size_t secret_size);
/* For a client: the ACL of nodes made without one, the recipes' included. By default it is open. */
covey_status covey_options_set_default_acl(covey_options* options, const covey_acl* acl);
/* For a cluster or a server: one line of zoo.cfg. */
covey_status covey_options_add_setting(covey_options* options, const char* key, const char* value);
/* For a client or a server: sends log lines of this level and above to the queue. */
covey_status covey_options_log_to(covey_options* options, int32_t level, covey_queue* queue,
                                  int64_t tag);
void covey_options_release(covey_options* options);

/* ---- Clients -------------------------------------------------------------------------------- */

/* Starts connecting to "host:port,host:port/chroot" on a thread of the client's own. Requests may
 * be started at once. The client reconnects, and opens new sessions, until it is closed. While
 * DNS is slow or fails, it uses each name's last good addresses.
 *
 *   session_timeout_ms  10000      What to ask the servers for
 *   call_timeout_ms     15000      How long a read or write may take, reconnections included
 *   close_timeout_ms    2000       How long closing waits for the servers
 *   holder_name         host:pid   What its holds store, for others to read
 *   shuffle_servers     true       With false, the servers are tried in the order given
 *   allow_read_only     false      Without a quorum, go on reading from one server
 *   max_request_bytes   1048575    ZooKeeper's jute.maxbuffer; a Covey server states its own
 *   max_reply_bytes     268435456
 *   max_queued_bytes    268435456  Of all unanswered requests
 *   tls                 false      True if a file below is given. The server's certificate must
 *                                  name the host as `servers` spells it
 *   tls_ca_file                    The authorities to trust, in place of the system's
 *   tls_certificate_file           This client's certificate, as PEM or PKCS12
 *   tls_key_file                   Its private key, unless that is in the same file
 *   tls_password                   For those of the files that are encrypted
 *
 * For a bad string or option it returns COVEY_BAD_ARGUMENTS and still gives you a client to close,
 * whose requests fail with a message that names the fault. */
covey_status covey_client_open(const char* servers, const covey_options* options,
                               covey_client** out_client);
/* Completes once it is connected or read-only, or with COVEY_UNAVAILABLE or COVEY_AUTH_FAILED. */
covey_status covey_client_await_connection(covey_client* client, int64_t timeout_ms,
                                           covey_queue* queue, int64_t tag,
                                           covey_request** out_request);
/* For an event loop that is about to start many requests. While `corked` is not 0, reads and writes
 * that name a queue may stay unsent, for about 2 ms at most, so that they leave together and
 * wake no thread each. Setting it back to 0 sends them. Order is kept either way. */
covey_status covey_client_cork(covey_client* client, int32_t corked);

/* Lets earlier reads and writes finish, ends the session and everything that waits, and completes
 * within close_timeout_ms. Later requests fail with COVEY_CLOSED. It may be repeated. */
covey_status covey_client_shutdown(covey_client* client, covey_queue* queue, int64_t tag,
                                   covey_request** out_request);
/* Blocks for a shutdown, unless that is over, and releases the handle. The client's thread and
 * descriptors are then gone, whatever handles remain. A DNS look-up is left to end by itself. */
void covey_client_close(covey_client* client);

/* A COVEY_STATE_*. */
int32_t covey_client_state(covey_client* client);
/* Zero while there is no session. */
int64_t covey_client_session_id(covey_client* client);
/* What the server granted. */
int64_t covey_client_session_timeout_ms(covey_client* client);
/* "host:port", or NULL while it is not connected. */
const char* covey_client_server(covey_client* client);

enum {
  COVEY_COUNT_CALLS = 1,            /* Reads and writes started, the recipes' included. */
  COVEY_COUNT_UNKNOWN_OUTCOMES = 2, /* Writes that were sent and never answered. */
  COVEY_COUNT_WATCH_EVENTS = 3,     /* Received from servers. */
  COVEY_COUNT_CONNECTIONS = 4,      /* Handshakes that succeeded. */
  COVEY_COUNT_SESSIONS = 5,         /* Opened. */
  COVEY_COUNT_PENDING_CALLS = 6,    /* Unanswered now. */
  COVEY_COUNT_WATCHED_PATHS = 7     /* Now. */
};
/* A COVEY_COUNT_*, for monitoring. Zero for an unknown one, and once the client has stopped. */
int64_t covey_client_count(covey_client* client, int32_t what);

/* ---- Watchers ------------------------------------------------------------------------------- */

/* A watcher sends the events of every watch that is set with it to the queue. Watches come back by
 * themselves on new connections and sessions. */
covey_status covey_watcher_create(covey_client* client, covey_queue* queue, int64_t tag,
                                  covey_watcher** out_watcher);
/* A watcher that sends each later change of the client's state instead. It cannot set watches. */
covey_status covey_watcher_create_for_state(covey_client* client, covey_queue* queue, int64_t tag,
                                            covey_watcher** out_watcher);
/* Removes its watches, from the server too. Events that are already in the queue stay there. */
void covey_watcher_release(covey_watcher* watcher);

/* ---- Znodes --------------------------------------------------------------------------------- */

/* For reads, a `watcher` that is not NULL sets a one-shot watch. For writes, a `fence` that is not
 * NULL must be a hold of the same client: the write is applied only while it is held, and otherwise
 * fails with COVEY_LOCK_LOST. NULL `data` writes null. A NULL `acl` is the client's default. */

enum {
  COVEY_CREATE_EPHEMERAL = 1,
  COVEY_CREATE_SEQUENTIAL = 2,
  COVEY_CREATE_CONTAINER = 4, /* Goes with its last child. Not ephemeral, sequential or timed. */
  COVEY_CREATE_PARENTS = 8    /* First makes missing ancestors, which stay whatever follows. */
};
enum { COVEY_RECURSIVE = 1 };

/* Fills path and stat. With a `ttl_ms` above 0, the node goes once it has been childless and
 * unchanged for that long. */
covey_status covey_client_create(covey_client* client, const char* path, size_t path_size,
                                 const char* data, size_t data_size, int32_t flags, int64_t ttl_ms,
                                 const covey_acl* acl, covey_hold* fence, covey_queue* queue,
                                 int64_t tag, covey_request** out_request);
covey_status covey_client_delete(covey_client* client, const char* path, size_t path_size,
                                 int32_t version, covey_hold* fence, covey_queue* queue,
                                 int64_t tag, covey_request** out_request);
/* Deletes the descendants first, unless the node has another version. It takes many steps, which
 * later requests may overtake, and what went before a failure stays deleted. */
covey_status covey_client_delete_recursively(covey_client* client, const char* path,
                                             size_t path_size, int32_t version, covey_hold* fence,
                                             covey_queue* queue, int64_t tag,
                                             covey_request** out_request);
/* Fills stat. */
covey_status covey_client_set(covey_client* client, const char* path, size_t path_size,
                              const char* data, size_t data_size, int32_t version,
                              covey_hold* fence, covey_queue* queue, int64_t tag,
                              covey_request** out_request);
/* Fills data and stat. */
covey_status covey_client_get(covey_client* client, const char* path, size_t path_size,
                              covey_watcher* watcher, covey_queue* queue, int64_t tag,
                              covey_request** out_request);
/* Fills stat, or fails with COVEY_NO_NODE. The watch is set either way. */
covey_status covey_client_exists(covey_client* client, const char* path, size_t path_size,
                                 covey_watcher* watcher, covey_queue* queue, int64_t tag,
                                 covey_request** out_request);
/* Fills names, in no order, and stat. */
covey_status covey_client_children(covey_client* client, const char* path, size_t path_size,
                                   covey_watcher* watcher, covey_queue* queue, int64_t tag,
                                   covey_request** out_request);
/* Fills acl and stat. */
covey_status covey_client_get_acl(covey_client* client, const char* path, size_t path_size,
                                  covey_queue* queue, int64_t tag, covey_request** out_request);
/* Fills stat. `version` is compared with the node's aversion. */
covey_status covey_client_set_acl(covey_client* client, const char* path, size_t path_size,
                                  const covey_acl* acl, int32_t version, covey_queue* queue,
                                  int64_t tag, covey_request** out_request);
/* Later reads see every write that had been committed when this was called. */
covey_status covey_client_sync(covey_client* client, covey_queue* queue, int64_t tag,
                               covey_request** out_request);
/* Sets a watch that lasts until its watcher is released; with COVEY_RECURSIVE, on a branch. */
covey_status covey_client_watch(covey_client* client, const char* path, size_t path_size,
                                int32_t flags, covey_watcher* watcher, covey_queue* queue,
                                int64_t tag, covey_request** out_request);
/* Fills names with the paths of this session's ephemeral nodes that start with `path`. */
covey_status covey_client_ephemerals(covey_client* client, const char* path, size_t path_size,
                                     covey_queue* queue, int64_t tag, covey_request** out_request);
/* Fills stat, and names with at most `limit` of the children that sort after `after`, in byte
 * order. Start with an empty `after`; a page with fewer than `limit` names is the last. ZooKeeper
 * has no pages, so from there all the names are fetched each time. */
covey_status covey_client_children_page(covey_client* client, const char* path, size_t path_size,
                                        const char* after, size_t after_size, int32_t limit,
                                        covey_queue* queue, int64_t tag,
                                        covey_request** out_request);
/* Changes the ensemble's members: removes the ids in `leaving`, then adds or replaces the server.N
 * lines in `joining`. Both are separated by commas. Unless `version` is -1, it must be that of
 * /zookeeper/config. Needs the super user. Fills data and stat with that node's. */
covey_status covey_client_reconfigure(covey_client* client, const char* joining,
                                      size_t joining_size, const char* leaving, size_t leaving_size,
                                      int64_t version, covey_queue* queue, int64_t tag,
                                      covey_request** out_request);
/* Fills count. */
covey_status covey_client_count_descendants(covey_client* client, const char* path,
                                            size_t path_size, covey_queue* queue, int64_t tag,
                                            covey_request** out_request);
/* Adds an identity to this connection and all later ones. */
covey_status covey_client_authenticate(covey_client* client, const char* scheme, size_t scheme_size,
                                       const char* secret, size_t secret_size, covey_queue* queue,
                                       int64_t tag, covey_request** out_request);
/* Fills acl with the connection's identities, without permissions. */
covey_status covey_client_who_am_i(covey_client* client, covey_queue* queue, int64_t tag,
                                   covey_request** out_request);

/* ---- Transactions --------------------------------------------------------------------------- */

/* A list of writes, which are applied all or none; or of reads, which see one point in the history
 * and fail one by one. Mixing the two is COVEY_BAD_ARGUMENTS, and so is COVEY_CREATE_PARENTS. */
covey_status covey_transaction_create(covey_transaction** out_transaction);
covey_status covey_transaction_add_create(covey_transaction* transaction, const char* path,
                                          size_t path_size, const char* data, size_t data_size,
                                          int32_t flags, int64_t ttl_ms, const covey_acl* acl);
covey_status covey_transaction_add_delete(covey_transaction* transaction, const char* path,
                                          size_t path_size, int32_t version);
covey_status covey_transaction_add_set(covey_transaction* transaction, const char* path,
                                       size_t path_size, const char* data, size_t data_size,
                                       int32_t version);
/* Requires that the node exists, with this version. */
covey_status covey_transaction_add_check(covey_transaction* transaction, const char* path,
                                         size_t path_size, int32_t version);
covey_status covey_transaction_add_get(covey_transaction* transaction, const char* path,
                                       size_t path_size);
covey_status covey_transaction_add_children(covey_transaction* transaction, const char* path,
                                            size_t path_size);
void covey_transaction_release(covey_transaction* transaction);

/* Fills parts. If a write fails, the request has its status and the other parts have
 * COVEY_ROLLED_BACK. The transaction may be committed again, or released at once. */
covey_status covey_client_commit(covey_client* client, const covey_transaction* transaction,
                                 covey_hold* fence, covey_queue* queue, int64_t tag,
                                 covey_request** out_request);

/* ---- Locks, semaphores and elections -------------------------------------------------------- */

/* A request that yields a hold, barrier, registration or view needs `out_request`. Its timeout
 * covers the whole request, and 0 tries once: it waits for the servers, but for no other process.
 * After COVEY_TIMEOUT or any other failure, its nodes are withdrawn.
 *
 * covey_request_take_* gives you what it yielded, once. Otherwise it returns the request's status,
 * COVEY_PENDING, or COVEY_BAD_ARGUMENTS if there is no such thing to take. */

enum { COVEY_LOCK_SHARED = 1 };

/* Each of these yields a hold, and fills path with its node. Holds are not reentrant. */
covey_status covey_lock_acquire(covey_client* client, const char* path, size_t path_size,
                                int64_t timeout_ms, int32_t flags, covey_queue* queue, int64_t tag,
                                covey_request** out_request);
covey_status covey_semaphore_acquire(covey_client* client, const char* path, size_t path_size,
                                     int32_t permits, int64_t timeout_ms, covey_queue* queue,
                                     int64_t tag, covey_request** out_request);
/* `name` is what covey_election_watch shows while this candidate leads. */
covey_status covey_election_lead(covey_client* client, const char* path, size_t path_size,
                                 const char* name, size_t name_size, int64_t timeout_ms,
                                 covey_queue* queue, int64_t tag, covey_request** out_request);
covey_status covey_request_take_hold(covey_request* request, covey_hold** out_hold);

/* The fencing token, which rises from one exclusive holder to the next. */
int64_t covey_hold_token(covey_hold* hold);
/* COVEY_OK, or COVEY_LOCK_LOST for ever after. It reads the clock, and asks no server. */
covey_status covey_hold_check(covey_hold* hold);
/* Completes with COVEY_LOCK_LOST, and a message that says why, as soon as the hold is lost or given
 * up. Wait on it, or give it a queue of its own, and the news is never behind other events. */
covey_status covey_hold_await_loss(covey_hold* hold, covey_queue* queue, int64_t tag,
                                   covey_request** out_request);
/* Gives up the hold. Completes once its nodes are gone, or when the client has been cut off for a
 * moment: removal then goes on in the background. COVEY_LOCK_LOST the first time, if it had been
 * lost. */
covey_status covey_hold_unlock(covey_hold* hold, covey_queue* queue, int64_t tag,
                               covey_request** out_request);
/* Gives up the hold without waiting, and releases the handle. */
void covey_hold_release(covey_hold* hold);

/* ---- Barriers ------------------------------------------------------------------------------- */

/* Yields a barrier once `parties` members have entered. */
covey_status covey_barrier_enter(covey_client* client, const char* path, size_t path_size,
                                 int32_t parties, int64_t timeout_ms, covey_queue* queue,
                                 int64_t tag, covey_request** out_request);
covey_status covey_request_take_barrier(covey_request* request, covey_barrier** out_barrier);
/* Completes once every member is leaving. This member has left, whatever the outcome. */
covey_status covey_barrier_leave(covey_barrier* barrier, int64_t timeout_ms, covey_queue* queue,
                                 int64_t tag, covey_request** out_request);
/* Withdraws without waiting for anyone, and releases the handle. */
void covey_barrier_release(covey_barrier* barrier);

/* ---- The service registry ------------------------------------------------------------------- */

/* One running copy of a service. An empty `id` gets a random one when it is registered. */
covey_status covey_instance_create(const char* name, size_t name_size, const char* id,
                                   size_t id_size, const char* address, size_t address_size,
                                   int32_t port, covey_instance** out_instance);
covey_status covey_instance_set_meta(covey_instance* instance, const char* key, size_t key_size,
                                     const char* value, size_t value_size);
const char* covey_instance_name(const covey_instance* instance, size_t* out_size);
const char* covey_instance_id(const covey_instance* instance, size_t* out_size);
const char* covey_instance_address(const covey_instance* instance, size_t* out_size);
int32_t covey_instance_port(const covey_instance* instance);
/* Milliseconds since 1970. */
int64_t covey_instance_registered(const covey_instance* instance);
/* In the order of the keys. */
size_t covey_instance_meta_count(const covey_instance* instance);
const char* covey_instance_meta_key(const covey_instance* instance, size_t index, size_t* out_size);
const char* covey_instance_meta_value(const covey_instance* instance, size_t index,
                                      size_t* out_size);
void covey_instance_release(covey_instance* instance);

/* Yields a registration, which lasts through any number of sessions, and fills path with its node,
 * whose last name is the id. An empty `root` is "/services". */
covey_status covey_registry_register(covey_client* client, const char* root, size_t root_size,
                                     const covey_instance* instance, int64_t timeout_ms,
                                     covey_queue* queue, int64_t tag, covey_request** out_request);
covey_status covey_request_take_registration(covey_request* request,
                                             covey_registration** out_registration);
/* Ends the registration, and completes as covey_hold_unlock does. */
covey_status covey_registration_withdraw(covey_registration* registration, covey_queue* queue,
                                         int64_t tag, covey_request** out_request);
/* Ends the registration without waiting, and releases the handle. */
void covey_registration_release(covey_registration* registration);

/* ---- Config --------------------------------------------------------------------------------- */

enum { COVEY_CONFIG_REQUIRED = 1 };
enum { COVEY_CONFIG_MISSING = -2 };

/* Validates the JSON and publishes it, creating the node and its parents. It fails with
 * COVEY_BAD_VERSION unless it finds `expected`: a version, COVEY_ANY_VERSION or
 * COVEY_CONFIG_MISSING. When it succeeds, this client's views of the path show the value. */
covey_status covey_config_set(covey_client* client, const char* path, size_t path_size,
                              const char* json, size_t json_size, int32_t expected,
                              int64_t timeout_ms, covey_queue* queue, int64_t tag,
                              covey_request** out_request);

/* An update changes a config value with compare-and-set. Read the value, compute the new one, and
 * write it. If the write fails with COVEY_BAD_VERSION, another writer was first, so read again. */
covey_status covey_update_create(covey_client* client, const char* path, size_t path_size,
                                 covey_update** out_update);
/* Reads the stored JSON from the server, and fills data and stat. It fails with COVEY_NO_NODE if
 * the node is missing, and with COVEY_INVALID_JSON if the data is not JSON. You may write after
 * either of those failures, to create or repair the value. */
covey_status covey_update_read(covey_update* update, covey_queue* queue, int64_t tag,
                               covey_request** out_request);
/* Publishes the JSON as covey_config_set does with a timeout of 0, if the node is still as the last
 * read found it. It fails with COVEY_SESSION_EXPIRED if the session of the first read has ended. */
covey_status covey_update_write(covey_update* update, const char* json, size_t json_size,
                                covey_queue* queue, int64_t tag, covey_request** out_request);
/* Releases the handle. A read or write that has been started goes on. */
void covey_update_release(covey_update* update);

/* ---- Views ---------------------------------------------------------------------------------- */

/* Each of these yields a view: loaded, kept up to date, and serving its last good entries through
 * outages. It may skip states, but never goes backwards. */

/* One entry, whose data is valid JSON, or none if the node is missing. With COVEY_CONFIG_REQUIRED
 * the request fails instead, with COVEY_NO_NODE or COVEY_INVALID_JSON. */
covey_status covey_config_watch(covey_client* client, const char* path, size_t path_size,
                                int32_t flags, int64_t timeout_ms, covey_queue* queue, int64_t tag,
                                covey_request** out_request);
/* One entry for each instance of the service. */
covey_status covey_registry_watch(covey_client* client, const char* root, size_t root_size,
                                  const char* name, size_t name_size, int64_t timeout_ms,
                                  covey_queue* queue, int64_t tag, covey_request** out_request);
/* One entry, whose data is the leader's name and whose czxid is its token, or none. */
covey_status covey_election_watch(covey_client* client, const char* path, size_t path_size,
                                  int64_t timeout_ms, covey_queue* queue, int64_t tag,
                                  covey_request** out_request);
/* One entry for each node of the branch, its root included. */
covey_status covey_subtree_watch(covey_client* client, const char* path, size_t path_size,
                                 int64_t timeout_ms, covey_queue* queue, int64_t tag,
                                 covey_request** out_request);
covey_status covey_request_take_view(covey_request* request, covey_view** out_view);

/* Rises from 1 whenever the entries, the staleness or the error change. */
int64_t covey_view_revision(covey_view* view);
/* Completes once the revision is above `revision`, or with COVEY_CLOSED. */
covey_status covey_view_await_change(covey_view* view, int64_t revision, covey_queue* queue,
                                     int64_t tag, covey_request** out_request);
/* Sends a COVEY_EVENT_VIEW to `queue` at once, and again whenever the revision rises. Take a
 * snapshot after each event. At most one of these events waits in the queue at a time. The request
 * completes only when it is cancelled, the view is released or the client stops. */
covey_status covey_view_follow(covey_view* view, covey_queue* queue, int64_t tag,
                               covey_request** out_request);
/* The view as it is now. If `since` is the revision of this view's previous snapshot, the new one
 * may be partial: it then has only the entries that changed. Pass 0 for all of them. */
covey_status covey_view_snapshot(covey_view* view, int64_t since, covey_snapshot** out_snapshot);
/* Stops the view and releases the handle. */
void covey_view_release(covey_view* view);

int64_t covey_snapshot_revision(const covey_snapshot* snapshot);
int32_t covey_snapshot_is_partial(const covey_snapshot* snapshot);
/* 1 if the client is cut off or closed, or has not read again since it was cut off. */
int32_t covey_snapshot_is_stale(const covey_snapshot* snapshot);
/* Why the newest state, or part of it, could not be used; or COVEY_OK and "". */
covey_status covey_snapshot_error(const covey_snapshot* snapshot);
const char* covey_snapshot_message(const covey_snapshot* snapshot);
/* In the order of their paths. */
size_t covey_snapshot_count(const covey_snapshot* snapshot);
const covey_entry* covey_snapshot_entry(const covey_snapshot* snapshot, size_t index);
void covey_snapshot_release(covey_snapshot* snapshot);

const char* covey_entry_path(const covey_entry* entry);
const char* covey_entry_data(const covey_entry* entry, size_t* out_size);
/* NULL in a partial snapshot, for an entry that has gone. */
const covey_stat* covey_entry_stat(const covey_entry* entry);
/* NULL outside a view of the registry. */
const covey_instance* covey_entry_instance(const covey_entry* entry);

/* ---- Local clusters ------------------------------------------------------------------------- */

/* Real server processes on loopback, numbered from 1, which end with the handle or with this
 * process. Each function here may block for a moment, and one with a timeout for that long. After
 * COVEY_TIMEOUT it can be repeated, so a caller that must stay responsive waits in slices.
 * covey_cluster_stop ends every wait with COVEY_CLOSED. On failure, an `out_message` that is not
 * NULL gets the cause, with the log of a server that has failed.
 *
 *   executable  covey  The path of the `covey` program, or a name to look for on PATH
 *   servers     3      Voters
 *   observers   0      Numbered after the voters
 *   directory          Holds the servers' files and is kept; by default a temporary one
 *
 * covey_cluster_start returns once every server is serving, or at once if the timeout is 0. */
covey_status covey_cluster_start(const covey_options* options, int64_t timeout_ms,
                                 covey_cluster** out_cluster, covey_text** out_message);
/* Kills the servers, removes a temporary directory and releases the handle. */
void covey_cluster_stop(covey_cluster* cluster);

enum { COVEY_ALL_SERVERS = 0 };

int32_t covey_cluster_size(covey_cluster* cluster);
/* "host:port", or with COVEY_ALL_SERVERS a string for covey_client_open. */
const char* covey_cluster_address(covey_cluster* cluster, int32_t server);
const char* covey_cluster_data_directory(covey_cluster* cluster, int32_t server);
/* Zero while it is not running. */
int32_t covey_cluster_pid(covey_cluster* cluster, int32_t server);
/* What the server has logged in all its runs. */
covey_status covey_cluster_log(covey_cluster* cluster, int32_t server, covey_text** out_log);

/* Until the server, or with COVEY_ALL_SERVERS each one that runs, has caught up with a leader. */
covey_status covey_cluster_wait(covey_cluster* cluster, int32_t server, int64_t timeout_ms,
                                covey_text** out_message);
/* Until a quorum confirms a leader. */
covey_status covey_cluster_leader(covey_cluster* cluster, int64_t timeout_ms, int32_t* out_server,
                                  covey_text** out_message);
/* SIGKILL; with COVEY_ALL_SERVERS, to all at once. */
covey_status covey_cluster_kill(covey_cluster* cluster, int32_t server, covey_text** out_message);
/* Starts the server on the same data and ports, killing it first if it runs, and waits for it as
 * covey_cluster_wait does unless the timeout is 0. Repeat that function, not this one. */
covey_status covey_cluster_restart(covey_cluster* cluster, int32_t server, int64_t timeout_ms,
                                   covey_text** out_message);
/* SIGSTOP and SIGCONT. */
covey_status covey_cluster_pause(covey_cluster* cluster, int32_t server, covey_text** out_message);
covey_status covey_cluster_resume(covey_cluster* cluster, int32_t server, covey_text** out_message);
/* Silently cuts these servers and sessions off from the other servers. Sessions that are not listed
 * still reach every server. Partitions add up. `out_partition` may be NULL. */
covey_status covey_cluster_partition(covey_cluster* cluster, const int32_t* servers,
                                     size_t server_count, const int64_t* sessions,
                                     size_t session_count, int64_t* out_partition,
                                     covey_text** out_message);
/* Heals one partition, or with 0 all of them. */
covey_status covey_cluster_heal(covey_cluster* cluster, int64_t partition,
                                covey_text** out_message);
/* Until a quorum has ended the session. */
covey_status covey_cluster_expire(covey_cluster* cluster, int64_t session, int64_t timeout_ms,
                                  covey_text** out_message);
/* The session's next request takes effect, but its connection is closed in place of the reply. */
covey_status covey_cluster_drop_next_reply(covey_cluster* cluster, int64_t session,
                                           int64_t timeout_ms, covey_text** out_message);

/* ---- An embedded server --------------------------------------------------------------------- */

/* Runs a standalone server or a member of an ensemble on threads of this process. Blocks while it
 * recovers its data and binds its ports; clientPort=0 picks a free one. `config_file` is a zoo.cfg
 * or NULL, and covey_options_add_setting overrides it. `out_message` is as for clusters. */
covey_status covey_server_start(const char* config_file, const covey_options* options,
                                covey_server** out_server, covey_text** out_message);
/* "host:port", for clients on this machine. */
const char* covey_server_address(covey_server* server);
/* Blocks until the server has first served. COVEY_TIMEOUT can be repeated. */
covey_status covey_server_wait(covey_server* server, int64_t timeout_ms, covey_text** out_message);
/* Blocks until it stops: COVEY_OK after covey_server_stop, or COVEY_SERVER_FAILED. */
covey_status covey_server_join(covey_server* server, int64_t timeout_ms, covey_text** out_message);
/* Blocks until its ports and data directory are free, ends every wait, and releases the handle. */
void covey_server_stop(covey_server* server);

#ifdef __cplusplus
}
#endif
#if defined(__GNUC__) && !defined(SWIG)
#pragma GCC visibility pop
#endif

/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif /* COVEY_H */
