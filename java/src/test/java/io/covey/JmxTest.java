package io.covey;

import static io.covey.Support.assertMentions;
import static io.covey.Support.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.covey.LocalCluster.Server;
import io.covey.junit.CoveyExtension;
import java.io.BufferedReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import javax.management.JMX;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@SuppressWarnings("try")
class JmxTest {
  private static final MBeanServerConnection LOCAL = ManagementFactory.getPlatformMBeanServer();

  @Test
  @ExtendWith(CoveyExtension.class)
  void anotherProcessReadsAClientAndItsServers(LocalCluster cluster) throws Exception {
    String name = "orders,type=\"*?\"\\\n";
    Process application =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-Djava.rmi.server.hostname=127.0.0.1",
                "-cp",
                "target/classes:target/test-classes",
                MonitoredProgram.class.getName(),
                cluster.address(),
                name)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try (BufferedReader output = application.inputReader();
        JMXConnector connector =
            JMXConnectorFactory.connect(new JMXServiceURL(output.readLine()))) {
      MBeanServerConnection remote = connector.getMBeanServerConnection();
      ClientMXBean client = bean(remote, "Client", name, ClientMXBean.class);
      Stat mine = cluster.client(cluster.leader()).get("/mine").stat();
      assertEquals(State.CONNECTED, client.getState());
      assertEquals(mine.ephemeralOwner(), Long.decode(client.getSessionId()));
      assertEquals(10_000, client.getSessionTimeoutMillis());
      assertEquals(3, client.getCalls());
      assertEquals(0, client.getPendingCalls());
      assertEquals(1, client.getWatchedPaths());
      assertEquals(1, bean(remote, "Server", client.getServer(), ServerMXBean.class).getWatches());

      Server first = cluster.leader();
      ServerMXBean leader = bean(remote, "Server", first.address(), ServerMXBean.class);
      assertEquals("leader", leader.getRole());
      assertNull(leader.getProblem());
      assertMentions("covey-" + Covey.version(), leader.getVersion());
      assertTrue(leader.getZxid() >= mine.czxid());
      assertEquals(mine.czxid() >> 32, leader.getEpoch());
      assertEquals(6, leader.getNodes());
      assertEquals(2, leader.getSessions());
      assertEquals(1, leader.getEphemeralNodes());
      assertEquals(2, leader.getSyncedFollowers());
      assertTrue(leader.getAverageLatencyMillis() >= leader.getMinLatencyMillis());

      cluster.expire(mine.ephemeralOwner());
      eventually(() -> client.getSessions() == 2 && client.getWatchEvents() == 1);
      cluster.kill(first);
      eventually(() -> leader.getRole().equals("unreachable"));
      assertMentions("refused", leader.getProblem());
      assertNull(leader.getZxid());

      application.getOutputStream().close();
      assertEquals("closed", output.readLine());
      assertEquals(Set.of(), remote.queryNames(new ObjectName("io.covey:*"), null));
    } finally {
      application.destroyForcibly();
    }
  }

  @Test
  void aServerNeedsNoSetUpAndSaysWhatItWithholds() throws Exception {
    ClusterBuilder builder =
        LocalCluster.builder().servers(2).setting("4lw.commands.whitelist", "ruok");
    try (LocalCluster cluster = builder.start();
        Subscription beans = Covey.publishServers(" " + cluster.address() + ", /shop")) {
      String address = cluster.followers().get(0).address();
      ServerMXBean follower = bean(LOCAL, "Server", address, ServerMXBean.class);
      assertEquals("follower", follower.getRole());
      assertEquals(5, follower.getNodes());
      assertNull(follower.getWatches());
      assertMentions("mntr", follower.getProblem());

      cluster.kill(cluster.leader());
      eventually(() -> follower.getRole().equals("not serving"));
    }
  }

  @Test
  @ExtendWith(CoveyExtension.class)
  void clientsMayShareANameOrHaveNoBean(LocalCluster cluster) throws Exception {
    ClientBuilder builder = Covey.builder(cluster.address()).name("twin");
    try (Client first = builder.connect();
        Client second = builder.connect();
        Client third = builder.withoutJmx().connect()) {
      assertEquals(2, names(LOCAL, "Client", "twin").size());
    }
    assertEquals(Set.of(), names(LOCAL, "Client", "twin"));
  }

  @Test
  void aBadListPublishesNothing() throws Exception {
    for (String bad : List.of("", "127.0.0.1:1,a:b", "127.0.0.1:1,::1", "127.0.0.1:1,a:65536")) {
      assertThrows(IllegalArgumentException.class, () -> Covey.publishServers(bad));
    }
    assertEquals(Set.of(), names(LOCAL, "Server", "127.0.0.1:1"));
  }

  private static Set<ObjectName> names(MBeanServerConnection beans, String type, String name)
      throws Exception {
    String pattern = "io.covey:type=" + type + ",name=" + ObjectName.quote(name) + ",id=*";
    return beans.queryNames(new ObjectName(pattern), null);
  }

  private static <T> T bean(MBeanServerConnection beans, String type, String name, Class<T> shape)
      throws Exception {
    Set<ObjectName> found = names(beans, type, name);
    assertEquals(1, found.size());
    return JMX.newMXBeanProxy(beans, found.iterator().next(), shape);
  }
}
