package io.covey;

/**
 * What JMX shows of one server, Covey's or ZooKeeper's, as {@code
 * io.covey:type=Server,name="host:port",id=N}. See {@link Covey#publishServers(String)}.
 *
 * <p>An attribute is null while the server does not give it. Those that name {@code mntr} need that
 * word in its {@code 4lw.commands.whitelist}.
 */
public interface ServerMXBean {
  /** One of leader, follower, observer, standalone, read-only, not serving and unreachable. */
  String getRole();

  /** Why some attributes are null, if they are. */
  String getProblem();

  /** The server's release. */
  String getVersion();

  /** The last transaction that it has applied. */
  Long getZxid();

  /** The upper half of the zxid, which rises with each new leader. */
  Long getEpoch();

  /** Its znodes. As in ZooKeeper, the root counts twice. */
  Long getNodes();

  /** Its open client connections. */
  Long getConnections();

  /** Requests that it has yet to answer. */
  Long getOutstandingRequests();

  /** Frames from its clients. */
  Long getPacketsReceived();

  /** Frames to its clients. */
  Long getPacketsSent();

  /** Of its quickest request. */
  Double getMinLatencyMillis();

  /** Of all its requests. */
  Double getAverageLatencyMillis();

  /** Of its slowest request. */
  Double getMaxLatencyMillis();

  /** Of the whole ensemble, from {@code mntr}. */
  Long getSessions();

  /** Of its own clients, from {@code mntr}. */
  Long getWatches();

  /** From {@code mntr}. */
  Long getEphemeralNodes();

  /** Of all paths and values, from {@code mntr}. */
  Long getDataBytes();

  /** From {@code mntr}. */
  Long getUptimeMillis();

  /** On a leader, the followers that are up to date, from {@code mntr}. */
  Long getSyncedFollowers();
}
