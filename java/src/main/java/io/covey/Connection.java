package io.covey;

import java.lang.System.Logger.Level;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;

/**
 * A native client and the threads that serve it. It is closed when it becomes unreachable, which
 * cannot happen while a call is in flight or a recipe or watcher is open.
 */
final class Connection {
  static final Cleaner CLEANER = Cleaner.create();

  final long handle;

  /** Runs the application's listeners, so that a slow one meets the native queue's bound. */
  final EventLoop listeners;

  /** Runs none of the application's code, so that results and losses are never held up. */
  final EventLoop completions;

  final Executor executor;

  private final Teardown teardown;
  private final Cleaner.Cleanable cleanable;

  /** With a null executor, futures complete on a pool of the connection's own. */
  Connection(byte[] servers, long options, Executor executor) {
    int threads = Math.max(2, Runtime.getRuntime().availableProcessors());
    ForkJoinPool pool = // It starts no thread until it has work.
        new ForkJoinPool(threads, ForkJoinPool.defaultForkJoinWorkerThreadFactory, null, true);
    listeners = new EventLoop("covey-listeners", () -> {});
    completions = new EventLoop("covey-completions", pool::shutdown);
    long[] client = new long[1];
    Log.attach(options, listeners);
    int status = Native.covey_client_open(servers, options, client);
    handle = client[0];
    if (handle
        == Abi.NULL) { // One that was only refused its arguments tells its first request why.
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

  /** Runs codecs, so that a blocked listener cannot make a config miss a good value. */
  EventLoop decoders() {
    return teardown.decoders();
  }

  Optional<String> server() {
    return Optional.ofNullable(teardown.server());
  }

  /** The bean must not refer to this object, or a dropped client would never be collected. */
  void publish(String name) {
    try {
      teardown.bean = Beans.publish("Client", name, new ClientBean(handle, teardown::server));
    } catch (RuntimeException | NoClassDefFoundError e) { // A JVM may lack java.management.
      Log.LOGGER.log(Level.WARNING, "The client goes on without its MXBean: {0}", e);
    }
  }

  /** Keeps a resource from the garbage collector, which must never be what gives up a lock. */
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

  /** What closing needs, apart from the connection so that the cleaner may hold it. */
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

    /** The native text lives only as long as the handle. */
    String server() {
      synchronized (open) {
        return Abi.string(Native.covey_client_server(handle));
      }
    }

    /** Only a client that opens a config pays for the thread. */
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
      // Repeating it puts one last event in each queue, behind everything that is owed.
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
