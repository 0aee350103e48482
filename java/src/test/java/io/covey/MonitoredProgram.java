package io.covey;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.rmi.server.RMIServerSocketFactory;
import java.util.Map;
import javax.management.remote.JMXConnectorServer;
import javax.management.remote.JMXConnectorServerFactory;
import javax.management.remote.JMXServiceURL;
import javax.management.remote.rmi.RMIConnectorServer;

/**
 * An application for {@link JmxTest}. It prints its JMX address, closes what it has opened when its
 * input ends, and then serves JMX until it is killed.
 */
public final class MonitoredProgram {
  private MonitoredProgram() {}

  @SuppressWarnings("try")
  public static void main(String[] arguments) throws IOException {
    try (Client client = Covey.builder(arguments[0]).name(arguments[1]).connect();
        Subscription servers = Covey.publishServers(arguments[0])) {
      client.create("/mine", CreateOption.EPHEMERAL);
      client.get("/mine", client.watcher(event -> {}));
      System.out.println(serveOnLoopback());
      System.in.readAllBytes();
    }
    System.out.println("closed");
  }

  private static JMXServiceURL serveOnLoopback() throws IOException {
    RMIServerSocketFactory loopback =
        port -> new ServerSocket(port, 0, InetAddress.getByName("127.0.0.1"));
    JMXConnectorServer connector =
        JMXConnectorServerFactory.newJMXConnectorServer(
            new JMXServiceURL("rmi", "127.0.0.1", 0),
            Map.of(RMIConnectorServer.RMI_SERVER_SOCKET_FACTORY_ATTRIBUTE, loopback),
            ManagementFactory.getPlatformMBeanServer());
    connector.start();
    return connector.getAddress();
  }
}
