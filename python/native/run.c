// Plan.run: turns its arguments into a batch, and runs that without the GIL.
#include "module.h"

// The positions of the arguments. Those from STREAM on are for a GPU.
enum {
    COUNT,
    ARRAYS,
    STRIDES,
    OUTPUTS,
    CAPACITIES,
    THREADS,
    EXTRAS,
    STREAM,
    WORKSPACE,
    KEPT,
    ONLY_FOR_COUNT,
    PADS
};
_Static_assert(STREAM == (int)HOST_RUN_ARGUMENTS && PADS + 1 == GPU_RUN_ARGUMENTS, "the counts agree");

enum { MOST_TABLES = 16, MOST_AXES = 32 };

// A batch, and what it points to.
typedef struct {
    gcompact_batch batch;
    size_t view_count;
    Py_buffer *views; // of the places that have buffers
    void **addresses; // of the arrays, and then the outputs
    ptrdiff_t *sizes; // the arrays' strides, and the outputs' capacities
    gcompact_table tables[MOST_TABLES];
    uint64_t shape[MOST_AXES];
} call;

// No format is asked for, since NumPy has none for some types.
static bool find_address(call *c, PyObject *place, int flags, void **address) {
    Py_ssize_t offset = 0;
    if (PyTuple_CheckExact(place) && !PyArg_ParseTuple(place, "On", &place, &offset)) return false;
    if (PyLong_CheckExact(place))
        *address = PyLong_AsVoidPtr(place);
    else if (PyObject_GetBuffer(place, &c->views[c->view_count], flags) == 0)
        *address = c->views[c->view_count++].buf;
    else
        return false;
    if (offset) *address = (char *)*address + offset;
    return true;
}

static bool read_operands(call *c, size_t first, PyObject *places, PyObject *sizes, int flags) {
    for (Py_ssize_t k = 0; k < PyList_Size(places); k++) {
        if (!find_address(c, PyList_GetItem(places, k), flags, &c->addresses[first + (size_t)k]))
            return false;
        if (sizes == Py_None) continue;
        PyObject *size = PyList_GetItem(sizes, k);
        if (!size) return false;
        c->sizes[first + (size_t)k] = PyLong_AsSsize_t(size);
    }
    return !PyErr_Occurred();
}

// The plan refuses more tables or axes than there is room for here.
static bool read_extras(call *c, PyObject *extras) {
    PyObject *tables, *shape, *boundaries, *place;
    unsigned long long step, below;
    void *address;
    if (!PyArg_ParseTuple(extras, "O!O!OKK", &PyList_Type, &tables, &PyTuple_Type, &shape, &boundaries, &step,
                          &below) ||
        !find_address(c, boundaries, PyBUF_STRIDES, &address))
        return false;
    c->batch.tables = c->tables;
    c->batch.shape = c->shape;
    c->batch.boundaries = address;
    c->batch.boundary_step = step;
    c->batch.offsets_below = below;
    for (Py_ssize_t axis = 0; axis < PyTuple_Size(shape) && axis < MOST_AXES; axis++)
        c->shape[axis] = PyLong_AsSize_t(PyTuple_GetItem(shape, axis));
    for (Py_ssize_t k = 0; k < PyList_Size(tables) && k < MOST_TABLES; k++) {
        Py_ssize_t length, stride;
        if (!PyArg_ParseTuple(PyList_GetItem(tables, k), "Onn", &place, &length, &stride) ||
            !find_address(c, place, PyBUF_STRIDES, &address))
            return false;
        c->tables[k] = (gcompact_table){address, (size_t)length, stride};
    }
    return true;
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

static PyObject *run_on_gpu(const plan_object *self, PyObject *const *arguments, gcompact_batch *batch) {
    uint64_t *kept_on_gpu = arguments[KEPT] == Py_None ? NULL : PyLong_AsVoidPtr(arguments[KEPT]);
    batch->stream = PyLong_AsVoidPtr(arguments[STREAM]);
    batch->waits_only_for_count = arguments[ONLY_FOR_COUNT] == Py_True;
    batch->pads_with_zeros = arguments[PADS] == Py_True;
    if (arguments[WORKSPACE] != Py_None) {
        batch->workspace = PyLong_AsVoidPtr(arguments[WORKSPACE]);
        batch->workspace_size = gcompact_workspace_size(self->plan, batch->count);
        return PyErr_Occurred() ? NULL : run_batch(self->plan, batch, kept_on_gpu);
    }
    spare_workspace *spare = PyErr_Occurred() ? NULL : take_spare(self->gpu);
    if (!spare) return NULL;
    batch->workspace = spare->memory;
    batch->workspace_size = SPARE_WORKSPACE;
    PyObject *kept = run_batch(self->plan, batch, NULL);
    give_spare_back(spare);
    return kept;
}

static PyObject *read_and_run(const plan_object *self, PyObject *const *arguments, bool on_gpu, call *c) {
    const size_t arrays = (size_t)PyList_Size(arguments[ARRAYS]);
    c->batch = (gcompact_batch){.struct_size = sizeof c->batch,
                                .count = PyLong_AsSize_t(arguments[COUNT]),
                                .arrays = (const void *const *)c->addresses,
                                .strides = arguments[STRIDES] == Py_None ? NULL : c->sizes,
                                .outputs = PyList_Size(arguments[OUTPUTS]) ? c->addresses + arrays : NULL,
                                .capacities = (const size_t *)c->sizes + arrays,
                                .threads = PyLong_AsSize_t(arguments[THREADS])};
    if (PyErr_Occurred() || !read_operands(c, 0, arguments[ARRAYS], arguments[STRIDES], PyBUF_STRIDES) ||
        !read_operands(c, arrays, arguments[OUTPUTS], arguments[CAPACITIES], PyBUF_WRITABLE) ||
        (arguments[EXTRAS] != Py_None && !read_extras(c, arguments[EXTRAS])))
        return NULL;
    return on_gpu ? run_on_gpu(self, arguments, &c->batch) : run_batch(self->plan, &c->batch, NULL);
}

PyObject *run_plan(plan_object *self, PyObject *const *arguments, Py_ssize_t count) {
    if ((count != HOST_RUN_ARGUMENTS && count != GPU_RUN_ARGUMENTS) ||
        !PyList_CheckExact(arguments[ARRAYS]) || !PyList_CheckExact(arguments[OUTPUTS]))
        return PyErr_Format(PyExc_TypeError, "wrong arguments for Plan.run");
    const size_t operands = (size_t)(PyList_Size(arguments[ARRAYS]) + PyList_Size(arguments[OUTPUTS]));
    const size_t places = operands + (arguments[EXTRAS] == Py_None ? 0 : MOST_TABLES + 1);
    call c = {.views = PyMem_New(Py_buffer, places),
              .addresses = PyMem_New(void *, operands),
              .sizes = PyMem_New(ptrdiff_t, operands)};
    PyObject *kept = c.views && c.addresses && c.sizes
                         ? read_and_run(self, arguments, count == GPU_RUN_ARGUMENTS, &c)
                         : PyErr_NoMemory();
    while (c.view_count > 0)
        PyBuffer_Release(&c.views[--c.view_count]);
    PyMem_Free(c.views);
    PyMem_Free(c.addresses);
    PyMem_Free(c.sizes);
    return kept;
}
