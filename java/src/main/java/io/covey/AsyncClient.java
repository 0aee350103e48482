package io.covey;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;

/**
 * The calls of a {@link Client}, in a form that returns futures. Reads and writes take effect in
 * the order in which they were started.
 *
 * <p>Futures complete in no particular order, on the client's own fork-join pool or on {@link
 * ClientBuilder#executor}. On the client's pool, a dependent action may join other futures and make
 * blocking calls to Covey. Cancelling the future of a lock, permit, term or barrier withdraws the
 * request.
 */
public final class AsyncClient extends AsyncWrites {
  AsyncClient(Connection connection) {
    super(connection, null);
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

  /** Does what {@link Client#lock} does, without blocking. */
  public CompletableFuture<Hold> lock(String path, Duration timeout) {
    return connection.submit(Hold.lock(connection, path, false, timeout));
  }

  /** Does what {@link Client#sharedLock} does, without blocking. */
  public CompletableFuture<Hold> sharedLock(String path, Duration timeout) {
    return connection.submit(Hold.lock(connection, path, true, timeout));
  }

  /** Does what {@link Client#semaphore} does, without blocking. */
  public CompletableFuture<Hold> semaphore(String path, int permits, Duration timeout) {
    return connection.submit(Hold.semaphore(connection, path, permits, timeout));
  }

  /** Does what {@link Election#lead} does, without blocking. */
  public CompletableFuture<Hold> lead(String path, String name, Duration timeout) {
    return connection.submit(Hold.lead(connection, path, name, timeout));
  }

  /** Does what {@link Client#barrier} does, without blocking. */
  public CompletableFuture<Barrier> barrier(String path, int parties, Duration timeout) {
    return connection.submit(Barrier.enter(connection, path, parties, timeout));
  }

  /**
   * Does what {@link Registry#register(Instance)} does under {@code /services}, without blocking.
   */
  public CompletableFuture<Registration> register(Instance instance) {
    return connection.submit(Registration.register(connection, Registry.DEFAULT_ROOT, instance));
  }

  /** Does what {@link Client#subtree} does, without blocking. */
  public CompletableFuture<View<SortedMap<String, Node>>> subtree(String path) {
    return connection.submit(View.subtree(connection, path));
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
}
