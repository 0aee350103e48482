#pragma once

// These are the functions that Covey needs and glibc 2.28 lacks. A release's compiler reads this
// file before each source file. Where the running glibc has the function, that one is called.

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <time.h>

// Without this, std::condition_variable waits by the wall clock. Setting that clock back would then
// delay heartbeats and timeouts.
#define _GLIBCXX_USE_PTHREAD_COND_CLOCKWAIT 1

// glibc 2.30 added this. Before it, only the wall clock is available.
inline int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                  clockid_t clock, const timespec* deadline) {
  static const auto newer = reinterpret_cast<decltype(&pthread_cond_clockwait)>(
      dlsym(RTLD_DEFAULT, "pthread_cond_clockwait"));
  if (newer != nullptr) {
    return newer(condition, mutex, clock, deadline);
  }

  constexpr long kNanosecondsPerSecond = 1'000'000'000;
  timespec now{};
  timespec wall{};
  clock_gettime(clock, &now);
  clock_gettime(CLOCK_REALTIME, &wall);
  // The second that is borrowed here keeps the sum from being negative.
  const long nanoseconds = kNanosecondsPerSecond + wall.tv_nsec + deadline->tv_nsec - now.tv_nsec;
  wall.tv_sec += deadline->tv_sec - now.tv_sec - 1 + nanoseconds / kNanosecondsPerSecond;
  wall.tv_nsec = nanoseconds % kNanosecondsPerSecond;
  return pthread_cond_timedwait(condition, mutex, &wall);
}

// glibc 2.34 added this. Before it, each descriptor that is open now must be named.
inline int posix_spawn_file_actions_addclosefrom_np(posix_spawn_file_actions_t* actions,
                                                    int first) {
  static const auto newer = reinterpret_cast<decltype(&posix_spawn_file_actions_addclosefrom_np)>(
      dlsym(RTLD_DEFAULT, "posix_spawn_file_actions_addclosefrom_np"));
  if (newer != nullptr) {
    return newer(actions, first);
  }

  if (DIR* descriptors = opendir("/proc/self/fd")) {
    while (const dirent* entry = readdir(descriptors)) {
      if (const int descriptor = atoi(entry->d_name); descriptor >= first) {
        posix_spawn_file_actions_addclose(actions, descriptor);
      }
    }
    closedir(descriptors);
  }
  return 0;
}

// glibc 2.32 added this function. It still has the table that older programs read.
extern "C" const char* const sys_sigabbrev[];
inline const char* sigabbrev_np(int signal) {
  return sys_sigabbrev[signal];
}
