package io.covey;

import java.util.List;
import java.util.Objects;

/**
 * A process that holds or waits for a lock, or a candidate in an election.
 *
 * @param name the name that it gave
 * @param token the fencing token that it has, or will have
 * @param holds whether it holds the lock or leads, rather than waits
 * @param shared whether it asked for the read side
 * @param node the path of its node
 */
public record Contender(String name, long token, boolean holds, boolean shared, String node) {
  static Call<List<Contender>> list(Connection connection, String path) {
    return Call.of(
        (queue, tag, out) ->
            Native.covey_lock_contenders(connection.handle, Abi.utf8(path), queue, tag, out),
        result -> Abi.parts(result, Contender::read));
  }

  private static Contender read(long part) {
    long flags = Native.covey_result_count(part);
    return new Contender(
        Objects.requireNonNullElse(Abi.string(Native.covey_result_data(part)), ""),
        Native.covey_stat_czxid(Native.covey_result_stat(part)),
        (flags & Native.COVEY_CONTENDER_HOLDS) != 0,
        (flags & Native.COVEY_CONTENDER_SHARED) != 0,
        ZnodeCalls.path(part));
  }
}
