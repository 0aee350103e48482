/* Before Python 3.14, a daemon thread that asks for the GIL while the interpreter exits is ended
 * with pthread_exit. That would unwind our C++ frames, and run their destructors without the GIL.
 * This file is C so that the unwinding stops here, and the thread sleeps until the process ends. */

#include "gil.h"

#include <pthread.h>
#include <unistd.h>

static void sleep_for_ever(void* unused) {
  (void)unused;
  for (;;) {
    pause();
  }
}

void covey_python_take_gil(PyThreadState* thread) {
  pthread_cleanup_push(sleep_for_ever, NULL);
  PyEval_RestoreThread(thread);
  pthread_cleanup_pop(0);
}
