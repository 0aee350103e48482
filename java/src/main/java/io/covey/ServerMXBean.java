package io.covey;

/**
 * The attributes of one Covey or ZooKeeper server, which JMX shows as {@code
 * io.covey:type=Server,name="host:port",id=N}. See {@link Covey#publishServers(String)}.
 *
 * <p>An attribute is null while the server does not report it. The attributes that come from {@code
 * mntr} need that word in the server's {@code 4lw.commands.whitelist}.
 */
public interface ServerMXBean {
  /** Returns leader, follower, observer, standalone, read-only, not serving or unreachable. */
  String getRole();

  /** Returns the reason why some attributes are null, or null if there is no problem. */
  String getProblem();

  /** Returns the server's version. */
  String getVersion();

  /** Returns the zxid of the last transaction that the server has applied. */
  Long getZxid();

  /** Returns the upper half of the zxid, which rises with each new leader. */
  Long getEpoch();

  /** Returns the number of znodes. As in ZooKeeper, the root counts twice. */
  Long getNodes();

  /** Returns the number of open client connections. */
  Long getConnections();

  /** Returns the number of requests that the server has not answered yet. */
  Long getOutstandingRequests();

  /** Returns the number of packets that the server has received from clients. */
  Long getPacketsReceived();

  /** Returns the number of packets that the server has sent to clients. */
  Long getPacketsSent();

  /** Returns the latency of the server's fastest request. */
  Double getMinLatencyMillis();

  /** Returns the average latency of the server's requests. */
  Double getAverageLatencyMillis();

  /** Returns the latency of the server's slowest request. */
  Double getMaxLatencyMillis();

  /** Returns the number of sessions in the whole ensemble, from {@code mntr}. */
  Long getSessions();

  /** Returns the number of watches that this server's clients have set, from {@code mntr}. */
  Long getWatches();

  /** Returns the number of ephemeral nodes, from {@code mntr}. */
  Long getEphemeralNodes();

  /** Returns the total size of all paths and values, from {@code mntr}. */
  Long getDataBytes();

  /** Returns how long the server has been running, from {@code mntr}. */
  Long getUptimeMillis();

  /** Returns the number of followers that are up to date, from a leader's {@code mntr}. */
  Long getSyncedFollowers();
}
