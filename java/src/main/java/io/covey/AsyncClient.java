package io.covey;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The calls of a {@link Client}, in a form that returns futures. Reads and writes take effect in
 * the order in which they were started.
 *
 * <p>Futures complete in no particular order, on the client's own fork-join pool or on {@link
 * ClientBuilder#executor}. On the client's pool, a dependent action may join other futures and make
 * blocking calls to Covey. Cancelling the future of a call that waits, such as for a lock or a job,
 * withdraws the request.
 *
 * <p>What a call opens, such as a {@link Hold} or a {@link Config}, is the same as the blocking
 * client's. Each of its methods that blocks has a twin whose name ends in {@code Async}.
 */
public final class AsyncClient extends AsyncWrites {
  private final ViewCalls views;

  AsyncClient(Connection connection) {
    super(connection, null);
    views = new ViewCalls(connection);
  }

  /** Returns fenced writes as {@link Client#fenced} does, in a form that returns futures. */
  public AsyncWrites fenced(Hold hold) {
    return new AsyncWrites(connection, Objects.requireNonNull(hold, "hold"));
  }

  /**
   * Acquires a lock, starts the work, and releases the lock when the work's stage completes. The
   * future has the work's result, or a {@link LockLostException} if the lock was lost meanwhile.
   * Cancelling the future ends the wait for the lock, but work that has begun keeps the lock until
   * it ends.
   */
  public <T> CompletableFuture<T> withLock(
      String path, Duration timeout, Function<? super Hold, ? extends CompletionStage<T>> work) {
    Objects.requireNonNull(work, "work");
    CompletableFuture<Hold> acquired = lock(path, timeout);
    // Only a copy is handed out, because cancelling a stage would skip the release that it runs.
    CompletableFuture<T> result = acquired.thenCompose(hold -> runAndRelease(hold, work)).copy();
    result.whenComplete((value, failure) -> acquired.cancel(false));
    return result;
  }

  private static <T> CompletableFuture<T> runAndRelease(
      Hold hold, Function<? super Hold, ? extends CompletionStage<T>> work) {
    CompletableFuture<T> done = CompletableFuture.completedFuture(hold).thenCompose(work::apply);
    return done.handle((value, failure) -> hold.closeAsync())
        .thenCompose(released -> released)
        .handle(
            (nothing, lost) -> {
              T value = done.join(); // The work's own failure comes first.
              if (lost != null) {
                throw lost instanceof CompletionException e ? e : new CompletionException(lost);
              }
              return value;
            });
  }

  /** Does what {@link Client#lock(String, Duration)} does, without blocking. */
  public CompletableFuture<Hold> lock(String path, Duration timeout) {
    return lock(List.of(path), timeout);
  }

  /** Does what {@link Client#lock(String, Duration, LockOption...)} does, without blocking. */
  public CompletableFuture<Hold> lock(String path, Duration timeout, LockOption... options) {
    return lock(List.of(path), timeout, options);
  }

  /** Does what {@link Client#lock(List, Duration, LockOption...)} does, without blocking. */
  public CompletableFuture<Hold> lock(List<String> paths, Duration timeout, LockOption... options) {
    return connection.submit(Hold.lock(connection, paths, timeout, null, options));
  }

  /** Does what {@link Client#sharedLock} does, without blocking. */
  public CompletableFuture<Hold> sharedLock(String path, Duration timeout) {
    return lock(path, timeout, LockOption.SHARED);
  }

  /** Does what {@link Client#contenders} does, without blocking. */
  public CompletableFuture<List<Contender>> contenders(String path) {
    return connection.submit(Contender.list(connection, path));
  }

  /** Does what {@link Client#semaphore} does, without blocking. */
  public CompletableFuture<Hold> semaphore(String path, int permits, Duration timeout) {
    return connection.submit(Hold.semaphore(connection, path, permits, timeout));
  }

  /** Does what {@link Client#election} does, in a form that returns futures. */
  public AsyncElection election(String path, String name) {
    return new AsyncElection(connection, path, name);
  }

  /** Does what {@link Election#lead} does, without blocking. */
  public CompletableFuture<Hold> lead(String path, String name, Duration timeout) {
    return election(path, name).lead(timeout);
  }

  /** Does what {@link Client#barrier} does, without blocking. */
  public CompletableFuture<Barrier> barrier(String path, int parties, Duration timeout) {
    return connection.submit(Barrier.enter(connection, path, parties, timeout));
  }

  /** Does what {@link Client#queue} does, in a form that returns futures. */
  public AsyncJobQueue queue(String path) {
    return new AsyncJobQueue(connection, path);
  }

  /** Does what {@link Client#partitions} does, without blocking. */
  public CompletableFuture<Partitions> partitions(String path, int count, String name) {
    return connection.submit(Partitions.join(connection, path, count, name));
  }

  /** Does what {@link Client#group} does, without blocking. */
  public CompletableFuture<View<SortedMap<String, Node>>> group(
      String path, String name, byte[] data) {
    return connection.submit(views.group(path, name, data));
  }

  /** Does what {@link Client#keep} does, without blocking. */
  public CompletableFuture<KeptNode> keep(String path, byte[] data) {
    return connection.submit(KeptNode.keep(connection, path, data));
  }

  /** Does what {@link Client#registry()} does, in a form that returns futures. */
  public AsyncRegistry registry() {
    return registry(RegistryCalls.DEFAULT_ROOT);
  }

  /** Does what {@link Client#registry(String)} does, in a form that returns futures. */
  public AsyncRegistry registry(String root) {
    return new AsyncRegistry(connection, root);
  }

  /** Registers an instance under {@code /services}, without blocking. */
  public CompletableFuture<Registration> register(Instance instance) {
    return registry().register(instance);
  }

  /** Does what {@link Client#config(String, Codec)} does, without blocking. */
  public <T> CompletableFuture<Config<T>> config(String path, Codec<T> codec) {
    return open(new ConfigFormat<>(path, codec, null), null);
  }

  /** Does what {@link Client#config(String, Codec, Object)} does, without blocking. */
  public <T> CompletableFuture<Config<T>> config(String path, Codec<T> codec, T fallback) {
    return open(
        new ConfigFormat<>(path, codec, Objects.requireNonNull(fallback, "fallback")), null);
  }

  /** Does what {@link Client#cachedConfig(String, Codec, Path)} does, without blocking. */
  public <T> CompletableFuture<Config<T>> cachedConfig(String path, Codec<T> codec, Path cache) {
    return open(new ConfigFormat<>(path, codec, null), Objects.requireNonNull(cache, "cache"));
  }

  /** Does what {@link Client#cachedConfig(String, Codec, Path, Object)} does, without blocking. */
  public <T> CompletableFuture<Config<T>> cachedConfig(
      String path, Codec<T> codec, Path cache, T fallback) {
    Objects.requireNonNull(fallback, "fallback");
    return open(new ConfigFormat<>(path, codec, fallback), Objects.requireNonNull(cache, "cache"));
  }

  private <T> CompletableFuture<Config<T>> open(ConfigFormat<T> format, Path cache) {
    return connection.submit(() -> Config.open(connection, format, cache));
  }

  /** Does what {@link Client#setConfig} does, without blocking. */
  public <T> CompletableFuture<Void> setConfig(String path, Codec<T> codec, T value) {
    return connection.submit(
        Config.write(znodes, new ConfigFormat<>(path, codec, null), value, Covey.ANY_VERSION));
  }

  /** Does what {@link Client#node} does, without blocking. */
  public CompletableFuture<View<Optional<Node>>> node(String path) {
    return connection.submit(views.node(path));
  }

  /** Does what {@link Client#childrenView} does, without blocking. */
  public CompletableFuture<View<SortedMap<String, Node>>> childrenView(String path) {
    return connection.submit(views.children(path));
  }

  /** Does what {@link Client#subtree} does, without blocking. */
  public CompletableFuture<View<SortedMap<String, Node>>> subtree(String path) {
    return connection.submit(views.subtree(path));
  }

  /** Does what {@link Client#feed(String)} does, without blocking. */
  public CompletableFuture<Feed> feed(String path) {
    return connection.submit(Feed.open(connection, path));
  }

  /** Does what {@link Client#feed(String, long)} does, without blocking. */
  public CompletableFuture<Feed> feed(String path, long since) {
    return connection.submit(Feed.open(connection, path, since));
  }

  /**
   * Does what {@link Client#ensurePath} does, without blocking. Later calls may overtake its steps.
   */
  public CompletableFuture<Void> ensurePath(String path) {
    return connection.submit(znodes.ensurePath(path));
  }

  /** Does what {@link Client#get(String)} does, without blocking. */
  public CompletableFuture<Node> get(String path) {
    return get(path, null);
  }

  /** Does what {@link Client#get(String, Watcher)} does, without blocking. */
  public CompletableFuture<Node> get(String path, Watcher watcher) {
    return connection.submit(znodes.get(path, watcher));
  }

  /** Does what {@link Client#exists(String)} does, without blocking. */
  public CompletableFuture<Optional<Stat>> exists(String path) {
    return exists(path, null);
  }

  /** Does what {@link Client#exists(String, Watcher)} does, without blocking. */
  public CompletableFuture<Optional<Stat>> exists(String path, Watcher watcher) {
    return connection.submit(znodes.exists(path, watcher));
  }

  /** Does what {@link Client#children(String)} does, without blocking. */
  public CompletableFuture<List<String>> children(String path) {
    return children(path, null);
  }

  /** Does what {@link Client#children(String, Watcher)} does, without blocking. */
  public CompletableFuture<List<String>> children(String path, Watcher watcher) {
    return connection.submit(znodes.children(path, watcher));
  }

  /** Does what {@link Client#childrenPage} does, without blocking. */
  public CompletableFuture<List<String>> childrenPage(String path, String after, int limit) {
    return connection.submit(znodes.childrenPage(path, after, limit));
  }

  /** Does what {@link Client#reconfigure} does, without blocking. */
  public CompletableFuture<Node> reconfigure(
      List<String> joining, List<Integer> leaving, long version) {
    return connection.submit(znodes.reconfigure(joining, leaving, version));
  }

  /** Does what {@link Client#getAcl} does, without blocking. */
  public CompletableFuture<NodeAcl> getAcl(String path) {
    return connection.submit(znodes.getAcl(path));
  }

  /** Does what {@link Client#setAcl(String, List)} does, without blocking. */
  public CompletableFuture<Stat> setAcl(String path, List<Acl> acl) {
    return setAcl(path, acl, Covey.ANY_VERSION);
  }

  /** Does what {@link Client#setAcl(String, List, int)} does, without blocking. */
  public CompletableFuture<Stat> setAcl(String path, List<Acl> acl, int version) {
    return connection.submit(znodes.setAcl(path, acl, version));
  }

  /** Does what {@link Client#sync} does, without blocking. */
  public CompletableFuture<Void> sync() {
    return connection.submit(znodes.sync());
  }

  /** Does what {@link Client#ephemerals} does, without blocking. */
  public CompletableFuture<List<String>> ephemerals(String prefix) {
    return connection.submit(znodes.ephemerals(prefix));
  }

  /** Does what {@link Client#countDescendants} does, without blocking. */
  public CompletableFuture<Long> countDescendants(String path) {
    return connection.submit(znodes.countDescendants(path));
  }

  /** Does what {@link Client#watch} does, without blocking. */
  public CompletableFuture<Subscription> watch(String path, Consumer<? super WatchEvent> listener) {
    return connection.submit(() -> znodes.watch(path, 0, listener));
  }

  /** Does what {@link Client#watchRecursively} does, without blocking. */
  public CompletableFuture<Subscription> watchRecursively(
      String path, Consumer<? super WatchEvent> listener) {
    return connection.submit(() -> znodes.watch(path, Native.COVEY_RECURSIVE, listener));
  }

  /** Does what {@link Client#watcher} does. It never blocks. */
  public Watcher watcher(Consumer<? super WatchEvent> listener) {
    return Watcher.forWatches(connection, listener);
  }

  /** Does what {@link Client#authenticate} does, without blocking. */
  public CompletableFuture<Void> authenticate(String scheme, String secret) {
    return connection.submit(znodes.authenticate(scheme, secret));
  }

  /** Does what {@link Client#whoAmI} does, without blocking. */
  public CompletableFuture<List<Identity>> whoAmI() {
    return connection.submit(znodes.whoAmI());
  }

  /** Does what {@link Client#state} does. It never blocks. */
  public State state() {
    return connection.state();
  }

  /** Does what {@link Client#onStateChange} does. It never blocks. */
  public Subscription onStateChange(Consumer<? super State> listener) {
    return Watcher.forStates(connection, listener);
  }

  /** Does what {@link Client#sessionId} does. It never blocks. */
  public long sessionId() {
    return connection.sessionId();
  }

  /** Does what {@link Client#sessionTimeout} does. It never blocks. */
  public Duration sessionTimeout() {
    return connection.sessionTimeout();
  }

  /** Does what {@link Client#server} does. It never blocks. */
  public Optional<String> server() {
    return connection.server();
  }

  /** Does what {@link Client#close} does, without blocking. */
  public CompletableFuture<Void> close() {
    return CompletableFuture.runAsync(
        connection::close, task -> EventLoop.startDaemon("covey-close", task));
  }
}
