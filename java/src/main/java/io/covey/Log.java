package io.covey;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;

/** Carries the native library's log lines to the platform logger {@code io.covey}. */
final class Log {
  static final Logger LOGGER = System.getLogger("io.covey");

  /**
   * The index is a COVEY_LOG_*. The first two are one level lower here, because a JVM prints INFO
   * by default.
   */
  private static final Level[] LEVELS = {Level.TRACE, Level.DEBUG, Level.WARNING, Level.ERROR};

  private Log() {}

  static void attach(long options, EventLoop loop) {
    for (int level = 0; level < LEVELS.length; level++) {
      if (LOGGER.isLoggable(LEVELS[level])) {
        Abi.check(Native.covey_options_log_to(options, level, loop.queue, loop.add(Log::write)));
        return;
      }
    }
  }

  private static void write(long event) {
    LOGGER.log(LEVELS[Native.covey_event_code(event)], Abi.string(Native.covey_event_text(event)));
  }
}
