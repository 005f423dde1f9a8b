// The type Plan: a method for each of the C library's functions on plans.
#include "module.h"

static gcompact_plan *plan_of(PyObject *self) {
    return ((plan_object *)self)->plan;
}

static PyObject *none_or_raise(gcompact_status status, const gcompact_error *error) {
    return status == GCOMPACT_OK ? Py_NewRef(Py_None) : raise_error(error);
}

static PyObject *create(PyTypeObject *type, PyObject *Py_UNUSED(arguments), PyObject *Py_UNUSED(keywords)) {
    PyObject *self = PyType_GenericAlloc(type, 0);
    gcompact_error error;
    if (!self || gcompact_plan_new(&((plan_object *)self)->plan, &error) == GCOMPACT_OK) return self;
    Py_DECREF(self);
    return raise_error(&error);
}

static void destroy(PyObject *self) {
    gcompact_plan_free(plan_of(self));
    free_instance(self);
}

static PyObject *add_rows(PyObject *self, PyObject *arguments) {
    Py_ssize_t row_size;
    gcompact_error error;
    if (!PyArg_ParseTuple(arguments, "n", &row_size)) return NULL;
    return none_or_raise(gcompact_add_rows(plan_of(self), (size_t)row_size, &error), &error);
}

static PyObject *add_field(PyObject *self, PyObject *arguments) {
    const char *name, *type;
    Py_ssize_t offset;
    gcompact_error error;
    if (!PyArg_ParseTuple(arguments, "szn", &name, &type, &offset)) return NULL;
    return none_or_raise(gcompact_add_field(plan_of(self), name, type, (size_t)offset, &error), &error);
}

static PyObject *add_mask(PyObject *self, PyObject *arguments) {
    const char *type;
    gcompact_error error;
    if (!PyArg_ParseTuple(arguments, "s", &type)) return NULL;
    return none_or_raise(gcompact_add_typed_mask(plan_of(self), type, &error), &error);
}

typedef gcompact_status name_and_type_call(gcompact_plan *, const char *, const char *, gcompact_error *);

static PyObject *call_with_name_and_type(name_and_type_call *call, PyObject *self, PyObject *arguments) {
    const char *name, *type;
    gcompact_error error;
    if (!PyArg_ParseTuple(arguments, "ss", &name, &type)) return NULL;
    return none_or_raise(call(plan_of(self), name, type, &error), &error);
}

static PyObject *add_table(PyObject *self, PyObject *arguments) {
    return call_with_name_and_type(gcompact_add_table, self, arguments);
}

static PyObject *add_scalar(PyObject *self, PyObject *arguments) {
    return call_with_name_and_type(gcompact_add_scalar, self, arguments);
}

static PyObject *add_output(PyObject *self, PyObject *arguments) {
    int kind;
    Py_ssize_t detail;
    gcompact_error error;
    if (!PyArg_ParseTuple(arguments, "in", &kind, &detail)) return NULL;
    return none_or_raise(gcompact_add_output(plan_of(self), (gcompact_output)kind, (size_t)detail, &error),
                         &error);
}

static PyObject *set_integer(PyObject *self, PyObject *arguments) {
    const char *name;
    long long value;
    gcompact_error error;
    if (!PyArg_ParseTuple(arguments, "sL", &name, &value)) return NULL;
    return none_or_raise(gcompact_set_integer(plan_of(self), name, value, &error), &error);
}

static PyObject *set_unsigned(PyObject *self, PyObject *arguments) {
    const char *name;
    unsigned long long value;
    gcompact_error error;
    if (!PyArg_ParseTuple(arguments, "sK", &name, &value)) return NULL;
    return none_or_raise(gcompact_set_unsigned(plan_of(self), name, value, &error), &error);
}

static PyObject *set_float(PyObject *self, PyObject *arguments) {
    const char *name;
    double value;
    gcompact_error error;
    if (!PyArg_ParseTuple(arguments, "sd", &name, &value)) return NULL;
    return none_or_raise(gcompact_set_float(plan_of(self), name, value, &error), &error);
}

static PyObject *set_list(PyObject *self, PyObject *arguments) {
    const char *name, *type, *values;
    Py_ssize_t size;
    gcompact_error error;
    if (!PyArg_ParseTuple(arguments, "ssy#", &name, &type, &values, &size)) return NULL;
    return none_or_raise(
        gcompact_set_list(plan_of(self), name, type, values, (size_t)size / sizeof(uint64_t), &error),
        &error);
}

static PyObject *set_precision(PyObject *self, PyObject *arguments) {
    return call_with_name_and_type(gcompact_set_precision, self, arguments);
}

static PyObject *compile(PyObject *self, PyObject *arguments) {
    gcompact_options options = {.struct_size = sizeof options};
    const char *predicate;
    int gpu;
    if (!PyArg_ParseTuple(arguments, "zpiz", &predicate, &options.invert, &gpu, &options.kernel)) return NULL;
    ((plan_object *)self)->gpu = gpu;
    options.on_gpu = gpu != HOST;
    options.gpu = options.on_gpu ? (size_t)gpu : 0;

    gcompact_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const gcompact_status status = gcompact_compile(plan_of(self), predicate, &options, &error);
    PyEval_RestoreThread(thread);
    return none_or_raise(status, &error);
}

static PyObject *kernel(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    return Py_BuildValue("z", gcompact_plan_kernel(plan_of(self)));
}

static PyObject *uses_position(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    return PyBool_FromLong(gcompact_plan_uses_position(plan_of(self)));
}

static PyObject *workspace_size(PyObject *self, PyObject *argument) {
    const size_t count = PyLong_AsSize_t(argument);
    return PyErr_Occurred() ? NULL : PyLong_FromSize_t(gcompact_workspace_size(plan_of(self), count));
}

static PyMethodDef methods[] = {
    {"add_rows", add_rows, METH_VARARGS, NULL},
    {"add_field", add_field, METH_VARARGS, NULL},
    {"add_mask", add_mask, METH_VARARGS, NULL},
    {"add_table", add_table, METH_VARARGS, NULL},
    {"add_scalar", add_scalar, METH_VARARGS, NULL},
    {"add_output", add_output, METH_VARARGS, NULL},
    {"set_integer", set_integer, METH_VARARGS, NULL},
    {"set_unsigned", set_unsigned, METH_VARARGS, NULL},
    {"set_float", set_float, METH_VARARGS, NULL},
    {"set_list", set_list, METH_VARARGS, NULL},
    {"set_precision", set_precision, METH_VARARGS, NULL},
    {"compile", compile, METH_VARARGS, NULL},
    {"kernel", kernel, METH_NOARGS, NULL},
    {"uses_position", uses_position, METH_NOARGS, NULL},
    {"workspace_size", workspace_size, METH_O, NULL},
    {"run", (PyCFunction)(void (*)(void))run_plan, METH_FASTCALL, NULL},
    {"keep", (PyCFunction)(void (*)(void))keep_rows, METH_FASTCALL, NULL},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}};
PyType_Spec plan_spec = {"gcompact._native.Plan", sizeof(plan_object), 0, Py_TPFLAGS_DEFAULT, slots};
