#include "attachment.h"

static PetscErrorCode destroy(void *argument) {
    attachment *data = PETSC_VERSION_LT(3, 23, 0) ? argument : *(void **)argument;
    if (data->release)
        data->release(data);
    return PetscFree(data);
}

PetscErrorCode attachment_find(Mat mat, const char *name, size_t size, void **result) {
    PetscContainer container;
    char *data;
    PetscCall(PetscObjectQuery((PetscObject)mat, name, (PetscObject *)&container));
    if (container)
        return PetscContainerGetPointer(container, result);
    PetscCall(PetscCalloc1(size, &data));
    *result = data;
    PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
    PetscCall(PetscContainerSetPointer(container, data));
#if PETSC_VERSION_LT(3, 23, 0)
    PetscCall(PetscContainerSetUserDestroy(container, destroy));
#else
    PetscCall(PetscContainerSetCtxDestroy(container, (PetscCtxDestroyFn *)destroy));
#endif
    PetscCall(PetscObjectCompose((PetscObject)mat, name, (PetscObject)container));
    return PetscContainerDestroy(&container);
}
