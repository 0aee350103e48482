package io.covey;

/** The state of a client's connection and session. */
public enum State {
  /** There has been no session yet. */
  CONNECTING,
  /** The client has a session and is connected to a server. */
  CONNECTED,
  /** The client is between connections. The session is certainly still alive. */
  SUSPENDED,
  /** The session may have ended, so holds are lost. */
  LOST,
  /** The session has ended, and a new one is being opened. */
  EXPIRED,
  /**
   * The cluster is behind what this client has seen. Calls fail until the cluster has caught up.
   */
  HISTORY_LOST,
  /** The client has closed. This state is final. */
  CLOSED,
  /** A server without a quorum answers reads, which may be stale. Holds are lost. */
  READ_ONLY;

  /** The constants are in the order of COVEY_STATE_*. */
  private static final State[] ALL = values();

  static State of(int code) {
    return ALL[code];
  }
}
