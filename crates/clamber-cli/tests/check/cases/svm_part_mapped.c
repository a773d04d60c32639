// expect: access-violation
// mentions: the map has bytes 128..256
// Half of an allocation is mapped. One launch keeps to the other half, and one does not.
#include "queue.h"

int main(void) {
    begin();
    cl_kernel bump = build(BUMP, "bump");
    int *v = clSVMAlloc(ctx, CL_MEM_READ_WRITE, 256, 0);
    OK(clEnqueueSVMMap(q, CL_TRUE, CL_MAP_WRITE, v + 32, 128, 0, NULL, NULL));
    OK(clSetKernelArgSVMPointer(bump, 0, v));
    OK(launch(bump, 32, NULL));
    OK(launch(bump, 33, NULL));
    OK(clEnqueueSVMUnmap(q, v + 32, 0, NULL, NULL));
    OK(launch(bump, 64, NULL));
    return end();
}
