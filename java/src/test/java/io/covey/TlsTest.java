package io.covey;

import static io.covey.Support.assertMentions;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.List;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One certificate, made by the JDK's keytool, is the server's, the client's and the authority. */
@SuppressWarnings("try")
class TlsTest {
  private static final String PASSWORD = "changeit";

  @TempDir static Path directory;
  private static Path store;
  private static Path authority;
  private static int port;
  private static LocalCluster cluster;

  @BeforeAll
  static void start() throws Exception {
    store = directory.resolve("ann.p12");
    authority = directory.resolve("ann.pem");
    keytool("-genkeypair", "-keyalg", "EC", "-dname", "CN=ann", "-ext", "san=ip:127.0.0.1");
    keytool("-exportcert", "-rfc", "-file", authority.toString());
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    cluster =
        LocalCluster.builder()
            .servers(1)
            .setting("secureClientPort", Integer.toString(port))
            .setting("ssl.keyStore.location", store.toString())
            .setting("ssl.keyStore.password", PASSWORD)
            .setting("ssl.trustStore.location", authority.toString())
            .start();
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @Test
  void aCertificateIsAnIdentity() {
    try (Client client = to("127.0.0.1").tls(authority).tlsIdentity(store, PASSWORD).connect()) {
      assertTrue(client.whoAmI().contains(new Identity("x509", "CN=ann")));
      assertEquals("/a", client.create("/a"));
    }
  }

  @Test
  void aFailedHandshakeNamesItsCause() {
    assertUnavailable("certificate verify failed", to("127.0.0.1").tls());
    assertUnavailable("certificate required", to("127.0.0.1").tls(authority));
    assertUnavailable(
        "hostname mismatch", to("localhost").tls(authority).tlsIdentity(store, PASSWORD));
  }

  @Test
  void aFileThatCannotBeUsedIsNamed() {
    ClientBuilder absent = to("127.0.0.1").tls(directory.resolve("absent.pem"));
    assertMentions(
        "absent.pem", assertThrows(IllegalArgumentException.class, absent::connect).getMessage());
    ClientBuilder locked = to("127.0.0.1").tlsIdentity(store, "wrong");
    assertMentions(
        "password", assertThrows(IllegalArgumentException.class, locked::connect).getMessage());
  }

  @Test
  void serverBeansCheckTheHostsName() throws Exception {
    KeyStore keys = KeyStore.getInstance(store.toFile(), PASSWORD.toCharArray());
    KeyManagerFactory identity = KeyManagerFactory.getInstance("PKIX");
    identity.init(keys, PASSWORD.toCharArray());
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(keys);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(identity.getKeyManagers(), trust.getTrustManagers(), null);

    String servers = "127.0.0.1:" + port + ",localhost:" + port;
    try (Subscription beans = Covey.publishServers(servers, context.getSocketFactory())) {
      assertEquals("standalone", roleOf("127.0.0.1"));
      assertEquals("unreachable", roleOf("localhost"));
    }
  }

  private static Object roleOf(String host) throws Exception {
    MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
    ObjectName pattern = new ObjectName("io.covey:type=Server,name=\"" + host + ":*\",*");
    return beans.getAttribute(beans.queryNames(pattern, null).iterator().next(), "Role");
  }

  private static ClientBuilder to(String host) {
    return Covey.builder(host + ":" + port);
  }

  private static void assertUnavailable(String cause, ClientBuilder builder) {
    builder.connectTimeout(Duration.ofSeconds(1));
    assertMentions(cause, assertThrows(UnavailableException.class, builder::connect).getMessage());
  }

  private static void keytool(String... arguments) throws Exception {
    String program = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    ProcessBuilder builder =
        new ProcessBuilder(program, "-keystore", store.toString(), "-storepass", PASSWORD);
    builder.command().addAll(List.of(arguments));
    Process process = builder.redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes());
    assertEquals(0, process.waitFor(), output);
  }
}
