// expect: uninitialized-read --uninitialized-global
// mentions: [32]
// Three quarters of an allocation are set, and a launch from its second quarter on reads the rest.
#include "queue.h"

int main(void) {
    begin();
    cl_kernel bump = build(BUMP, "bump");
    int *v = clSVMAlloc(ctx, CL_MEM_READ_WRITE, 256, 0), zero = 0;
    OK(clEnqueueSVMMemFill(q, v, &zero, 4, 192, 0, NULL, NULL));
    OK(clSetKernelArgSVMPointer(bump, 0, v + 16));
    OK(launch(bump, 33, NULL));
    return end();
}
