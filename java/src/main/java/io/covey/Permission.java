package io.covey;

/** What an entry of an access control list allows. */
public enum Permission {
  /** Reading the data and listing the children. */
  READ(Native.COVEY_PERMIT_READ),
  /** Setting the data. */
  WRITE(Native.COVEY_PERMIT_WRITE),
  /** Creating children. */
  CREATE(Native.COVEY_PERMIT_CREATE),
  /** Deleting children. */
  DELETE(Native.COVEY_PERMIT_DELETE),
  /** Setting the ACL. */
  ADMIN(Native.COVEY_PERMIT_ADMIN);

  final int bit;

  Permission(int bit) {
    this.bit = bit;
  }
}
