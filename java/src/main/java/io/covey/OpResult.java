package io.covey;

import java.util.List;

/**
 * The result of one {@link Op}. Each kind of operation says which parts it fills, and the other
 * parts are null or empty.
 *
 * @param status {@link Status#OK}, unless this was a read that failed
 * @param path the path of a new node
 * @param data a node's data
 * @param stat a node's metadata
 * @param children the names of a node's children
 */
public record OpResult(Status status, String path, byte[] data, Stat stat, List<String> children) {}
