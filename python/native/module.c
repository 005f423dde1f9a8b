// gcompact._native: the module, and its errors. _native.pyi describes what it offers.
#include "module.h"

static PyObject *predicate_error;

static PyObject *exception_for(gcompact_status status) {
    switch (status) {
    case GCOMPACT_BAD_ARGUMENT: return PyExc_ValueError;
    case GCOMPACT_BAD_TYPE: return PyExc_TypeError;
    case GCOMPACT_BAD_PREDICATE: return predicate_error;
    case GCOMPACT_BAD_INDEX: return PyExc_IndexError;
    case GCOMPACT_NO_MEMORY: return PyExc_MemoryError;
    default: return PyExc_RuntimeError;
    }
}

PyObject *raise_error(const gcompact_error *error) {
    return PyErr_Format(exception_for(error->status), "%s", error->message);
}

void free_instance(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static bool add_type(PyObject *module, PyType_Spec *spec) {
    PyObject *type = PyType_FromSpec(spec);
    const bool ok = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return ok;
}

static bool add_members(PyObject *module) {
    predicate_error = PyErr_NewExceptionWithDoc(
        "gcompact.PredicateError",
        "A predicate's syntax, names or types are wrong. The message points at the place.", PyExc_ValueError,
        NULL);
    return PyModule_AddObjectRef(module, "PredicateError", predicate_error) == 0 &&
           PyModule_AddStringConstant(module, "version", gcompact_version()) == 0 &&
           PyModule_AddIntMacro(module, HOST) == 0 && PyModule_AddIntMacro(module, SPARE_WORKSPACE) == 0 &&
           add_type(module, &plan_spec) && add_type(module, &memory_spec);
}

PyMODINIT_FUNC PyInit__native(void) {
    static PyMethodDef functions[] = {{"read_dlpack", read_dlpack, METH_O, NULL}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "gcompact._native", .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && !add_members(module)) Py_CLEAR(module);
    return module;
}
