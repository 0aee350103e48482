package io.covey;

import static io.covey.Abi.check;
import static io.covey.Abi.terminated;
import static io.covey.Abi.utf8;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.function.ToIntFunction;

/** Makes the native arguments of one call, and releases them after it. */
final class NativeArguments implements AutoCloseable {
  private final List<Runnable> releases = new ArrayList<>();

  /** Makes an ACL. A null list stands for the client's default ACL. */
  long acl(List<Acl> entries) {
    if (entries == null) {
      return Abi.NULL;
    }
    long acl = make(Native::covey_acl_create, Native::covey_acl_release);
    for (Acl entry : entries) {
      check(Native.covey_acl_add(acl, entry.bits(), utf8(entry.scheme()), utf8(entry.id())));
    }
    return acl;
  }

  long options(Map<String, String> values) {
    long options = make(Native::covey_options_create, Native::covey_options_release);
    values.forEach(
        (name, value) ->
            check(Native.covey_options_set(options, terminated(name), terminated(value))));
    return options;
  }

  /** Makes options that also have lines of zoo.cfg. */
  long options(Map<String, String> values, Map<String, String> settings) {
    long options = options(values);
    settings.forEach(
        (key, value) ->
            check(Native.covey_options_add_setting(options, terminated(key), terminated(value))));
    return options;
  }

  long instance(Instance source) {
    byte[] name = utf8(source.name());
    byte[] id = utf8(source.id());
    byte[] address = utf8(source.address());
    long instance =
        make(
            out -> Native.covey_instance_create(name, id, address, source.port(), out),
            Native::covey_instance_release);
    source
        .meta()
        .forEach(
            (key, value) ->
                check(Native.covey_instance_set_meta(instance, utf8(key), utf8(value))));
    return instance;
  }

  long transaction(List<Op> operations) {
    long transaction = make(Native::covey_transaction_create, Native::covey_transaction_release);
    for (Op operation : operations) {
      check(operation.addTo(transaction, this));
    }
    return transaction;
  }

  private long make(ToIntFunction<long[]> create, LongConsumer release) {
    long object = Abi.output(create);
    releases.add(() -> release.accept(object));
    return object;
  }

  @Override
  public void close() {
    releases.forEach(Runnable::run);
  }
}
