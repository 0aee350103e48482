package io.covey;

import static io.covey.Abi.utf8;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * A typed value that is stored in one node, in its codec's format. A config never publishes a value
 * that its codec cannot read. If another program writes such a value, the config keeps its last
 * good value and logs a warning, and {@link #error} gives the reason.
 *
 * @param <T> the type of the value
 */
public final class Config<T> extends View<T> {
  /** The version of a config whose node is missing. */
  public static final int MISSING = Native.COVEY_CONFIG_MISSING;

  private final ConfigFormat<T> format;
  private final boolean cached;
  private volatile int version;

  private Config(Connection connection, long handle, ConfigFormat<T> format, boolean cached) {
    super(connection, handle, ViewEntries.byPath(ViewEntries::node, format.decoder()));
    this.format = format;
    this.cached = cached;
  }

  /** The cache may be null. */
  static <T> Steps<Config<T>> open(Connection connection, ConfigFormat<T> format, Path cache) {
    long client = connection.handle;
    byte[] path = utf8(format.path());
    int flags = format.flags() | (format.fallback() == null ? Native.COVEY_CONFIG_REQUIRED : 0);
    Call.Starter starter =
        (queue, tag, out) ->
            cache == null
                ? Native.covey_config_watch(client, path, flags, Call.TRY_ONCE, queue, tag, out)
                : Native.covey_config_watch_cached(
                    client, path, flags, utf8(cache.toString()), Call.TRY_ONCE, queue, tag, out);
    return Call.yielding(
            starter,
            Native::covey_request_take_view,
            (view, result) -> new Config<>(connection, view, format, cache != null))
        .then(opened -> Steps.done(opened.get().startDecoding()));
  }

  static <T> Call<Void> write(ZnodeCalls znodes, ConfigFormat<T> format, T value, int expected) {
    return writeBytes(znodes, format, () -> utf8(format.encode(value)), expected);
  }

  private static Call<Void> writeBytes(
      ZnodeCalls znodes, ConfigFormat<?> format, Supplier<byte[]> data, int expected) {
    return Call.waiting(
        (queue, tag, out) ->
            Native.covey_config_write(
                znodes.client(),
                utf8(format.path()),
                data.get(),
                expected,
                format.flags(),
                znodes.hold(),
                Call.TRY_ONCE,
                queue,
                tag,
                out));
  }

  /**
   * Returns the node's version of the newest good value, or {@link #MISSING}. For a conditional
   * {@link #set(Object, int)}, call this before {@link #value}.
   */
  public int version() {
    read();
    return version;
  }

  /** Publishes a value, creating the node and its parents. {@link #value} then shows it. */
  public void set(T value) {
    set(value, Covey.ANY_VERSION);
  }

  /**
   * Publishes a value if the node has this {@link #version}.
   *
   * @throws ConflictException if the node has another version
   */
  public void set(T value, int version) {
    setting(value, version, null).run(connection);
  }

  /**
   * Publishes a value only while the hold is held. The version may be {@link Covey#ANY_VERSION}.
   */
  public void set(T value, int version, Hold fence) {
    setting(value, version, Objects.requireNonNull(fence, "fence")).run(connection);
  }

  /**
   * Applies the function to the stored value, publishes the result and returns it. If another
   * process changes the value meanwhile, this backs off and applies the function again.
   *
   * <p>JSON keys that the codec does not know stay in the node. If the stored value is broken or
   * refused, the function gets the last good value, so an update repairs the node. If the session
   * in which the update began ends, it fails with {@link Status#SESSION_EXPIRED} and writes
   * nothing.
   */
  public T update(UnaryOperator<T> change) {
    return new Update(change, null).read().run(connection);
  }

  /** Does what {@link #update(UnaryOperator)} does, only while the hold is held. */
  public T update(UnaryOperator<T> change, Hold fence) {
    return new Update(change, Objects.requireNonNull(fence, "fence")).read().run(connection);
  }

  /**
   * Returns the last {@code limit} stored values that the servers still have, with the newest last.
   * Those that the codec refuses are left out.
   */
  public List<Revision<T>> history(int limit) {
    return revisions(limit).run(connection);
  }

  /** Publishes the value of the revision with this zxid again, byte for byte, and returns it. */
  public T rollback(long zxid) {
    return rollingBack(zxid).run(connection);
  }

  /** Does what {@link #history} does, without blocking. */
  public CompletableFuture<List<Revision<T>>> historyAsync(int limit) {
    return connection.submit(() -> revisions(limit));
  }

  /** Does what {@link #rollback} does, without blocking. */
  public CompletableFuture<T> rollbackAsync(long zxid) {
    return connection.submit(() -> rollingBack(zxid));
  }

  /** Does what {@link #set(Object)} does, without blocking. */
  public CompletableFuture<Void> setAsync(T value) {
    return setAsync(value, Covey.ANY_VERSION);
  }

  /** Does what {@link #set(Object, int)} does, without blocking. */
  public CompletableFuture<Void> setAsync(T value, int version) {
    return connection.submit(() -> setting(value, version, null));
  }

  /** Does what {@link #set(Object, int, Hold)} does, without blocking. */
  public CompletableFuture<Void> setAsync(T value, int version, Hold fence) {
    Objects.requireNonNull(fence, "fence");
    return connection.submit(() -> setting(value, version, fence));
  }

  /** Does what {@link #update(UnaryOperator)} does, without blocking. */
  public CompletableFuture<T> updateAsync(UnaryOperator<T> change) {
    return connection.submit(() -> new Update(change, null).read());
  }

  /** Does what {@link #update(UnaryOperator, Hold)} does, without blocking. */
  public CompletableFuture<T> updateAsync(UnaryOperator<T> change, Hold fence) {
    Objects.requireNonNull(fence, "fence");
    return connection.submit(() -> new Update(change, fence).read());
  }

  @Override
  void accepted(long snapshot) {
    long stat = Native.covey_entry_stat(Native.covey_snapshot_entry(snapshot, 0));
    version = stat == Abi.NULL ? MISSING : Native.covey_stat_version(stat);
    if (cached) { // The library logs a failure.
      Native.covey_view_save(handle, snapshot, Abi.NULL, 0, null);
    }
  }

  /** Decodes each value as it arrives, so the last good one is known even if nobody reads it. */
  private Config<T> startDecoding() {
    try {
      CoveyException error = read().error();
      if (error != null) {
        throw error;
      }
      follow(connection.decoders(), state -> null, state -> {});
      return this;
    } catch (RuntimeException e) {
      discard();
      throw e;
    }
  }

  private Steps<Void> setting(T value, int expected, Hold fence) {
    checkOpen();
    return write(new ZnodeCalls(connection, fence), format, value, expected)
        .andThen(() -> published(null));
  }

  private Call<List<Batch>> stored(long through, int limit) {
    checkOpen();
    return new Call<>(
        (queue, tag, out) ->
            Native.covey_node_history(
                connection.handle,
                utf8(format.path()),
                through,
                limit,
                ViewCalls.LOAD_TIMEOUT_MILLIS,
                queue,
                tag,
                out),
        (request, result) -> Batch.readAll(Call.checked(result)),
        true);
  }

  private Steps<List<Revision<T>>> revisions(int limit) {
    return stored(-1, limit)
        .then(
            outcome -> {
              List<Revision<T>> revisions = new ArrayList<>();
              for (Batch batch : outcome.get()) {
                Change change = batch.changes().get(0);
                try {
                  T value = format.decode(change.data());
                  revisions.add(
                      new Revision<>(batch.zxid(), batch.time(), change.stat().version(), value));
                } catch (CoveyException e) {
                  // The codec refuses this value.
                }
              }
              return Steps.done(List.copyOf(revisions));
            });
  }

  private Steps<T> rollingBack(long zxid) {
    return stored(zxid, 1)
        .then(
            outcome -> {
              List<Batch> stored = outcome.get();
              if (stored.isEmpty()) {
                throw new HistoryTrimmedException(
                    "the history has no value of %s up to zxid %#x".formatted(format.path(), zxid));
              }
              if (stored.get(0).zxid() != zxid) {
                throw new IllegalArgumentException(
                    "zxid %#x is not that of a revision of %s".formatted(zxid, format.path()));
              }
              byte[] data = stored.get(0).changes().get(0).data();
              T value = format.decode(data);
              return writeBytes(
                      new ZnodeCalls(connection, null), format, () -> data, Covey.ANY_VERSION)
                  .andThen(() -> published(value));
            });
  }

  private <R> Steps<R> published(R result) {
    read(); // Decode this value now, before a bad one can replace it.
    return Steps.done(result);
  }

  private void checkOpen() {
    if (isClosed()) {
      throw new ClosedException("the config is closed");
    }
  }

  /** One compare-and-set loop. The step that ends it releases its handle. */
  private final class Update {
    private final UnaryOperator<T> change;
    private final long update;

    Update(UnaryOperator<T> change, Hold fence) {
      long hold = new ZnodeCalls(connection, fence).hold();
      this.change = change;
      update =
          Abi.output(
              out -> Native.covey_update_create(connection.handle, utf8(format.path()), out));
      int status = Native.covey_update_configure(update, format.flags(), hold);
      if (status != Native.COVEY_OK) {
        Native.covey_update_release(update);
        throw Abi.failure(status, null);
      }
    }

    Steps<T> read() {
      Call.Starter read = (queue, tag, out) -> Native.covey_update_read(update, queue, tag, out);
      return step(Call.of(read, Native::covey_result_data), this::write);
    }

    private Steps<T> write(Supplier<byte[]> read) {
      byte[] stored = null;
      T old;
      try {
        stored = read.get();
        old = format.decode(stored);
      } catch (NoNodeException e) {
        old = format.copy(format.missing());
      } catch (CoveyException e) {
        if (e.status() != Status.INVALID_JSON) {
          throw e;
        }
        old = format.copy(value());
      }
      T next = change.apply(old);
      byte[] data = utf8(stored == null ? format.encode(next) : format.encodeOver(stored, next));
      checkOpen();
      return step(
          Call.waiting(
              (queue, tag, out) -> Native.covey_update_write(update, data, queue, tag, out)),
          written -> {
            try {
              written.get();
              return published(next);
            } catch (ConflictException e) { // Another writer changed the node after it was read.
              return read();
            }
          });
    }

    private <A> Steps<T> step(Call<A> call, Steps.Continuation<A, T> continuation) {
      return call.then(
          outcome -> {
            Steps<T> rest = null;
            try {
              rest = continuation.apply(outcome);
              return rest;
            } finally {
              if (!(rest instanceof Steps.Next)) {
                Native.covey_update_release(update);
              }
            }
          });
    }
  }
}
