package io.covey;

/**
 * No server could take the call, and nothing was applied. The message names each server's failure,
 * unless the status is {@link Status#READ_ONLY}.
 */
public final class UnavailableException extends RetryableException {
  private static final long serialVersionUID = 1;

  /** Creates the exception, for example in a test. */
  public UnavailableException(String message) {
    this(Status.UNAVAILABLE, message);
  }

  UnavailableException(Status status, String message) {
    super(status, message);
  }
}
