package io.covey;

import java.util.function.Supplier;

/** Reads a native client through its handle, which stays safe to use after it is closed. */
record ClientBean(long handle, Supplier<String> server) implements ClientMXBean {
  @Override
  public State getState() {
    return State.of(Native.covey_client_state(handle));
  }

  @Override
  public String getSessionId() {
    return "0x" + Long.toHexString(Native.covey_client_session_id(handle));
  }

  @Override
  public long getSessionTimeoutMillis() {
    return Native.covey_client_session_timeout_ms(handle);
  }

  @Override
  public String getServer() {
    return server.get();
  }

  @Override
  public long getCalls() {
    return Native.covey_client_count(handle, Native.COVEY_COUNT_CALLS);
  }

  @Override
  public long getPendingCalls() {
    return Native.covey_client_count(handle, Native.COVEY_COUNT_PENDING_CALLS);
  }

  @Override
  public long getUnknownOutcomes() {
    return Native.covey_client_count(handle, Native.COVEY_COUNT_UNKNOWN_OUTCOMES);
  }

  @Override
  public long getWatchedPaths() {
    return Native.covey_client_count(handle, Native.COVEY_COUNT_WATCHED_PATHS);
  }

  @Override
  public long getWatchEvents() {
    return Native.covey_client_count(handle, Native.COVEY_COUNT_WATCH_EVENTS);
  }

  @Override
  public long getConnections() {
    return Native.covey_client_count(handle, Native.COVEY_COUNT_CONNECTIONS);
  }

  @Override
  public long getSessions() {
    return Native.covey_client_count(handle, Native.COVEY_COUNT_SESSIONS);
  }
}
