package io.covey;

/**
 * Whom a server takes a client for.
 *
 * @param scheme such as {@code digest} or {@code ip}
 * @param id the user or address
 */
public record Identity(String scheme, String id) {}
