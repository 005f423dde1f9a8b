// Plan.keep: allocates results, runs into them and trims them. In Python, that takes longer than a short run.
#include "module.h"

enum { COUNT, PLACES, ROOM, RECIPE, ARGUMENTS };
// The members of a recipe. The first four are a library's Steps.
enum { MAKERS, PLACE_OF, TRIM, STREAM_OF, ROW_SHAPES, GPU, THREADS };

// Calls function(first, length, *row_shape), without `first` if that is NULL.
static PyObject *call_with_shape(PyObject *function, PyObject *first, PyObject *length, PyObject *row_shape) {
    PyObject *front = first ? PyTuple_Pack(2, first, length) : PyTuple_Pack(1, length);
    PyObject *arguments = front ? PySequence_Concat(front, row_shape) : NULL;
    PyObject *result = arguments ? PyObject_Call(function, arguments, NULL) : NULL;
    Py_XDECREF(arguments);
    Py_XDECREF(front);
    return result;
}

static PyObject *row_shape_of(PyObject *recipe, Py_ssize_t k) {
    return PyTuple_GetItem(PyTuple_GetItem(recipe, ROW_SHAPES), k);
}

static bool allocate(PyObject *recipe, PyObject *room, PyObject *results, PyObject *places,
                     PyObject *capacities) {
    for (Py_ssize_t k = 0; k < PyList_Size(results); k++) {
        PyObject *make = PyTuple_GetItem(PyTuple_GetItem(recipe, MAKERS), k);
        PyObject *result = call_with_shape(make, NULL, room, row_shape_of(recipe, k));
        PyObject *place =
            result ? PyObject_CallFunctionObjArgs(PyTuple_GetItem(recipe, PLACE_OF), result, NULL) : NULL;
        PyList_SetItem(results, k, result);
        PyList_SetItem(places, k, place);
        PyList_SetItem(capacities, k, Py_NewRef(room));
        if (!place) return false;
    }
    return true;
}

// Returns the number kept.
static PyObject *allocate_and_run(plan_object *self, PyObject *const *arguments, PyObject *results) {
    PyObject *recipe = arguments[RECIPE], *kept = NULL;
    PyObject *places = PyList_New(PyList_Size(results)), *capacities = PyList_New(PyList_Size(results));
    PyObject *stream = self->gpu == HOST ? Py_NewRef(Py_None)
                                         : PyObject_CallFunctionObjArgs(PyTuple_GetItem(recipe, STREAM_OF),
                                                                        PyTuple_GetItem(recipe, GPU), NULL);
    if (places && capacities && stream && allocate(recipe, arguments[ROOM], results, places, capacities)) {
        PyObject *const batch[] = {arguments[COUNT], arguments[PLACES],
                                   Py_None,          places,
                                   capacities,       PyTuple_GetItem(recipe, THREADS),
                                   Py_None,          stream,
                                   Py_None,          Py_None,
                                   Py_True,          Py_False};
        kept = run_plan(self, batch, self->gpu == HOST ? HOST_RUN_ARGUMENTS : GPU_RUN_ARGUMENTS);
    }
    Py_XDECREF(stream);
    Py_XDECREF(capacities);
    Py_XDECREF(places);
    return kept;
}

static bool trim(PyObject *recipe, PyObject *kept, PyObject *results) {
    for (Py_ssize_t k = 0; k < PyList_Size(results); k++) {
        PyObject *trimmed = call_with_shape(PyTuple_GetItem(recipe, TRIM), PyList_GetItem(results, k), kept,
                                            row_shape_of(recipe, k));
        if (!trimmed) return false;
        PyList_SetItem(results, k, trimmed);
    }
    return true;
}

PyObject *keep_rows(plan_object *self, PyObject *const *arguments, Py_ssize_t count) {
    if (count != ARGUMENTS) return PyErr_Format(PyExc_TypeError, "wrong arguments for Plan.keep");
    if (gcompact_workspace_size(self->plan, PyLong_AsSize_t(arguments[COUNT])) > SPARE_WORKSPACE)
        Py_RETURN_NONE;
    PyObject *results = PyList_New(PyTuple_Size(PyTuple_GetItem(arguments[RECIPE], MAKERS)));
    PyObject *kept = results ? allocate_and_run(self, arguments, results) : NULL;
    const bool ok = kept && (PyLong_AsSize_t(kept) >= PyLong_AsSize_t(arguments[ROOM]) ||
                             trim(arguments[RECIPE], kept, results));
    PyObject *both = ok ? PyTuple_Pack(2, results, kept) : NULL;
    Py_XDECREF(kept);
    Py_XDECREF(results);
    return both;
}
