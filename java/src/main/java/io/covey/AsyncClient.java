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
 * A {@link Client}'s calls, returning futures. Reads and writes take effect in the order in which
 * they were started.
 *
 * <p>Futures complete in no particular order, on a fork-join pool of the client's or on {@link
 * ClientBuilder#executor}. On that pool a dependent action may join other futures and make blocking
 * calls to Covey. Cancelling the future of a lock, permit, term or barrier withdraws from it.
 */
public final class AsyncClient extends AsyncWrites {
  AsyncClient(Connection connection) {
    super(connection, null);
  }

  /** As {@link Client#fenced}. */
  public AsyncWrites fenced(Hold hold) {
    return new AsyncWrites(connection, Objects.requireNonNull(hold, "hold"));
  }

  /**
   * Takes a lock, starts the work, and releases the lock when the work's stage ends. The result is
   * the work's, or a {@link LockLostException} if the lock was lost meanwhile. Cancelling it ends
   * the wait for the lock, but work that has begun keeps the lock to its end.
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

  /** As {@link Client#lock}. */
  public CompletableFuture<Hold> lock(String path, Duration timeout) {
    return connection.submit(Hold.lock(connection, path, false, timeout));
  }

  /** As {@link Client#sharedLock}. */
  public CompletableFuture<Hold> sharedLock(String path, Duration timeout) {
    return connection.submit(Hold.lock(connection, path, true, timeout));
  }

  /** As {@link Client#semaphore}. */
  public CompletableFuture<Hold> semaphore(String path, int permits, Duration timeout) {
    return connection.submit(Hold.semaphore(connection, path, permits, timeout));
  }

  /** As {@link Election#lead}. */
  public CompletableFuture<Hold> lead(String path, String name, Duration timeout) {
    return connection.submit(Hold.lead(connection, path, name, timeout));
  }

  /** As {@link Client#barrier}. */
  public CompletableFuture<Barrier> barrier(String path, int parties, Duration timeout) {
    return connection.submit(Barrier.enter(connection, path, parties, timeout));
  }

  /** As {@link Registry#register(Instance)}, under {@code /services}. */
  public CompletableFuture<Registration> register(Instance instance) {
    return connection.submit(Registration.register(connection, Registry.DEFAULT_ROOT, instance));
  }

  /** As {@link Client#subtree}. */
  public CompletableFuture<View<SortedMap<String, Node>>> subtree(String path) {
    return connection.submit(View.subtree(connection, path));
  }

  /** As {@link Client#get(String)}. */
  public CompletableFuture<Node> get(String path) {
    return get(path, null);
  }

  /** As {@link Client#get(String, Watcher)}. */
  public CompletableFuture<Node> get(String path, Watcher watcher) {
    return connection.submit(znodes.get(path, watcher));
  }

  /** As {@link Client#exists(String)}. */
  public CompletableFuture<Optional<Stat>> exists(String path) {
    return exists(path, null);
  }

  /** As {@link Client#exists(String, Watcher)}. */
  public CompletableFuture<Optional<Stat>> exists(String path, Watcher watcher) {
    return connection.submit(znodes.exists(path, watcher));
  }

  /** As {@link Client#children(String)}. */
  public CompletableFuture<List<String>> children(String path) {
    return children(path, null);
  }

  /** As {@link Client#children(String, Watcher)}. */
  public CompletableFuture<List<String>> children(String path, Watcher watcher) {
    return connection.submit(znodes.children(path, watcher));
  }

  /** As {@link Client#childrenPage}. */
  public CompletableFuture<List<String>> childrenPage(String path, String after, int limit) {
    return connection.submit(znodes.childrenPage(path, after, limit));
  }

  /** As {@link Client#reconfigure}. */
  public CompletableFuture<Node> reconfigure(
      List<String> joining, List<Integer> leaving, long version) {
    return connection.submit(znodes.reconfigure(joining, leaving, version));
  }

  /** As {@link Client#getAcl}. */
  public CompletableFuture<NodeAcl> getAcl(String path) {
    return connection.submit(znodes.getAcl(path));
  }

  /** As {@link Client#setAcl(String, List)}. */
  public CompletableFuture<Stat> setAcl(String path, List<Acl> acl) {
    return setAcl(path, acl, Covey.ANY_VERSION);
  }

  /** As {@link Client#setAcl(String, List, int)}. */
  public CompletableFuture<Stat> setAcl(String path, List<Acl> acl, int version) {
    return connection.submit(znodes.setAcl(path, acl, version));
  }

  /** As {@link Client#sync}. */
  public CompletableFuture<Void> sync() {
    return connection.submit(znodes.sync());
  }

  /** As {@link Client#ephemerals}. */
  public CompletableFuture<List<String>> ephemerals(String prefix) {
    return connection.submit(znodes.ephemerals(prefix));
  }

  /** As {@link Client#countDescendants}. */
  public CompletableFuture<Long> countDescendants(String path) {
    return connection.submit(znodes.countDescendants(path));
  }
}
