package io.covey;

/**
 * The attributes of an open client, which JMX shows as {@code
 * io.covey:type=Client,name="...",id=N}. Counts start when the client does, and include the
 * recipes' work.
 */
public interface ClientMXBean {
  /** Returns the same as {@link Client#state}. */
  State getState();

  /** Returns the session id in hexadecimal, as servers log it, or {@code 0x0} if there is none. */
  String getSessionId();

  /** Returns the session timeout that the servers granted. */
  long getSessionTimeoutMillis();

  /** Returns the {@code host:port} that the client is connected to, or null. */
  String getServer();

  /** Returns the number of reads and writes that have been started. */
  long getCalls();

  /** Returns the number of reads and writes that are unanswered now. */
  long getPendingCalls();

  /** Returns the number of writes that were sent and never answered. */
  long getUnknownOutcomes();

  /** Returns the number of paths that have a watch now. */
  long getWatchedPaths();

  /** Returns the number of watch events that servers have sent. */
  long getWatchEvents();

  /** Returns the number of connections that have been made. */
  long getConnections();

  /**
   * Returns the number of sessions that have been opened. Each after the first follows an expiry.
   */
  long getSessions();
}
