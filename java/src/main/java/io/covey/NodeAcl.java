package io.covey;

import java.util.List;

/**
 * A node's access control list.
 *
 * @param entries the list
 * @param stat the node's metadata, whose {@code aversion} is the list's version
 */
public record NodeAcl(List<Acl> entries, Stat stat) {}
