package io.covey;

import java.time.Duration;
import java.util.function.ToIntFunction;

/** Runs the C ABI's blocking functions, which are those of clusters and servers. */
final class Blocking {
  interface Wait {
    int slice(long timeoutMillis, long[] outMessage);
  }

  private Blocking() {}

  /** Calls a function whose last parameter receives the message of a failure. */
  static void perform(ToIntFunction<long[]> function) {
    long[] message = new long[1];
    int status = VirtualThreads.callOnPlatformThread(() -> function.applyAsInt(message));
    if (status != Native.COVEY_OK) {
      throw Abi.failure(status, Abi.takeText(message[0]));
    }
  }

  /** Waits in slices, so that an interrupt ends the wait. */
  static void await(Duration timeout, Wait wait) {
    Deadline deadline = new Deadline(timeout);
    while (true) {
      Call.checkInterrupt();
      try {
        perform(message -> wait.slice(deadline.sliceMillis(), message));
        return;
      } catch (TimedOutException e) {
        if (deadline.hasPassed()) {
          throw e;
        }
      }
    }
  }
}
