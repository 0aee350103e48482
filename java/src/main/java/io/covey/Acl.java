package io.covey;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * One entry of an access control list.
 *
 * @param permissions what it allows
 * @param scheme such as {@code world}, {@code auth}, {@code digest} or {@code ip}
 * @param id whom it allows, in the scheme's terms
 */
public record Acl(Set<Permission> permissions, String scheme, String id) {
  /** Anyone may do anything. */
  public static final List<Acl> OPEN = List.of(anyone(Permission.values()));

  /** Only the identities of the client that sets it may do anything. */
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

  /** An entry for every client. */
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
