package io.covey;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * One entry of an access control list.
 *
 * @param permissions the operations that the entry allows
 * @param scheme the scheme, such as {@code world}, {@code auth}, {@code digest} or {@code ip}
 * @param id the identity that the entry applies to, in the scheme's format
 */
public record Acl(Set<Permission> permissions, String scheme, String id) {
  /** This list allows every client to do anything. */
  public static final List<Acl> OPEN = List.of(anyone(Permission.values()));

  /** This list allows anything, but only to the identities of the client that sets it. */
  public static final List<Acl> CREATOR =
      List.of(new Acl(EnumSet.allOf(Permission.class), "auth", ""));

  /** Copies the permissions. */
  public Acl {
    Set<Permission> copy = EnumSet.noneOf(Permission.class);
    copy.addAll(permissions);
    permissions = Collections.unmodifiableSet(copy);
    Objects.requireNonNull(scheme, "scheme");
    Objects.requireNonNull(id, "id");
  }

  /** Returns an entry that applies to every client. */
  public static Acl anyone(Permission... permissions) {
    return new Acl(Set.copyOf(List.of(permissions)), "world", "anyone");
  }

  int bits() {
    return permissions.stream().mapToInt(permission -> permission.bit).sum();
  }

  static List<Acl> read(long acl) {
    return Abi.list(Native.covey_acl_count(acl), index -> read(acl, index));
  }

  private static Acl read(long acl, long index) {
    int bits = Native.covey_acl_permissions(acl, index);
    Set<Permission> permissions = EnumSet.allOf(Permission.class);
    permissions.removeIf(permission -> (bits & permission.bit) == 0);
    return new Acl(
        permissions,
        Abi.string(Native.covey_acl_scheme(acl, index)),
        Abi.string(Native.covey_acl_id(acl, index)));
  }
}
