package io.covey;

/** An operation that an entry of an access control list allows. */
public enum Permission {
  /** Allows reading the data and listing the children. */
  READ(Native.COVEY_PERMIT_READ),
  /** Allows setting the data. */
  WRITE(Native.COVEY_PERMIT_WRITE),
  /** Allows creating children. */
  CREATE(Native.COVEY_PERMIT_CREATE),
  /** Allows deleting children. */
  DELETE(Native.COVEY_PERMIT_DELETE),
  /** Allows setting the ACL. */
  ADMIN(Native.COVEY_PERMIT_ADMIN);

  final int bit;

  Permission(int bit) {
    this.bit = bit;
  }
}
