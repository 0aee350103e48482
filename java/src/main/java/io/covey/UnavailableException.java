package io.covey;

/** No server could be reached, and nothing was applied. The message names each one's failure. */
public final class UnavailableException extends CoveyException {
  private static final long serialVersionUID = 1;

  UnavailableException(String message) {
    super(Status.UNAVAILABLE, message);
  }
}
