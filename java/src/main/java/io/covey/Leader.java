package io.covey;

/**
 * The leader of an election.
 *
 * @param name the name that the leader gave as a candidate
 * @param token the fencing token of its term
 */
public record Leader(String name, long token) {}
