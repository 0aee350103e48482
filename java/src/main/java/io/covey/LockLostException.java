package io.covey;

/** The hold is no longer held, and another process may have acquired it. */
public final class LockLostException extends CoveyException {
  private static final long serialVersionUID = 1;

  /** Creates the exception, for example in a test. */
  public LockLostException(String message) {
    super(Status.LOCK_LOST, message);
  }
}
