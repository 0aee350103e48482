#pragma once

#include <Python.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Calls PyEval_RestoreThread. While the interpreter exits, this blocks instead of unwinding. */
void covey_python_take_gil(PyThreadState* thread);

#ifdef __cplusplus
}
#endif
