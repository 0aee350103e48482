package io.covey;

import static io.covey.Abi.millis;
import static io.covey.Abi.utf8;

import java.time.Duration;
import java.util.Objects;

/** The requests of one job queue. */
record JobCalls(Connection connection, String path) {
  Call<Void> put(byte[] data, int priority, Duration delay) {
    Objects.requireNonNull(data, "data");
    return Call.of(
        (queue, tag, out) ->
            Native.covey_jobs_put(
                connection.handle,
                utf8(path),
                data,
                priority,
                delayMillis(delay),
                queue,
                tag,
                out));
  }

  Call<Job> take(Duration timeout) {
    return Call.yielding(
        (queue, tag, out) ->
            Native.covey_jobs_take(connection.handle, utf8(path), millis(timeout), queue, tag, out),
        Native::covey_request_take_hold,
        (hold, result) -> new Job(connection, hold, result));
  }

  Call<Long> size() {
    return Call.of(
        (queue, tag, out) -> Native.covey_jobs_size(connection.handle, utf8(path), queue, tag, out),
        Native::covey_result_count);
  }

  static long delayMillis(Duration delay) {
    long millis = millis(delay);
    if (millis == Native.COVEY_FOREVER) {
      throw new IllegalArgumentException("a job's delay cannot be more than 100 years");
    }
    return millis;
  }
}
