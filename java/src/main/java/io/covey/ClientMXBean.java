package io.covey;

/**
 * What JMX shows of each open client, as {@code io.covey:type=Client,name="...",id=N}. Counts run
 * from its start, and include the recipes' work.
 */
public interface ClientMXBean {
  /** As {@link Client#state}. */
  State getState();

  /** In hexadecimal, as servers log it; {@code 0x0} while there is none. */
  String getSessionId();

  /** The timeout that the servers granted. */
  long getSessionTimeoutMillis();

  /** The {@code host:port} that it is connected to, or null. */
  String getServer();

  /** Reads and writes that have been started. */
  long getCalls();

  /** Those that are unanswered now. */
  long getPendingCalls();

  /** Writes that were sent and never answered. */
  long getUnknownOutcomes();

  /** Paths that have a watch now. */
  long getWatchedPaths();

  /** Events that servers have sent. */
  long getWatchEvents();

  /** Connections that have been made. */
  long getConnections();

  /** Sessions that have been opened. Each after the first follows an expiry. */
  long getSessions();
}
