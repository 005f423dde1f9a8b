// Device memory for runs that are waited for. Once one has returned, its workspace can serve the next. The
// GIL guards the list.
#include "module.h"

static spare_workspace *idle;

spare_workspace *take_spare(Py_ssize_t gpu) {
    for (spare_workspace **link = &idle, *spare; (spare = *link); link = &spare->next)
        if (spare->gpu == gpu) {
            *link = spare->next;
            return spare;
        }
    spare_workspace *spare = PyMem_New(spare_workspace, 1);
    if (!spare) return (spare_workspace *)PyErr_NoMemory();
    gcompact_error error;
    spare->gpu = gpu;
    PyThreadState *thread = PyEval_SaveThread();
    const gcompact_status status =
        gcompact_gpu_allocate((size_t)gpu, SPARE_WORKSPACE, &spare->memory, &error);
    PyEval_RestoreThread(thread);
    if (status == GCOMPACT_OK) return spare;
    PyMem_Free(spare);
    return (spare_workspace *)raise_error(&error);
}

void give_spare_back(spare_workspace *spare) {
    spare->next = idle;
    idle = spare;
}
