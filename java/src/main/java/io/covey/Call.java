package io.covey;

import java.util.function.LongFunction;

/**
 * A request of the C ABI: how to start it, and how to read its result. The blocking and the
 * asynchronous client run the same calls.
 *
 * @param waits whether the request waits for other processes, in which case its handle must be kept
 *     until it completes
 */
record Call<T>(Starter starter, Reader<T> reader, boolean waits) {
  /** This timeout waits for the servers as long as a read would, and for no other process. */
  static final long TRY_ONCE = 0;

  interface Starter {
    int start(long queue, long tag, long[] outRequest);
  }

  interface Reader<T> {
    T read(long handle, long result);
  }

  /** One of the C ABI's covey_request_take_* functions. */
  interface Taker {
    int take(long request, long[] outHandle);
  }

  /** Describes a read or write. The reader runs only if the request succeeds. */
  static <T> Call<T> of(Starter starter, LongFunction<T> reader) {
    return new Call<>(starter, (request, result) -> reader.apply(checked(result)), false);
  }

  static Call<Void> of(Starter starter) {
    return of(starter, result -> null);
  }

  /** Describes a request that yields a recipe. The reader gets the recipe's handle. */
  static <T> Call<T> yielding(Starter starter, Taker taker, Reader<T> reader) {
    Reader<T> takeAndRead =
        (request, result) -> {
          checked(result);
          return reader.read(Abi.output(out -> taker.take(request, out)), result);
        };
    return new Call<>(starter, takeAndRead, true);
  }

  /** Describes a request that gives no value, and that cancelling its future must cancel. */
  static Call<Void> waiting(Starter starter) {
    return new Call<>(starter, of(starter).reader(), true);
  }

  /** Returns the result if the request succeeded, and otherwise throws its failure. */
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

  /**
   * Runs the call. An interrupt cancels the request, but a result that arrives first is returned.
   */
  T run(EventLoop completions) {
    checkInterrupt();
    return run(completions, true);
  }

  /** Runs a call that cleans up, which an interrupt must not prevent. */
  T runUninterruptibly(EventLoop completions) {
    return run(completions, false);
  }

  private T run(EventLoop completions, boolean interruptible) {
    try (Request request = Request.start(starter, completions)) {
      int status = request.await(Deadline.NEVER, interruptible);
      while (status == Native.COVEY_PENDING) {
        if (interruptible && Thread.currentThread().isInterrupted()) {
          Native.covey_request_cancel(request.handle);
        }
        status = request.await(Deadline.NEVER, false);
      }
      if (status == Native.COVEY_CANCELLED) {
        checkInterrupt();
      }
      return reader.read(request.handle, Native.covey_request_result(request.handle));
    }
  }
}
