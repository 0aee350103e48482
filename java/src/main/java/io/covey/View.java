package io.covey;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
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
public sealed class View<T> extends Resource implements AutoCloseable permits Config, Peers {
  /** The view at one moment. Each new value has a higher generation. */
  record ViewState<T>(
      T value, long generation, long revision, boolean stale, CoveyException error) {}

  /** Before Java 24, a monitor would pin a virtual thread while it decodes or logs. */
  private final Lock lock = new ReentrantLock();

  private final ViewEntries<?, T> entries;
  private T value;
  private long generation;
  private CoveyException decodeError;

  View(Connection connection, long handle, ViewEntries<?, T> entries) {
    super(connection, handle, Native::covey_view_release);
    this.entries = entries;
  }

  static <T> Call<View<T>> open(
      Connection connection, Call.Starter starter, ViewEntries<?, T> entries) {
    return Call.yielding(
        starter,
        Native::covey_request_take_view,
        (view, result) -> new View<>(connection, view, entries));
  }

  /** Describes a wait that ends once a view is past a revision, or at the deadline. */
  static Call<Void> change(long view, long revision, Deadline deadline) {
    return new Call<>(
        (queue, tag, out) -> Native.covey_view_await_change(view, revision, queue, tag, out),
        (request, result) -> {
          if (Native.covey_result_status(result) != Native.COVEY_CANCELLED) {
            Call.checked(result);
          }
          return null;
        },
        true,
        deadline);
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
    Objects.requireNonNull(listener, "listener");
    return follow(
        connection.listeners, ViewState::generation, state -> listener.accept(state.value()));
  }

  /** Passes each new {@link #error} to the listener, as {@link #onChange} passes values. */
  public Subscription onError(Consumer<? super CoveyException> listener) {
    Objects.requireNonNull(listener, "listener");
    return follow(connection.listeners, ViewState::error, state -> listener.accept(state.error()));
  }

  /**
   * Waits for a value that meets the condition, and returns it.
   *
   * @throws TimedOutException if no value meets the condition in time
   */
  public T await(Predicate<? super T> condition, Duration timeout) {
    return until(condition, timeout, new Deadline(timeout)).run(connection);
  }

  /** Does what {@link #await} does, without blocking. */
  public CompletableFuture<T> awaitAsync(Predicate<? super T> condition, Duration timeout) {
    return connection.submit(() -> until(condition, timeout, new Deadline(timeout)));
  }

  /** Stops following the servers, and stops every listener. A member leaves its group. */
  @Override
  public void close() {
    read();
    closeWith(this::stop);
  }

  /** Does what {@link #close} does, without blocking. */
  public CompletableFuture<Void> closeAsync() {
    read();
    return closeAsyncWith(this::stop);
  }

  /** Calls the listener whenever a part of the state has changed, unless that part is null. */
  final Subscription follow(
      EventLoop loop, Function<ViewState<T>, Object> part, Consumer<ViewState<T>> listener) {
    return new Follower(loop, part, listener).start();
  }

  final ViewState<T> read() {
    lock.lock();
    try {
      entries.refresh(handle, this::decode);
      CoveyException error = entries.error != null ? entries.error : decodeError;
      return new ViewState<>(value, generation, entries.revision, entries.stale, error);
    } finally {
      lock.unlock();
    }
  }

  /** A subclass learns here of each native snapshot whose value was good. */
  void accepted(long snapshot) {}

  private void decode(long snapshot) {
    try {
      T decoded = entries.decode();
      decodeError = null;
      accepted(snapshot);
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

  private Steps<T> until(Predicate<? super T> condition, Duration timeout, Deadline deadline) {
    ViewState<T> state = read();
    if (condition.test(state.value())) {
      return Steps.done(state.value());
    }
    if (deadline.hasPassed()) {
      throw new TimedOutException("the view did not meet the condition within " + timeout);
    }
    return change(handle, state.revision(), deadline)
        .andThen(() -> until(condition, timeout, deadline));
  }

  private int stop(long queue, long tag, long[] outRequest) {
    return Native.covey_view_close(handle, queue, tag, outRequest);
  }

  /** Passes changes to one listener, on the thread of an event loop. */
  private final class Follower implements Subscription, EventLoop.Handler {
    private final EventLoop loop;
    private final Function<ViewState<T>, Object> part;
    private final Consumer<ViewState<T>> listener;
    private final long[] request = new long[1];
    private long tag;
    private volatile boolean stopped;
    private Object delivered;

    Follower(EventLoop loop, Function<ViewState<T>, Object> part, Consumer<ViewState<T>> listener) {
      this.loop = loop;
      this.part = part;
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
      Object current = part.apply(state);
      if (current != null && !current.equals(delivered) && !stopped && !isClosed()) {
        delivered = current;
        listener.accept(state);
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
