/* Preloaded into a server, this makes each sync take SLOW_SYNC_US microseconds longer. Any number
 * of syncs can overlap, as on a network disk. If SLOW_SYNC_WHILE names a file, syncs are slow only
 * while that file exists. */

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int sync_slowly(long call, int descriptor) {
  /* NOLINTBEGIN(concurrency-mt-unsafe): no server changes its environment. */
  const char* microseconds = getenv("SLOW_SYNC_US");
  const char* condition = getenv("SLOW_SYNC_WHILE");
  /* NOLINTEND(concurrency-mt-unsafe) */
  if (microseconds != NULL && (condition == NULL || access(condition, F_OK) == 0)) {
    const long delay = strtol(microseconds, NULL, 10);
    struct timespec left = {delay / 1000000, delay % 1000000 * 1000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
  }
  return (int)syscall(call, descriptor);
}

int fsync(int fd) {
  return sync_slowly(SYS_fsync, fd);
}

int fdatasync(int fildes) {
  return sync_slowly(SYS_fdatasync, fildes);
}
