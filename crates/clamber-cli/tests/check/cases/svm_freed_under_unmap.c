// expect: use-after-release
// mentions: clEnqueueSVMUnmap
// Shared memory is freed while its unmap cannot have run.
#include "queue.h"

int main(void) {
    begin();
    void *v = clSVMAlloc(ctx, CL_MEM_READ_WRITE, 256, 0);
    cl_event gate = new_gate();
    OK(clEnqueueSVMMap(q, CL_TRUE, CL_MAP_WRITE, v, 256, 0, NULL, NULL));
    OK(clEnqueueSVMUnmap(q, v, 1, &gate, NULL));
    clSVMFree(ctx, v); // FAULT
    open_gate(gate);
    return end();
}
