package io.covey;

import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** A native queue, and the daemon thread that passes each event to the handler of its tag. */
final class EventLoop {
  interface Handler {
    void handle(long event);

    /** The loop calls this when it stops, after which no event arrives. */
    default void abandon() {}
  }

  final long queue = Abi.output(Native::covey_queue_create);

  private final Map<Long, Handler> handlers = new ConcurrentHashMap<>();
  private final AtomicLong lastTag = new AtomicLong();

  EventLoop(String threadName, Runnable onExit) {
    startDaemon(threadName, () -> run(onExit));
  }

  static void startDaemon(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    thread.start();
  }

  /** Adds a handler, and returns the tag whose events it receives. */
  long add(Handler handler) {
    long tag = lastTag.incrementAndGet();
    handlers.put(tag, handler);
    return tag;
  }

  void remove(long tag) {
    handlers.remove(tag);
  }

  /** Stops the loop, and discards the events that are still in the queue. */
  void stop() {
    Native.covey_queue_release(queue);
  }

  private void run(Runnable onExit) {
    long[] event = new long[1];
    while (Native.covey_queue_poll(queue, Native.COVEY_FOREVER, event) == Native.COVEY_OK) {
      dispatch(event[0]);
    }
    handlers.values().forEach(Handler::abandon);
    handlers.clear();
    onExit.run();
  }

  private void dispatch(long event) {
    try {
      Handler handler = handlers.get(Native.covey_event_tag(event));
      if (handler != null) {
        handler.handle(event);
      }
    } catch (Throwable thrown) { // One listener's failure must not silence the others.
      Log.LOGGER.log(Level.ERROR, "A listener failed", thrown);
    } finally {
      Native.covey_event_release(event);
      Thread.interrupted(); // A listener's interrupt must not fail the calls of later listeners.
    }
  }
}
