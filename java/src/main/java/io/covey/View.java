package io.covey;

import io.covey.ViewEntries.Entry;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * A value that follows the servers. A view is already loaded when it opens, and it keeps its last
 * good value through outages, bad data and closing. It may skip values, but never goes backwards.
 *
 * @param <T> the type of the value
 */
public sealed class View<T> extends Resource implements AutoCloseable permits Config {
  /** The view at one moment. Each new value has a higher generation. */
  record ViewState<T>(
      T value, long generation, long revision, boolean stale, CoveyException error) {}

  private static final long SUBTREE_TIMEOUT_MILLIS = 60_000;

  /** Before Java 24, a monitor would pin a virtual thread while it decodes or logs. */
  private final Lock lock = new ReentrantLock();

  private final ViewEntries entries = new ViewEntries();
  private final Function<Collection<Entry>, T> decoder;
  private T value;
  private long generation;
  private CoveyException decodeError;

  /** The decoder throws a CoveyException if it cannot make a value from the entries. */
  View(Connection connection, long handle, Function<Collection<Entry>, T> decoder) {
    super(connection, handle, Native::covey_view_release);
    this.decoder = decoder;
  }

  static <T> Call<View<T>> open(
      Connection connection, Call.Starter starter, Function<Collection<Entry>, T> decoder) {
    return Call.yielding(
        starter,
        Native::covey_request_take_view,
        (view, result) -> new View<>(connection, view, decoder));
  }

  static Call<View<SortedMap<String, Node>>> subtree(Connection connection, String path) {
    Call.Starter starter =
        (queue, tag, out) ->
            Native.covey_subtree_watch(
                connection.handle, Abi.utf8(path), SUBTREE_TIMEOUT_MILLIS, queue, tag, out);
    return open(connection, starter, View::nodesByPath);
  }

  private static SortedMap<String, Node> nodesByPath(Collection<Entry> entries) {
    SortedMap<String, Node> nodes = new TreeMap<>();
    entries.forEach(entry -> nodes.put(entry.path(), entry.node()));
    return Collections.unmodifiableSortedMap(nodes);
  }

  /** Returns the newest good value. This asks no server. */
  public T value() {
    return read().value();
  }

  /**
   * Returns whether the value may be out of date, because the client is cut off or the view is
   * closed.
   */
  public boolean stale() {
    return read().stale();
  }

  /** Returns the reason why the newest state, or a part of it, could not be used. */
  public Optional<CoveyException> error() {
    return Optional.ofNullable(read().error());
  }

  /**
   * Passes the current value to the listener, and then each new one. Listeners run in order on the
   * client's listener thread. A slow listener skips to the newest value.
   */
  public Subscription onChange(Consumer<? super T> listener) {
    return follow(connection.listeners, Objects.requireNonNull(listener, "listener"));
  }

  /**
   * Waits for a value that meets the condition, and returns it.
   *
   * @throws TimedOutException if no value meets the condition in time
   */
  public T await(Predicate<? super T> condition, Duration timeout) {
    Deadline deadline = new Deadline(timeout);
    while (true) {
      ViewState<T> state = read();
      if (condition.test(state.value())) {
        return state.value();
      }
      if (deadline.hasPassed()) {
        throw new TimedOutException("the view did not meet the condition within " + timeout);
      }
      awaitChange(state.revision(), deadline);
    }
  }

  /** Stops following the servers, and stops every listener. */
  @Override
  public void close() {
    read();
    discard();
  }

  final Subscription follow(EventLoop loop, Consumer<? super T> listener) {
    return new Follower(loop, listener).start();
  }

  final ViewState<T> read() {
    lock.lock();
    try {
      if (entries.refresh(handle)) {
        decode();
      }
      CoveyException error = entries.error != null ? entries.error : decodeError;
      return new ViewState<>(value, generation, entries.revision, entries.stale, error);
    } finally {
      lock.unlock();
    }
  }

  private void decode() {
    try {
      T decoded = decoder.apply(entries.all());
      decodeError = null;
      if (generation == 0 || !Objects.equals(decoded, value)) {
        value = decoded;
        generation++;
      }
    } catch (CoveyException e) {
      decodeError = e;
      if (generation > 0) { // If the first value is bad, opening the view throws instead.
        Log.LOGGER.log(Level.WARNING, "Keeping the last good value: {0}", e.getMessage());
      }
    }
  }

  /** Returns when the view has changed or the deadline has passed. */
  private void awaitChange(long revision, Deadline deadline) {
    Call.checkInterrupt();
    Call.Starter change =
        (queue, tag, out) -> Native.covey_view_await_change(handle, revision, queue, tag, out);
    try (Request request = Request.start(change, connection.completions)) {
      int status = request.await(deadline, true);
      if (status == Native.COVEY_PENDING) {
        Call.checkInterrupt();
      } else {
        Abi.check(status);
      }
    }
  }

  /** Passes each new value to one listener, on the thread of an event loop. */
  private final class Follower implements Subscription, EventLoop.Handler {
    private final EventLoop loop;
    private final Consumer<? super T> listener;
    private final long[] request = new long[1];
    private long tag;
    private volatile boolean stopped;
    private long delivered;

    Follower(EventLoop loop, Consumer<? super T> listener) {
      this.loop = loop;
      this.listener = listener;
    }

    synchronized Follower start() {
      tag = loop.add(this);
      int status = Native.covey_view_follow(handle, loop.queue, tag, request);
      if (status != Native.COVEY_OK) {
        close();
        throw Abi.failure(status, null);
      }
      return this;
    }

    @Override
    public void handle(long event) {
      if (Native.covey_event_kind(event) == Native.COVEY_EVENT_COMPLETION) {
        close();
        return;
      }
      ViewState<T> state = read();
      if (state.generation() != delivered && !stopped && !isClosed()) {
        delivered = state.generation();
        listener.accept(state.value());
      }
    }

    @Override
    public void abandon() {
      close();
    }

    @Override
    public synchronized void close() {
      stopped = true;
      loop.remove(tag);
      Native.covey_request_release(request[0]);
    }
  }
}
