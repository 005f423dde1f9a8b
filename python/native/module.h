// What the parts of gcompact._native share. It uses Python's stable ABI alone, so one build serves 3.11 and
// later.
#pragma once
#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <gcompact.h>
#include <stdbool.h>
#include <stdlib.h>

// For a GPU's number.
enum { HOST = -1 };

extern PyType_Spec plan_spec, memory_spec;
PyObject *read_dlpack(PyObject *module, PyObject *capsule);
PyObject *run_plan(const gcompact_plan *plan, PyObject *const *arguments, Py_ssize_t count);

// Sets the exception that suits the error, and returns NULL.
PyObject *raise_error(const gcompact_error *error);
// The end of a heap type's destructor.
void free_instance(PyObject *self);
