package io.covey;

import java.util.function.LongFunction;
import java.util.function.Supplier;

/**
 * A request of the C ABI: how to start it, and how to read its result. The blocking and the
 * asynchronous client run the same calls.
 *
 * @param waits whether the request waits for other processes, in which case its handle must be kept
 *     until it completes
 * @param deadline when to cancel a request that has no timeout of its own
 */
record Call<T>(Starter starter, Reader<T> reader, boolean waits, Deadline deadline) {
  /** This timeout waits for the servers as long as a read would, and for no other process. */
  static final long TRY_ONCE = 0;

  /**
   * By default, a dead process's session ends within this time, and frees the names that it had.
   */
  static final long JOIN_TIMEOUT_MILLIS = 30_000;

  Call(Starter starter, Reader<T> reader, boolean waits) {
    this(starter, reader, waits, Deadline.NEVER);
  }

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
      RuntimeException failure =
          Abi.failure(status, Abi.string(Native.covey_result_message(result)));
      if (failure instanceof CoveyException e) {
        e.failedOperation = (int) Native.covey_result_failed_part(result);
      }
      throw failure;
    }
    return result;
  }

  static void checkInterrupt() {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptException("the thread was interrupted");
    }
  }

  /** Makes this call the first of several steps. */
  <U> Steps<U> then(Steps.Continuation<T, U> continuation) {
    return new Steps.Next<>(this, continuation);
  }

  /** Goes on with these steps if the call succeeds. */
  <U> Steps<U> andThen(Supplier<Steps<U>> rest) {
    return then(
        outcome -> {
          outcome.get();
          return rest.get();
        });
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
      int status = request.await(deadline, interruptible);
      while (status == Native.COVEY_PENDING) { // The deadline or an interrupt has ended the wait.
        Native.covey_request_cancel(request.handle);
        status = request.await(Deadline.NEVER, false);
      }
      if (status == Native.COVEY_CANCELLED) {
        checkInterrupt();
      }
      return reader.read(request.handle, Native.covey_request_result(request.handle));
    }
  }
}
