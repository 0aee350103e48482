package io.covey;

import static io.covey.Abi.string;
import static io.covey.Abi.utf8;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The requests that read and write znodes. A fence or a watcher may be null. */
record ZnodeCalls(Connection connection, Hold fence) {
  Call<String> create(String path, byte[] data, CreateOption... options) {
    CreateOption merged = CreateOption.merge(options);
    return Call.of(
        (queue, tag, out) -> {
          try (NativeArguments arguments = new NativeArguments()) {
            long acl = arguments.acl(merged.acl);
            return Native.covey_client_create(
                client(),
                utf8(path),
                data,
                merged.flags,
                merged.ttlMillis,
                acl,
                hold(),
                queue,
                tag,
                out);
          }
        },
        ZnodeCalls::path);
  }

  Call<Stat> set(String path, byte[] data, int version) {
    return Call.of(
        (queue, tag, out) ->
            Native.covey_client_set(client(), utf8(path), data, version, hold(), queue, tag, out),
        ZnodeCalls::stat);
  }

  Call<Stat> put(String path, byte[] data) {
    return Call.of(
        (queue, tag, out) ->
            Native.covey_client_put(client(), utf8(path), data, hold(), queue, tag, out),
        ZnodeCalls::stat);
  }

  Call<Void> ensurePath(String path) {
    return Call.of(
        (queue, tag, out) ->
            Native.covey_client_ensure_path(client(), utf8(path), queue, tag, out));
  }

  Call<Void> delete(String path, int version) {
    return Call.of(
        (queue, tag, out) ->
            Native.covey_client_delete(client(), utf8(path), version, hold(), queue, tag, out));
  }

  Call<Void> deleteRecursively(String path, int version) {
    return Call.of(
        (queue, tag, out) ->
            Native.covey_client_delete_recursively(
                client(), utf8(path), version, hold(), queue, tag, out));
  }

  Call<List<OpResult>> transaction(List<Op> operations) {
    return Call.of(
        (queue, tag, out) -> {
          try (NativeArguments arguments = new NativeArguments()) {
            long transaction = arguments.transaction(operations);
            return Native.covey_client_commit(client(), transaction, hold(), queue, tag, out);
          }
        },
        result -> Abi.parts(result, ZnodeCalls::part));
  }

  Call<Node> get(String path, Watcher watcher) {
    return Call.of(
        (queue, tag, out) ->
            Native.covey_client_get(client(), utf8(path), handle(watcher), queue, tag, out),
        ZnodeCalls::node);
  }

  Call<Optional<Stat>> exists(String path, Watcher watcher) {
    return new Call<>(
        (queue, tag, out) ->
            Native.covey_client_exists(client(), utf8(path), handle(watcher), queue, tag, out),
        (request, result) ->
            Native.covey_result_status(result) == Native.COVEY_NO_NODE
                ? Optional.empty()
                : Optional.of(stat(Call.checked(result))),
        false);
  }

  Call<List<String>> children(String path, Watcher watcher) {
    return Call.of(
        (queue, tag, out) ->
            Native.covey_client_children(client(), utf8(path), handle(watcher), queue, tag, out),
        ZnodeCalls::names);
  }

  /** The page is not sorted again, because the next page continues the server's byte order. */
  Call<List<String>> childrenPage(String path, String after, int limit) {
    return Call.of(
        (queue, tag, out) ->
            Native.covey_client_children_page(
                client(), utf8(path), utf8(after), limit, queue, tag, out),
        result -> Collections.unmodifiableList(namesAsGiven(result)));
  }

  Call<Node> reconfigure(List<String> joining, List<Integer> leaving, long version) {
    byte[] lines = utf8(String.join(",", joining));
    byte[] ids = utf8(String.join(",", leaving.stream().map(Object::toString).toList()));
    return Call.of(
        (queue, tag, out) ->
            Native.covey_client_reconfigure(client(), lines, ids, version, queue, tag, out),
        ZnodeCalls::node);
  }

  Call<NodeAcl> getAcl(String path) {
    return Call.of(
        (queue, tag, out) -> Native.covey_client_get_acl(client(), utf8(path), queue, tag, out),
        result -> new NodeAcl(acl(result), stat(result)));
  }

  Call<Stat> setAcl(String path, List<Acl> acl, int version) {
    List<Acl> entries = List.copyOf(acl);
    return Call.of(
        (queue, tag, out) -> {
          try (NativeArguments arguments = new NativeArguments()) {
            return Native.covey_client_set_acl(
                client(), utf8(path), arguments.acl(entries), version, queue, tag, out);
          }
        },
        ZnodeCalls::stat);
  }

  Call<Void> sync() {
    return Call.of((queue, tag, out) -> Native.covey_client_sync(client(), queue, tag, out));
  }

  /** The subscription closes its watcher, and so does a failure. */
  Steps<Subscription> watch(String path, int flags, Consumer<? super WatchEvent> listener) {
    Watcher watcher = Watcher.forWatches(connection, listener);
    return Call.of(
            (queue, tag, out) ->
                Native.covey_client_watch(
                    client(), utf8(path), flags, watcher.handle, queue, tag, out))
        .then(
            outcome -> {
              try {
                outcome.get();
                return Steps.done(watcher);
              } catch (RuntimeException e) {
                watcher.close();
                throw e;
              }
            });
  }

  Call<Long> addToCounter(String path, long amount) {
    return Call.of(
        (queue, tag, out) ->
            Native.covey_counter_add(client(), utf8(path), amount, hold(), queue, tag, out),
        Native::covey_result_count);
  }

  Call<Long> getCounter(String path) {
    return Call.of(
        (queue, tag, out) -> Native.covey_counter_get(client(), utf8(path), queue, tag, out),
        Native::covey_result_count);
  }

  Call<List<String>> ephemerals(String prefix) {
    return Call.of(
        (queue, tag, out) ->
            Native.covey_client_ephemerals(client(), utf8(prefix), queue, tag, out),
        ZnodeCalls::names);
  }

  Call<Long> countDescendants(String path) {
    return Call.of(
        (queue, tag, out) ->
            Native.covey_client_count_descendants(client(), utf8(path), queue, tag, out),
        Native::covey_result_count);
  }

  Call<Void> authenticate(String scheme, String secret) {
    return Call.of(
        (queue, tag, out) ->
            Native.covey_client_authenticate(
                client(), utf8(scheme), utf8(secret), queue, tag, out));
  }

  Call<List<Identity>> whoAmI() {
    return Call.of(
        (queue, tag, out) -> Native.covey_client_who_am_i(client(), queue, tag, out),
        result -> acl(result).stream().map(who -> new Identity(who.scheme(), who.id())).toList());
  }

  static String path(long result) {
    return string(Native.covey_result_path(result));
  }

  /** Returns the last part of a path. */
  static String name(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  long client() {
    return connection.handle;
  }

  long hold() {
    return fence == null ? Abi.NULL : fence.fence();
  }

  private static long handle(Watcher watcher) {
    return watcher == null ? Abi.NULL : watcher.handle;
  }

  private static Node node(long result) {
    return new Node(Native.covey_result_data(result), stat(result));
  }

  private static Stat stat(long result) {
    return Stat.read(Native.covey_result_stat(result));
  }

  private static List<Acl> acl(long result) {
    return Acl.read(Native.covey_result_acl(result));
  }

  static List<String> names(long result) {
    List<String> names = namesAsGiven(result);
    names.sort(null);
    return Collections.unmodifiableList(names);
  }

  private static List<String> namesAsGiven(long result) {
    String joined = string(Native.joined_names(result));
    List<String> names = new ArrayList<>((int) Native.covey_result_name_count(result));
    for (int start = 0, end; (end = joined.indexOf('\0', start)) >= 0; start = end + 1) {
      names.add(joined.substring(start, end));
    }
    return names;
  }

  private static OpResult part(long part) {
    Status status = Status.of(Native.covey_result_status(part));
    return new OpResult(
        status, path(part), Native.covey_result_data(part), stat(part), names(part));
  }
}
