import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.apache.zookeeper.server.ServerCnxn.DisconnectReason;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** A driver that runs a standalone ZooKeeper server, and ends its sessions or connections. */
final class ZooKeeperDriver extends Driver {
  private static final int TICK_MILLIS = 2000;
  private static final int UNLIMITED_CONNECTIONS = 0;

  private ZooKeeperServer server;
  private ServerCnxnFactory connections;

  public static void main(String[] arguments) throws Exception {
    System.setProperty("zookeeper.forceSync", "no");
    System.setProperty("zookeeper.extendedTypesEnabled", "true");
    new ZooKeeperDriver().serve();
  }

  @Override
  List<?> perform(String command) throws Exception {
    switch (command) {
      case "start" -> {
        server = new ZooKeeperServer(new File(text(1)), new File(text(1)), TICK_MILLIS);
        var anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        connections = ServerCnxnFactory.createFactory(anyPort, UNLIMITED_CONNECTIONS);
        connections.startup(server);
        return List.of("127.0.0.1:" + connections.getLocalPort());
      }
      case "expire" -> server.expire(Long.parseLong(text(1)));
      case "disconnect" -> connections.closeAll(DisconnectReason.CLOSE_ALL_CONNECTIONS_FORCED);
      default -> throw new IllegalArgumentException(command);
    }
    return NOTHING;
  }
}
