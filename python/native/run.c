// Plan.run: turns its arguments into a batch, and runs that without the GIL.
#include "module.h"

// The positions of the arguments. Those from STREAM on are for a GPU.
enum { COUNT, ARRAYS, STRIDES, OUTPUTS, CAPACITIES, THREADS, STREAM, WORKSPACE, KEPT, ARGUMENTS };

// The arrays and then the outputs. Each is given as an address, or as an object with a buffer, and may be
// paired with an offset in bytes.
typedef struct {
    size_t count;
    Py_buffer *views; // `obj` is NULL for an address
    void **addresses;
    ptrdiff_t *sizes; // the arrays' strides, and the outputs' capacities
} operands;

// No format is asked for, since NumPy has none for some types.
static bool add_operands(operands *all, PyObject *places, PyObject *sizes, int flags) {
    for (Py_ssize_t k = 0; k < PyList_Size(places); k++) {
        PyObject *place = PyList_GetItem(places, k), *size = PyList_GetItem(sizes, k);
        Py_buffer *view = &all->views[all->count];
        Py_ssize_t offset = 0;
        if (!size || (PyTuple_CheckExact(place) && !PyArg_ParseTuple(place, "On", &place, &offset)))
            return false;
        if (PyLong_CheckExact(place))
            *view = (Py_buffer){.buf = PyLong_AsVoidPtr(place)};
        else if (PyObject_GetBuffer(place, view, flags) != 0)
            return false;
        all->addresses[all->count] = offset ? (char *)view->buf + offset : view->buf;
        all->sizes[all->count++] = PyLong_AsSsize_t(size);
    }
    return !PyErr_Occurred();
}

// With an address for the count, the run is only enqueued.
static PyObject *run_batch(const gcompact_plan *plan, const gcompact_batch *batch, uint64_t *kept_on_gpu) {
    gcompact_error error;
    size_t kept = 0;
    PyThreadState *thread = PyEval_SaveThread();
    const gcompact_status status = kept_on_gpu ? gcompact_enqueue(plan, batch, kept_on_gpu, &error)
                                               : gcompact_run(plan, batch, &kept, &error);
    PyEval_RestoreThread(thread);
    return status == GCOMPACT_OK ? PyLong_FromSize_t(kept) : raise_error(&error);
}

static PyObject *run_on_operands(const gcompact_plan *plan, PyObject *const *arguments, bool on_gpu,
                                 operands *all) {
    if (!add_operands(all, arguments[ARRAYS], arguments[STRIDES], PyBUF_STRIDES)) return NULL;
    const size_t arrays = all->count;
    if (!add_operands(all, arguments[OUTPUTS], arguments[CAPACITIES], PyBUF_WRITABLE)) return NULL;
    gcompact_batch batch = {.struct_size = sizeof batch,
                            .count = PyLong_AsSize_t(arguments[COUNT]),
                            .arrays = (const void *const *)all->addresses,
                            .strides = all->sizes,
                            .outputs = all->count > arrays ? all->addresses + arrays : NULL,
                            .capacities = (const size_t *)all->sizes + arrays,
                            .threads = PyLong_AsSize_t(arguments[THREADS])};
    if (on_gpu) {
        batch.stream = PyLong_AsVoidPtr(arguments[STREAM]);
        batch.workspace = PyLong_AsVoidPtr(arguments[WORKSPACE]);
        batch.workspace_size = gcompact_workspace_size(plan, batch.count);
    }
    uint64_t *kept_on_gpu = on_gpu ? PyLong_AsVoidPtr(arguments[KEPT]) : NULL;
    return PyErr_Occurred() ? NULL : run_batch(plan, &batch, kept_on_gpu);
}

PyObject *run_plan(const gcompact_plan *plan, PyObject *const *arguments, Py_ssize_t count) {
    if ((count != STREAM && count != ARGUMENTS) || !PyList_CheckExact(arguments[ARRAYS]) ||
        !PyList_CheckExact(arguments[OUTPUTS]))
        return PyErr_Format(PyExc_TypeError, "wrong arguments for Plan.run");
    const size_t most = (size_t)(PyList_Size(arguments[ARRAYS]) + PyList_Size(arguments[OUTPUTS]));
    operands all = {0, PyMem_New(Py_buffer, most), PyMem_New(void *, most), PyMem_New(ptrdiff_t, most)};
    PyObject *kept = all.views && all.addresses && all.sizes
                         ? run_on_operands(plan, arguments, count == ARGUMENTS, &all)
                         : PyErr_NoMemory();
    while (all.count > 0)
        PyBuffer_Release(&all.views[--all.count]);
    PyMem_Free(all.views);
    PyMem_Free(all.addresses);
    PyMem_Free(all.sizes);
    return kept;
}
