package io.covey;

import java.util.concurrent.ForkJoinPool;
import java.util.function.LongFunction;

/**
 * A request of the C ABI: how to start it, and how to read its result. The blocking and the
 * asynchronous client are two ways to run the same calls.
 *
 * @param waits whether it waits for other processes, so that its request must be kept until the end
 */
record Call<T>(Starter starter, Reader<T> reader, boolean waits) {
  /** Native waits cannot be interrupted, so they are made in slices. */
  static final long SLICE_MILLIS = 50;

  interface Starter {
    int start(long queue, long tag, long[] outRequest);
  }

  interface Reader<T> {
    T read(long request, long result);
  }

  /** A read or write, whose result is read only if it succeeded. */
  static <T> Call<T> of(Starter starter, LongFunction<T> reader) {
    return new Call<>(starter, (request, result) -> reader.apply(checked(result)), false);
  }

  static Call<Void> of(Starter starter) {
    return of(starter, result -> null);
  }

  static <T> Call<T> waiting(Starter starter, Reader<T> reader) {
    return new Call<>(starter, (request, result) -> reader.read(request, checked(result)), true);
  }

  static Call<Void> waiting(Starter starter) {
    return waiting(starter, (request, result) -> null);
  }

  static long checked(long result) {
    int status = Native.covey_result_status(result);
    if (status != Native.COVEY_OK) {
      throw Abi.failure(status, Abi.string(Native.covey_result_message(result)));
    }
    return result;
  }

  static void checkInterrupt() {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptException("the thread was interrupted");
    }
  }

  /** An interrupt cancels the request, but a result that was quicker is still returned. */
  T run() {
    checkInterrupt();
    return run(true);
  }

  /** For clean-up, which an interrupt must not prevent. */
  T runUninterruptibly() {
    return run(false);
  }

  private T run(boolean interruptible) {
    long request = Abi.output(out -> starter.start(Abi.NULL, 0, out));
    try {
      int status = Native.covey_request_wait(request, SLICE_MILLIS);
      if (status == Native.COVEY_PENDING) {
        status = new LongWait(request, interruptible).finish();
      }
      if (status == Native.COVEY_CANCELLED) {
        checkInterrupt();
      }
      return reader.read(request, Native.covey_request_result(request));
    } finally {
      Native.covey_request_release(request);
    }
  }

  /** Lets a fork-join pool, such as the one that completes futures, replace the blocked thread. */
  private record LongWait(long request, boolean interruptible)
      implements ForkJoinPool.ManagedBlocker {
    int finish() {
      try {
        ForkJoinPool.managedBlock(this);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        block();
      }
      return Native.covey_request_wait(request, 0);
    }

    @Override
    public boolean block() {
      do {
        if (interruptible && Thread.currentThread().isInterrupted()) {
          Native.covey_request_cancel(request);
        }
      } while (Native.covey_request_wait(request, SLICE_MILLIS) == Native.COVEY_PENDING);
      return true;
    }

    @Override
    public boolean isReleasable() {
      return false;
    }
  }
}
