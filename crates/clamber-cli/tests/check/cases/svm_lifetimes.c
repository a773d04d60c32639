// expect: use-after-release,use-after-release,use-after-release,use-after-release,use-after-release,use-after-release,api-error,api-error,out-of-bounds,out-of-bounds,command-race
// mentions: kernel `bump` may still use
// Shared memory is freed too early, twice or wrongly, and commands overrun it and race on it.
#include "queue.h"

static int *allocate(size_t bytes) { return clSVMAlloc(ctx, CL_MEM_READ_WRITE, bytes, 0); }

int main(void) {
    begin();
    cl_kernel bump = build(BUMP, "bump");
    int host[128] = {0}, one = 1;

    int *v = allocate(256);
    cl_event gate = new_gate();
    OK(clSetKernelArgSVMPointer(bump, 0, v));
    OK(launch(bump, 64, gate));
    clSVMFree(ctx, v); // FAULT
    open_gate(gate);
    OK(clFinish(q));
    OK(launch(bump, 64, NULL));
    OK(clEnqueueSVMMemcpy(q, CL_TRUE, host, v, 256, 0, NULL, NULL)); // FAULT
    clSVMFree(ctx, v); // FAULT

    // This is too large to be kept from the driver.
    int *large = allocate(65 << 20);
    OK(clSetKernelArgSVMPointer(bump, 0, large));
    clSVMFree(ctx, large); // FAULT
    assert(launch(bump, 64, NULL) == CL_INVALID_KERNEL_ARGS);

    v = allocate(256);
    OK(clEnqueueSVMFree(q, 1, (void **)&v, NULL, NULL, 0, NULL, NULL));
    OK(clEnqueueSVMMemFill(q, v, &one, 4, 256, 0, NULL, NULL)); // FAULT

    v = allocate(256);
    clSVMFree(ctx, v + 1); // FAULT
    clSVMFree(ctx, host); // FAULT
    assert(clEnqueueSVMMemcpy(q, CL_TRUE, v, host, 512, 0, 0, 0) == CL_INVALID_VALUE); // FAULT
    assert(clEnqueueSVMMemFill(q, v + 1, &one, 4, 256, 0, 0, 0) == CL_INVALID_VALUE); // FAULT

    cl_command_queue other = clCreateCommandQueue(ctx, dev, 0, NULL);
    OK(clEnqueueSVMMemFill(q, v, &one, 4, 256, 0, NULL, NULL));
    OK(clEnqueueSVMMemcpy(other, CL_TRUE, host, v + 8, 4, 0, NULL, NULL)); // FAULT
    return end();
}
