package io.covey;

/**
 * No server could take the call, and nothing was applied. The message names each server's failure,
 * unless the status is {@link Status#READ_ONLY}.
 */
public final class UnavailableException extends CoveyException {
  private static final long serialVersionUID = 1;

  UnavailableException(Status status, String message) {
    super(status, message);
  }
}
