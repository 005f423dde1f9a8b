// Arrays by DLPack, for JAX, whose own can't be written to: reading where one lies, and the type Memory,
// which can be handed over as one.
#include "module.h"

// DLPack's DLManagedTensor, with the structs in it spelled out.
typedef struct tensor {
    void *data;
    int32_t device_type, device_id, axes;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    int64_t *shape, *strides; // strides are in items, and may be NULL for C order
    uint64_t byte_offset;
    void *context;
    void (*deleter)(struct tensor *);
} tensor;

enum { DEVICE_CPU = 1, DEVICE_CUDA = 2, ALIGNMENT = 256 };
// Whoever takes the tensor renames its capsule.
static const char *const UNTAKEN = "dltensor";

static bool is_in_c_order(const tensor *t) {
    int64_t dense = 1;
    for (int32_t axis = t->axes; t->strides && axis-- > 0; dense *= t->shape[axis])
        if (t->shape[axis] > 1 && t->strides[axis] != dense) return false;
    return true;
}

PyObject *read_dlpack(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const tensor *t = PyCapsule_GetPointer(capsule, UNTAKEN);
    if (!t) return NULL;
    return Py_BuildValue("KO", (unsigned long long)(uintptr_t)t->data + t->byte_offset,
                         is_in_c_order(t) ? Py_True : Py_False);
}

typedef struct {
    PyObject head;
    void *data; // NULL once it is handed over
    int gpu;
} memory_object;

static void free_data(int gpu, void *data) {
    if (gpu == HOST)
        free(data);
    else
        gcompact_gpu_free((size_t)gpu, data);
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    Py_ssize_t size;
    int gpu;
    if (!PyArg_ParseTuple(arguments, "ni", &size, &gpu)) return NULL;
    memory_object *self = (memory_object *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->gpu = gpu;
    gcompact_error error = {GCOMPACT_NO_MEMORY, "there is no memory for the result"};
    if (gpu == HOST ? posix_memalign(&self->data, ALIGNMENT, (size_t)size + 1) == 0
                    : gcompact_gpu_allocate((size_t)gpu, (size_t)size, &self->data, &error) == GCOMPACT_OK)
        return &self->head;
    Py_DECREF(&self->head);
    return raise_error(&error);
}

static void destroy(PyObject *self) {
    free_data(((memory_object *)self)->gpu, ((memory_object *)self)->data);
    free_instance(self);
}

static PyObject *address(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    return PyLong_FromVoidPtr(((memory_object *)self)->data);
}

// It may be called on any thread, without the GIL.
static void delete_tensor(tensor *t) {
    free_data(t->device_type == DEVICE_CPU ? HOST : t->device_id, t->data);
    free(t);
}

static void destroy_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, UNTAKEN)) delete_tensor(PyCapsule_GetPointer(capsule, UNTAKEN));
}

static PyObject *hand_over(PyObject *self, PyObject *arguments) {
    memory_object *memory = (memory_object *)self;
    PyObject *shape;
    uint8_t code, bits;
    if (!PyArg_ParseTuple(arguments, "O!bb", &PyTuple_Type, &shape, &code, &bits)) return NULL;
    const int32_t axes = (int32_t)PyTuple_Size(shape);
    tensor *t = malloc(sizeof *t + (size_t)axes * sizeof(int64_t));
    if (!t) return PyErr_NoMemory();
    const bool on_host = memory->gpu == HOST;
    *t = (tensor){
        memory->data,    on_host ? DEVICE_CPU : DEVICE_CUDA, on_host ? 0 : memory->gpu, axes, code, bits,
        .type_lanes = 1, .shape = (int64_t *)(t + 1),        .deleter = delete_tensor};
    memory->data = NULL;
    for (int32_t axis = 0; axis < axes; axis++)
        t->shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
    PyObject *capsule = PyErr_Occurred() ? NULL : PyCapsule_New(t, UNTAKEN, destroy_capsule);
    if (!capsule) delete_tensor(t);
    return capsule;
}

static PyMethodDef methods[] = {
    {"address", address, METH_NOARGS, NULL}, {"hand_over", hand_over, METH_VARARGS, NULL}, {0}};
static PyType_Slot slots[] = {{Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}};
PyType_Spec memory_spec = {"gcompact._native.Memory", sizeof(memory_object), 0, Py_TPFLAGS_DEFAULT, slots};
