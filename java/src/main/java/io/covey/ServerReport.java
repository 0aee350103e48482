package io.covey;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.SocketFactory;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/** One server's answers to {@code srvr} and {@code mntr}, which are fetched on demand. */
final class ServerReport {
  static final String PROBLEM = "problem";

  private static final Pattern ADDRESS =
      Pattern.compile("(?:\\[([^\\]\\s]+)]|([^\\[\\]:;\\s]+))(?::([1-9]\\d{0,4}))?");
  private static final Pattern KEY_AND_VALUE =
      Pattern.compile("^([^:\t\n]+)(?:: |\t)(.*)$", Pattern.MULTILINE);
  private static final int DEFAULT_PORT = 2181;
  private static final int TIMEOUT_MILLIS = 2000;
  private static final int MAX_ANSWER_BYTES = 1 << 20;

  /** Answers are cached this long, so reading every attribute queries the server only once. */
  private static final long CACHE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final InetSocketAddress address;
  private final SocketFactory sockets;
  private final Lock fetchLock = new ReentrantLock();
  private Map<String, String> values;
  private long fetched;

  ServerReport(String server, SocketFactory sockets) {
    Matcher parts = ADDRESS.matcher(server);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          '"' + server + "\" is not a server: write host:port or [IPv6]:port");
    }
    String host = parts.group(1) != null ? parts.group(1) : parts.group(2);
    int port = parts.group(3) != null ? Integer.parseInt(parts.group(3)) : DEFAULT_PORT;
    address = InetSocketAddress.createUnresolved(host, port);
    this.sockets = sockets;
  }

  /** Returns the values from both answers, by key. The key {@code Mode} is always present. */
  Map<String, String> values() {
    fetchLock.lock(); // Before Java 24, a monitor would pin a virtual thread's carrier.
    try {
      if (values == null || System.nanoTime() - fetched > CACHE_NANOS) {
        values = fetch();
        fetched = System.nanoTime();
      }
      return values;
    } finally {
      fetchLock.unlock();
    }
  }

  private Map<String, String> fetch() {
    Map<String, String> found = new HashMap<>(Map.of("Mode", "unreachable"));
    try {
      if (query("srvr", "Zxid", found)) {
        query("mntr", "zk_version", found);
      } else if (found.get(PROBLEM).contains("not currently serving")) {
        found.put("Mode", "not serving");
      }
    } catch (IOException e) {
      found.put(PROBLEM, e.toString());
    }
    return found;
  }

  /**
   * Adds the answer to one four-letter word. An answer without the expected key is a refusal, and
   * its first line is stored as the problem.
   */
  private boolean query(String word, String expected, Map<String, String> found)
      throws IOException {
    String answer = exchange(word);
    KEY_AND_VALUE
        .matcher(answer)
        .results()
        .forEach(match -> found.put(match.group(1), match.group(2)));
    if (!found.containsKey(expected)) {
      found.put(PROBLEM, answer.lines().findFirst().orElse("The server did not answer " + word));
    }
    return found.containsKey(expected);
  }

  private String exchange(String word) throws IOException {
    try (Socket socket = sockets.createSocket()) {
      if (socket instanceof SSLSocket secure) {
        SSLParameters parameters = secure.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS"); // This checks the host's name.
        secure.setSSLParameters(parameters);
      }
      socket.setSoTimeout(TIMEOUT_MILLIS);
      socket.connect(
          new InetSocketAddress(address.getHostString(), address.getPort()), TIMEOUT_MILLIS);
      socket.getOutputStream().write(word.getBytes(UTF_8));
      return new String(socket.getInputStream().readNBytes(MAX_ANSWER_BYTES), UTF_8);
    }
  }
}
