package io.covey;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * An operation of several calls, each of which depends on the one before. It is written once, and
 * runs either on the caller's thread or as a future. The code between the calls may be the
 * application's, because it never runs on the loop of completions.
 */
sealed interface Steps<T> {
  /** Chooses what follows a call. Getting the outcome throws if the call failed. */
  interface Continuation<A, T> extends Function<Supplier<A>, Steps<T>> {}

  /** The operation has ended with this value. */
  record Done<T>(T value) implements Steps<T> {}

  /** The operation goes on with a call. */
  record Next<A, T>(Call<A> call, Continuation<A, T> continuation) implements Steps<T> {
    private Steps<T> runCall(Connection connection) {
      A value;
      try {
        value = connection.run(call);
      } catch (RuntimeException e) {
        return resume(null, e);
      }
      return resume(value, null);
    }

    private void submitCall(Connection connection, Pending<T> result) {
      result
          .awaiting(connection.submit(call))
          .whenComplete(
              (value, failure) -> {
                try {
                  resume(value, failure).advance(connection, result);
                } catch (Throwable thrown) { // The future must end, whatever the application threw.
                  result.future.completeExceptionally(thrown);
                }
              });
    }

    private Steps<T> resume(A value, Throwable failure) {
      return continuation.apply(
          () -> {
            if (failure instanceof Error error) {
              throw error;
            }
            if (failure != null) {
              throw (RuntimeException) failure;
            }
            return value;
          });
    }
  }

  static <T> Steps<T> done(T value) {
    return new Done<>(value);
  }

  default T run(Connection connection) {
    Steps<T> rest = this;
    while (rest instanceof Next<?, T> next) {
      rest = next.runCall(connection);
    }
    return ((Done<T>) rest).value();
  }

  default CompletableFuture<T> submit(Connection connection) {
    Pending<T> result = new Pending<>();
    advance(connection, result);
    return result.future;
  }

  private void advance(Connection connection, Pending<T> result) {
    if (this instanceof Next<?, T> next) {
      next.submitCall(connection, result);
    } else {
      Completion.succeed(result.future, ((Done<T>) this).value());
    }
  }
}
