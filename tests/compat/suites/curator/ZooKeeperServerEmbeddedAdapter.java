package org.apache.curator.test;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.client.FourLetterWordMain;
import org.apache.zookeeper.common.X509Exception;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;

/**
 * Runs one {@code covey server} process. Curator starts every test server, alone or in a cluster,
 * through its class of this name, which this one hides by coming first on the class path.
 */
public final class ZooKeeperServerEmbeddedAdapter implements ZooKeeperMainFace {
  /** The system properties with which the tests configure a ZooKeeper in their own JVM. */
  private static final List<String> INHERITED =
      List.of(
          "readonlymode.enabled",
          "znode.container.checkIntervalMs",
          "zookeeper.DigestAuthenticationProvider.superDigest",
          "zookeeper.extendedTypesEnabled");

  private volatile Process process;
  private volatile int port;

  @Override
  public void start(QuorumPeerConfigBuilder builder) {
    try {
      Properties settings = builder.buildProperties();
      int wanted = Integer.parseInt(settings.getProperty("clientPort"));
      port = wanted == 0 ? InstanceSpec.getRandomPort() : wanted;
      settings.setProperty("clientPort", Integer.toString(port));
      process = new ProcessBuilder(command(settings)).inheritIO().start();
      boolean member = settings.containsKey("server." + builder.getInstanceSpec().getServerId());
      // A member cannot serve yet, because the next one starts only after this returns.
      awaitStatus(builder.getInstanceSpec().getHostname(), member ? "" : "Mode: standalone");
    } catch (Exception e) {
      kill();
      throw new FailedServerStartException(e);
    }
  }

  @Override
  public int getClientPort() {
    return port;
  }

  @Override
  public void kill() {
    if (process != null) {
      process.destroyForcibly().onExit().join();
    }
  }

  @Override
  public void close() {
    if (process != null) {
      process.destroy();
      process.onExit().join();
    }
  }

  private static List<String> command(Properties settings) {
    List<String> command = new ArrayList<>(List.of("covey", "server"));
    settings.forEach((key, value) -> command.add("-D" + key + "=" + value));
    command.add("-D4lw.commands.whitelist=*");
    command.add("-DreconfigEnabled=" + QuorumPeerConfig.isReconfigEnabled());
    for (String key : INHERITED) {
      if (System.getProperty(key) != null) {
        command.add("-D" + key + "=" + System.getProperty(key));
      }
    }
    return command;
  }

  private void awaitStatus(String host, String expected)
      throws IOException, InterruptedException, X509Exception {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
    while (!answers(host, expected)) {
      if (process.waitFor(10, TimeUnit.MILLISECONDS)) {
        throw new IOException("Covey ended with status " + process.exitValue());
      }
      if (System.nanoTime() - deadline > 0) {
        throw new IOException("Covey did not answer on port " + port + " within a minute");
      }
    }
  }

  private boolean answers(String host, String expected) throws X509Exception {
    try {
      return FourLetterWordMain.send4LetterWord(host, port, "srvr").contains(expected);
    } catch (IOException notListening) {
      return false;
    }
  }
}
