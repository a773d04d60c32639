// expect: clean --uninitialized-global
// Shared memory is set in every way that it can be, and then read from its middle.
#include "queue.h"

static int *new_ints(void) { return clSVMAlloc(ctx, CL_MEM_READ_WRITE, 256, 0); }

int main(void) {
    begin();
    cl_kernel bump = build(BUMP, "bump");
    cl_kernel link = build("kernel void link(global ulong *slot, global int *v, global int *to) {"
                           "    v[get_global_id(0)] = 0;"
                           "    if (!get_global_id(0)) *(global int *global *)slot = to;"
                           "    if (!get_global_id(0)) ((global int *global *)slot)[1] = v;"
                           "}", "link");
    cl_kernel follow = build("kernel void follow(global ulong *slot) {"
                             "    (*(global int *global *)slot)[get_global_id(0)] = 0;"
                             "}", "follow");
    int *parts = new_ints(), *read = new_ints(), *under = new_ints(), host[16] = {0};
    OK(clEnqueueSVMMemFill(q, parts + 16, host, 4, 64, 0, NULL, NULL));
    OK(clEnqueueSVMMemcpy(q, CL_TRUE, parts + 32, host, 32, 0, NULL, NULL));
    OK(clEnqueueSVMMemcpy(q, CL_TRUE, parts + 40, parts + 16, 32, 0, NULL, NULL));
    OK(clEnqueueSVMMap(q, CL_TRUE, CL_MAP_WRITE, parts + 48, 64, 0, NULL, NULL));
    memset(parts + 48, 0, 64);
    OK(clEnqueueSVMUnmap(q, parts + 48, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(q, zeros(256), CL_TRUE, 0, 256, read, 0, NULL, NULL));
    cl_mem over = clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, 256, under, NULL);
    OK(clEnqueueFillBuffer(q, over, host, 4, 0, 256, 0, NULL, NULL));

    int *slot = new_ints(), *stored = new_ints(), *reached = new_ints();
    OK(clSetKernelArgSVMPointer(link, 0, slot));
    OK(clSetKernelArgSVMPointer(link, 1, stored));
    OK(clSetKernelArgSVMPointer(link, 2, reached));
    OK(launch(link, 64, NULL));
    int *all[] = {parts, read, under, stored, reached};
    for (int i = 0; i < 5; i++) {
        if (all[i] == reached) {
            OK(clSetKernelArgSVMPointer(follow, 0, slot));
            OK(clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof reached, &reached));
            OK(launch(follow, 64, NULL));
        }
        OK(clSetKernelArgSVMPointer(bump, 0, all[i] + 16));
        OK(launch(bump, 48, NULL));
    }
    return end();
}
