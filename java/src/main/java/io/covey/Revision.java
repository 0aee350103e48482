package io.covey;

import java.time.Instant;

/**
 * A value that a {@link Config} has had.
 *
 * @param <T> the type of the value
 * @param zxid the transaction that wrote it
 * @param time when it was written, by the leader's clock
 * @param version the node's version
 * @param value the value
 */
public record Revision<T>(long zxid, Instant time, int version, T value) {}
