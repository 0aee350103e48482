package io.covey;

/** How a client stands with the servers. */
public enum State {
  /** There has been no session yet. */
  CONNECTING,
  /** It is being served. */
  CONNECTED,
  /** Between connections. The session is certainly still alive. */
  SUSPENDED,
  /** The session may have ended, so holds are lost. */
  LOST,
  /** The session has ended, and a new one is being opened. */
  EXPIRED,
  /** The cluster is behind what this client has seen. Calls fail until it has caught up. */
  HISTORY_LOST,
  /** Final. */
  CLOSED,
  /** A server without a quorum answers reads, which may be stale. Holds are lost. */
  READ_ONLY;

  /** In the order of COVEY_STATE_*. */
  private static final State[] ALL = values();

  static State of(int code) {
    return ALL[code];
  }
}
