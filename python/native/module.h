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

typedef struct {
    PyObject head;
    gcompact_plan *plan;
    Py_ssize_t gpu;
} plan_object;

enum { HOST_RUN_ARGUMENTS = 7, GPU_RUN_ARGUMENTS = 12 };
PyObject *run_plan(plan_object *self, PyObject *const *arguments, Py_ssize_t count);
PyObject *keep_rows(plan_object *self, PyObject *const *arguments, Py_ssize_t count);

// Most runs need no more.
enum { SPARE_WORKSPACE = 1 << 20 };

typedef struct spare_workspace {
    struct spare_workspace *next;
    Py_ssize_t gpu;
    void *memory;
} spare_workspace;

spare_workspace *take_spare(Py_ssize_t gpu);
void give_spare_back(spare_workspace *spare);

// Sets the exception that suits the error, and returns NULL.
PyObject *raise_error(const gcompact_error *error);
// The end of a heap type's destructor.
void free_instance(PyObject *self);
