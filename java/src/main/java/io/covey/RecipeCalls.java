package io.covey;

import static io.covey.Abi.millis;
import static io.covey.Abi.output;
import static io.covey.Abi.utf8;

import io.covey.ViewEntries.Entry;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;

/** The requests that start recipes. */
record RecipeCalls(Connection connection) {
  static final String DEFAULT_REGISTRY = "/services";

  /** Waits for the servers as long as a read or write would, and for no other process. */
  private static final long TRY_ONCE = 0;

  /** Outlasts the session of a dead process that has the same id, at the default timeout. */
  private static final long REGISTER_MILLIS = 30_000;

  private static final long SUBTREE_MILLIS = 60_000;

  Call<Hold> lock(String path, boolean shared, Duration timeout) {
    int flags = shared ? Native.COVEY_LOCK_SHARED : 0;
    return hold(
        (queue, tag, out) ->
            Native.covey_lock_acquire(
                client(), utf8(path), millis(timeout), flags, queue, tag, out));
  }

  Call<Hold> semaphore(String path, int permits, Duration timeout) {
    return hold(
        (queue, tag, out) ->
            Native.covey_semaphore_acquire(
                client(), utf8(path), permits, millis(timeout), queue, tag, out));
  }

  Call<Hold> lead(String path, String name, Duration timeout) {
    return hold(
        (queue, tag, out) ->
            Native.covey_election_lead(
                client(), utf8(path), utf8(name), millis(timeout), queue, tag, out));
  }

  Call<Barrier> barrier(String path, int parties, Duration timeout) {
    return Call.waiting(
        (queue, tag, out) ->
            Native.covey_barrier_enter(
                client(), utf8(path), parties, millis(timeout), queue, tag, out),
        (request, result) ->
            new Barrier(
                connection,
                output(out -> Native.covey_request_take_barrier(request, out)),
                timeout));
  }

  Call<Registration> register(String root, Instance instance) {
    return Call.waiting(
        (queue, tag, out) -> {
          try (NativeArguments arguments = new NativeArguments()) {
            return Native.covey_registry_register(
                client(),
                utf8(root),
                arguments.instance(instance),
                REGISTER_MILLIS,
                queue,
                tag,
                out);
          }
        },
        (request, result) ->
            new Registration(
                connection,
                output(out -> Native.covey_request_take_registration(request, out)),
                ZnodeCalls.path(result)));
  }

  Call<Void> publish(String path, String json, int expected) {
    return Call.waiting(
        (queue, tag, out) ->
            Native.covey_config_set(
                client(), utf8(path), utf8(json), expected, TRY_ONCE, queue, tag, out));
  }

  <T> Call<Config<T>> config(String path, Codec<T> codec, T fallback) {
    var format = new Config.Format<>(path, Objects.requireNonNull(codec, "codec"), fallback);
    int flags = fallback == null ? Native.COVEY_CONFIG_REQUIRED : 0;
    return Call.waiting(
        (queue, tag, out) ->
            Native.covey_config_watch(client(), utf8(path), flags, TRY_ONCE, queue, tag, out),
        (request, result) -> Config.open(this, takeView(request), format));
  }

  /** Fails unless the node holds JSON. Its view ends with the request. */
  Call<Void> checkConfig(String path) {
    return Call.waiting(
        (queue, tag, out) ->
            Native.covey_config_watch(
                client(), utf8(path), Native.COVEY_CONFIG_REQUIRED, TRY_ONCE, queue, tag, out));
  }

  Call<View<List<Instance>>> watchService(String root, String name) {
    return view(
        (queue, tag, out) ->
            Native.covey_registry_watch(
                client(), utf8(root), utf8(name), TRY_ONCE, queue, tag, out),
        entries -> entries.stream().map(Entry::instance).toList());
  }

  Call<View<Optional<Leader>>> watchLeader(String path) {
    return view(
        (queue, tag, out) ->
            Native.covey_election_watch(client(), utf8(path), TRY_ONCE, queue, tag, out),
        entries -> entries.stream().findFirst().map(RecipeCalls::leader));
  }

  Call<View<SortedMap<String, Node>>> subtree(String path) {
    return view(
        (queue, tag, out) ->
            Native.covey_subtree_watch(client(), utf8(path), SUBTREE_MILLIS, queue, tag, out),
        RecipeCalls::nodes);
  }

  private long client() {
    return connection.handle;
  }

  private Call<Hold> hold(Call.Starter starter) {
    return Call.waiting(
        starter,
        (request, result) ->
            new Hold(
                connection,
                output(out -> Native.covey_request_take_hold(request, out)),
                ZnodeCalls.path(result)));
  }

  private <T> Call<View<T>> view(Call.Starter starter, Function<Collection<Entry>, T> decoder) {
    return Call.waiting(
        starter, (request, result) -> new View<>(connection, takeView(request), decoder));
  }

  private static long takeView(long request) {
    return output(out -> Native.covey_request_take_view(request, out));
  }

  private static Leader leader(Entry entry) {
    Node node = entry.node();
    return new Leader(Objects.requireNonNullElse(node.text(), ""), node.stat().czxid());
  }

  private static SortedMap<String, Node> nodes(Collection<Entry> entries) {
    SortedMap<String, Node> nodes = new TreeMap<>();
    entries.forEach(entry -> nodes.put(entry.path(), entry.node()));
    return Collections.unmodifiableSortedMap(nodes);
  }
}
