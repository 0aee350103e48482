/**
 * Covey's client, its recipes and a launcher for local clusters. Start at {@link io.covey.Covey}.
 *
 * <p>Clients, recipes and clusters are thread-safe, and closing one again is harmless. Failures are
 * unchecked exceptions. A bad path or argument throws {@link java.lang.IllegalArgumentException},
 * and any other failure throws {@link io.covey.CoveyException}. Interrupting a blocked call throws
 * {@link io.covey.InterruptException}.
 *
 * <p>A timeout covers the whole call. Zero tries once, and {@link io.covey.Covey#FOREVER} never
 * passes.
 */
package io.covey;
