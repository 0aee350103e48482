package io.covey;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.SocketFactory;

/** A server's report, under the names that JMX shows. */
record ServerBean(ServerReport report) implements ServerMXBean {
  /** Publishes a bean for each server, but only if the whole connection string is valid. */
  static Subscription publish(String servers, SocketFactory sockets) {
    Map<String, ServerBean> beans = new HashMap<>();
    for (String item : servers.split("/", 2)[0].split(",")) {
      if (!item.isBlank()) {
        beans.put(item.strip(), new ServerBean(new ServerReport(item.strip(), sockets)));
      }
    }
    if (beans.isEmpty()) {
      throw new IllegalArgumentException('"' + servers + "\" names no server");
    }
    List<Subscription> published = new ArrayList<>();
    beans.forEach((name, bean) -> published.add(Beans.publish("Server", name, bean)));
    return () -> published.forEach(Subscription::close);
  }

  @Override
  public String getRole() {
    return report.values().get("Mode");
  }

  @Override
  public String getProblem() {
    return report.values().get(ServerReport.PROBLEM);
  }

  @Override
  public String getVersion() {
    return report.values().get("Zookeeper version");
  }

  @Override
  public Long getZxid() {
    return number("Zxid");
  }

  @Override
  public Long getEpoch() {
    Long zxid = getZxid();
    return zxid == null ? null : zxid >>> Integer.SIZE;
  }

  @Override
  public Long getNodes() {
    return number("Node count");
  }

  @Override
  public Long getConnections() {
    return number("Connections");
  }

  @Override
  public Long getOutstandingRequests() {
    return number("Outstanding");
  }

  @Override
  public Long getPacketsReceived() {
    return number("Received");
  }

  @Override
  public Long getPacketsSent() {
    return number("Sent");
  }

  @Override
  public Double getMinLatencyMillis() {
    return latency(0);
  }

  @Override
  public Double getAverageLatencyMillis() {
    return latency(1);
  }

  @Override
  public Double getMaxLatencyMillis() {
    return latency(2);
  }

  @Override
  public Long getSessions() {
    return number("zk_global_sessions");
  }

  @Override
  public Long getWatches() {
    return number("zk_watch_count");
  }

  @Override
  public Long getEphemeralNodes() {
    return number("zk_ephemerals_count");
  }

  @Override
  public Long getDataBytes() {
    return number("zk_approximate_data_size");
  }

  @Override
  public Long getUptimeMillis() {
    return number("zk_uptime");
  }

  @Override
  public Long getSyncedFollowers() {
    return number("zk_synced_followers");
  }

  private Long number(String key) {
    String value = report.values().get(key);
    return value == null ? null : Long.decode(value);
  }

  private Double latency(int index) {
    String value = report.values().get("Latency min/avg/max");
    return value == null ? null : Double.valueOf(value.split("/")[index]);
  }
}
