package io.covey;

/**
 * An identity that a server has for a client.
 *
 * @param scheme the authentication scheme, such as {@code digest} or {@code ip}
 * @param id the user or address
 */
public record Identity(String scheme, String id) {}
