package io.covey;

/**
 * Who leads an election.
 *
 * @param name the name that it stood under
 * @param token the fencing token of its term
 */
public record Leader(String name, long token) {}
