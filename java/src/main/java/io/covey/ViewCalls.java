package io.covey;

import static io.covey.Abi.utf8;

import java.util.Optional;
import java.util.SortedMap;

/** The requests that open views of nodes. */
record ViewCalls(Connection connection) {
  static final long LOAD_TIMEOUT_MILLIS = 60_000;

  Call<View<Optional<Node>>> node(String path) {
    return View.open(
        connection,
        (queue, tag, out) ->
            Native.covey_node_watch(connection.handle, utf8(path), Call.TRY_ONCE, queue, tag, out),
        ViewEntries.byPath(ViewEntries::node, nodes -> nodes.values().stream().findFirst()));
  }

  Call<View<SortedMap<String, Node>>> children(String path) {
    return View.open(
        connection,
        (queue, tag, out) ->
            Native.covey_children_watch(
                connection.handle, utf8(path), LOAD_TIMEOUT_MILLIS, queue, tag, out),
        ViewEntries.byName(ViewEntries::node, nodes -> nodes));
  }

  Call<View<SortedMap<String, Node>>> subtree(String path) {
    return View.open(
        connection,
        (queue, tag, out) ->
            Native.covey_subtree_watch(
                connection.handle, utf8(path), LOAD_TIMEOUT_MILLIS, queue, tag, out),
        ViewEntries.byPath(ViewEntries::node, nodes -> nodes));
  }

  Call<View<SortedMap<String, Node>>> group(String path, String name, byte[] data) {
    return View.open(
        connection,
        (queue, tag, out) ->
            Native.covey_group_join(
                connection.handle,
                utf8(path),
                utf8(name),
                data,
                Call.JOIN_TIMEOUT_MILLIS,
                queue,
                tag,
                out),
        ViewEntries.byName(ViewEntries::node, members -> members));
  }
}
