package io.covey;

import static io.covey.Abi.check;
import static io.covey.Abi.utf8;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;

/** A client's settings, from {@link Covey#builder}. It is for one thread, and may be reused. */
public final class ClientBuilder {
  private record Credential(byte[] scheme, byte[] secret) {}

  private final byte[] servers;
  private final Map<String, String> options = new HashMap<>();
  private final List<Credential> credentials = new ArrayList<>();
  private Duration connectTimeout = Duration.ofSeconds(15);
  private List<Acl> defaultAcl;
  private Executor executor;
  private String name;
  private boolean jmx = true;

  ClientBuilder(String servers) {
    this.servers = Abi.terminated(servers);
    name = servers;
  }

  /** How long {@link #connect} waits for a session; 15 seconds by default. */
  public ClientBuilder connectTimeout(Duration timeout) {
    connectTimeout = Objects.requireNonNull(timeout, "timeout");
    return this;
  }

  /** The session timeout to ask the servers for; 10 seconds by default. */
  public ClientBuilder sessionTimeout(Duration timeout) {
    return option("session_timeout_ms", Abi.optionMillis(timeout));
  }

  /** How long a read or write may take, reconnections included; 15 seconds by default. */
  public ClientBuilder callTimeout(Duration timeout) {
    return option("call_timeout_ms", Abi.optionMillis(timeout));
  }

  /**
   * While no server gives a session, reads from one that has no quorum: {@link State#READ_ONLY}.
   */
  public ClientBuilder allowReadOnly() {
    return option("allow_read_only", "true");
  }

  /** What the client's {@link ClientMXBean} is called; by default, its connection string. */
  public ClientBuilder name(String name) {
    this.name = Objects.requireNonNull(name, "name");
    return this;
  }

  /** What the client's locks and permits store, for others to read; by default, host:pid. */
  public ClientBuilder holderName(String name) {
    return option("holder_name", Objects.requireNonNull(name, "name"));
  }

  /** Publishes no {@link ClientMXBean}, so that the JVM need not start its MBean server. */
  public ClientBuilder withoutJmx() {
    jmx = false;
    return this;
  }

  /** Adds an identity, such as {@code digest} or {@code sasl} and {@code user:password}. */
  public ClientBuilder credential(String scheme, String secret) {
    credentials.add(new Credential(utf8(scheme), utf8(secret)));
    return this;
  }

  /** Uses TLS, and trusts the system's authorities. */
  public ClientBuilder tls() {
    return option("tls", "true");
  }

  /** Uses TLS, and trusts only the authorities in a PEM or PKCS12 file. */
  public ClientBuilder tls(Path authorities) {
    return option("tls_ca_file", authorities.toString());
  }

  /** Uses TLS, and shows the certificate in a PEM or PKCS12 file that also has its key. */
  public ClientBuilder tlsIdentity(Path keyStore, String password) {
    return option("tls_certificate_file", keyStore.toString()).option("tls_password", password);
  }

  /** The ACL of nodes that are made without one, the recipes' included; open by default. */
  public ClientBuilder defaultAcl(List<Acl> acl) {
    defaultAcl = List.copyOf(acl);
    return this;
  }

  /** Where futures complete. It must not run tasks on the thread that submits them. */
  public ClientBuilder executor(Executor executor) {
    this.executor = Objects.requireNonNull(executor, "executor");
    return this;
  }

  /** Sets any option that {@code covey.h} lists for {@code covey_client_open}. */
  public ClientBuilder option(String name, String value) {
    options.put(name, value);
    return this;
  }

  /**
   * Waits for a session.
   *
   * @throws UnavailableException if there is none in time
   */
  public Client connect() {
    NativeLoader.loadLibrary();
    Connection connection = open();
    long timeout = Abi.millis(connectTimeout);
    try {
      if (jmx) {
        connection.publish(name);
      }
      connection.run(
          Call.waiting(
              (queue, tag, out) ->
                  Native.covey_client_await_connection(
                      connection.handle, timeout, queue, tag, out)));
      return new Client(connection);
    } catch (RuntimeException e) {
      connection.close();
      throw e;
    }
  }

  private Connection open() {
    try (NativeArguments arguments = new NativeArguments()) {
      long all = arguments.options(options);
      for (Credential credential : credentials) {
        check(Native.covey_options_add_credential(all, credential.scheme(), credential.secret()));
      }
      if (defaultAcl != null) {
        check(Native.covey_options_set_default_acl(all, arguments.acl(defaultAcl)));
      }
      return new Connection(servers, all, executor);
    }
  }
}
