package io.covey;

import io.covey.ViewEntries.Entry;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;

/** An election, and the name that this process uses as a candidate in it. */
public final class Election {
  private final Connection connection;
  private final String path;
  private final String name;

  Election(Connection connection, String path, String name) {
    this.connection = connection;
    this.path = path;
    this.name = name;
  }

  /** Becomes a candidate, and waits until this process is the leader. Close the hold to resign. */
  public Hold lead(Duration timeout) {
    return connection.run(Hold.lead(connection, path, name, timeout));
  }

  /** Returns the current leader. This does not make the process a candidate. */
  public Optional<Leader> leader() {
    connection.run(new ZnodeCalls(connection, null).sync());
    try (View<Optional<Leader>> view = watch()) {
      return view.value();
    }
  }

  /** Opens a view of the current leader. This does not make the process a candidate. */
  public View<Optional<Leader>> watch() {
    Call.Starter starter =
        (queue, tag, out) ->
            Native.covey_election_watch(
                connection.handle, Abi.utf8(path), Call.TRY_ONCE, queue, tag, out);
    return connection.run(
        View.open(connection, starter, all -> all.stream().findFirst().map(Election::toLeader)));
  }

  private static Leader toLeader(Entry entry) {
    Node node = entry.node();
    return new Leader(Objects.requireNonNullElse(node.text(), ""), node.stat().czxid());
  }
}
