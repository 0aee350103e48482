package io.covey;

import java.lang.System.Logger.Level;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Supplier;

/**
 * A native client and the threads that serve it. A connection is closed when it becomes
 * unreachable. That cannot happen while a call is in flight, or while a recipe or watcher is open.
 */
final class Connection {
  static final Cleaner CLEANER = Cleaner.create();

  final long handle;

  /** A bad argument still gives a client, whose first request fails with the explanation. */
  final boolean isRefused;

  /**
   * This loop runs the application's listeners. Behind a slow listener, events wait in the native
   * queue, which is bounded.
   */
  final EventLoop listeners;

  /** This loop runs none of the application's code, so results and losses are never delayed. */
  final EventLoop completions;

  final Executor executor;

  private final Teardown teardown;
  private final Cleaner.Cleanable cleanable;

  /** If the executor is null, futures complete on a pool that the connection owns. */
  Connection(byte[] servers, long options, Executor executor) {
    int threads = Math.max(2, Runtime.getRuntime().availableProcessors());
    ForkJoinPool pool = // The pool starts no thread until it has work.
        new ForkJoinPool(threads, ForkJoinPool.defaultForkJoinWorkerThreadFactory, null, true);
    listeners = new EventLoop("covey-listeners", () -> {});
    completions = new EventLoop("covey-completions", pool::shutdown);
    long[] client = new long[1];
    Log.attach(options, listeners);
    int status = Native.covey_client_open(servers, options, client);
    handle = client[0];
    isRefused = status != Native.COVEY_OK;
    if (handle == Abi.NULL) {
      listeners.stop();
      completions.stop();
      throw Abi.failure(status, null);
    }
    this.executor = executor != null ? executor : pool;
    teardown = new Teardown(handle, listeners, completions);
    cleanable = CLEANER.register(this, teardown);
  }

  <T> T run(Call<T> call) {
    try {
      return call.run(completions);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  <T> CompletableFuture<T> submit(Call<T> call) {
    return new Completion<>(call, this, executor).start();
  }

  /** A failure to make the first step also goes to the future. */
  <T> CompletableFuture<T> submit(Supplier<Steps<T>> steps) {
    try {
      return steps.get().submit(this);
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /**
   * Returns the loop that runs codecs. It is separate so that a blocked listener cannot make a
   * config miss a good value.
   */
  EventLoop decoders() {
    return teardown.decoders();
  }

  State state() {
    return State.of(Native.covey_client_state(handle));
  }

  boolean isClosed() {
    return teardown.closed || state() == State.CLOSED;
  }

  long sessionId() {
    return Native.covey_client_session_id(handle);
  }

  Duration sessionTimeout() {
    return Duration.ofMillis(Native.covey_client_session_timeout_ms(handle));
  }

  Optional<String> server() {
    return Optional.ofNullable(teardown.server());
  }

  /**
   * Publishes the client's MXBean. The bean must not refer to this object, or a dropped client
   * would never be collected.
   */
  void publish(String name) {
    try {
      teardown.bean = Beans.publish("Client", name, new ClientBean(handle, teardown::server));
    } catch (RuntimeException | NoClassDefFoundError e) { // A JVM may lack java.management.
      Log.LOGGER.log(Level.WARNING, "The client goes on without its MXBean: {0}", e);
    }
  }

  /** Keeps a resource reachable, because garbage collection must never release a lock. */
  void retain(Resource resource) {
    synchronized (teardown.open) {
      if (!teardown.closed) {
        teardown.open.add(resource);
      }
    }
  }

  void remove(Resource resource) {
    teardown.open.remove(resource);
  }

  void close() {
    VirtualThreads.runOnPlatformThread(
        () -> {
          teardown.close();
          cleanable.clean();
        });
  }

  /**
   * The state that closing needs. It does not refer to the connection, so the cleaner may hold it.
   */
  private static final class Teardown implements Runnable {
    private final long handle;
    private final EventLoop listeners;
    private final EventLoop completions;
    private final Set<Resource> open = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;
    private volatile Subscription bean = () -> {};
    private EventLoop decoders;

    Teardown(long handle, EventLoop listeners, EventLoop completions) {
      this.handle = handle;
      this.listeners = listeners;
      this.completions = completions;
    }

    @Override
    public synchronized void run() {
      if (!closed) {
        Log.LOGGER.log(Level.WARNING, "Closing a client that was dropped without close()");
        close();
      }
    }

    /**
     * Copies the address under the lock, because the native string is freed when the client closes.
     */
    String server() {
      synchronized (open) {
        return Abi.string(Native.covey_client_server(handle));
      }
    }

    /** Starts the loop on first use, so only a client that opens a config has the thread. */
    EventLoop decoders() {
      synchronized (open) {
        if (closed) {
          throw new ClosedException("the client is closed");
        }
        if (decoders == null) {
          decoders = new EventLoop("covey-configs", () -> {});
        }
        return decoders;
      }
    }

    synchronized void close() {
      if (closed) {
        return;
      }
      closed = true;
      bean.close();
      Call.of(this::shutDown).runUninterruptibly(completions);
      // Each further shutdown puts one last event in a queue, behind all its other events.
      for (EventLoop loop : List.of(listeners, completions)) {
        long last = loop.add(event -> loop.stop());
        if (shutDown(loop.queue, last, null) != Native.COVEY_OK) {
          loop.stop();
        }
      }
      synchronized (open) {
        Native.covey_client_close(handle);
        open.clear();
        if (decoders != null) {
          decoders.stop();
        }
      }
    }

    private int shutDown(long queue, long tag, long[] outRequest) {
      return Native.covey_client_shutdown(handle, queue, tag, outRequest);
    }
  }
}
