package io.covey;

import java.time.Instant;
import java.util.List;

/**
 * The changes that one transaction made to a branch. A feed's first state, and a batch without
 * changes, are no transactions.
 *
 * @param zxid the cursor from which a feed goes on after this batch
 * @param time the transaction's time by the leader's clock, or else {@link Instant#EPOCH}
 * @param sessionId the session that wrote or ended, or zero
 * @param changes the changes, in order
 */
public record Batch(long zxid, Instant time, long sessionId, List<Change> changes) {
  static List<Batch> readAll(long result) {
    return Abi.list(
        Native.covey_result_batch_count(result),
        index -> read(Native.covey_result_batch(result, index)));
  }

  private static Batch read(long batch) {
    return new Batch(
        Native.covey_batch_zxid(batch),
        Instant.ofEpochMilli(Native.covey_batch_time(batch)),
        Native.covey_batch_session_id(batch),
        Abi.list(
            Native.covey_batch_change_count(batch),
            index -> Change.read(Native.covey_batch_change(batch, index))));
  }
}
