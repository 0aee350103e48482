package io.covey;

/** The history does not go on from a zxid. Open the feed again without one, and start afresh. */
public final class HistoryTrimmedException extends CoveyException {
  private static final long serialVersionUID = 1;

  /** Creates the exception, for example in a test. */
  public HistoryTrimmedException(String message) {
    super(Status.HISTORY_TRIMMED, message);
  }
}
