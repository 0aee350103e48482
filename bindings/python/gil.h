#pragma once

#include <Python.h>

#ifdef __cplusplus
extern "C" {
#endif

/* PyEval_RestoreThread, but while the interpreter exits it never returns instead of unwinding. */
void covey_python_take_gil(PyThreadState* thread);

#ifdef __cplusplus
}
#endif
