/**
 * Covey's client, its recipes and a launcher for local clusters. Start at {@link io.covey.Covey}.
 *
 * <p>Clients, recipes and clusters are safe for any number of threads, and closing one may be
 * repeated. Failures are unchecked: an {@link java.lang.IllegalArgumentException} for a bad path or
 * argument, and otherwise a {@link io.covey.CoveyException}. Interrupting a blocked call throws
 * {@link io.covey.InterruptException}.
 *
 * <p>A timeout covers the whole call. Zero tries once, and {@link io.covey.Covey#FOREVER} never
 * passes.
 */
package io.covey;
