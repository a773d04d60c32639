// expect: access-violation --strict --skip-checks leaks
// severity: warning
// mentions: `*first[0]`
// A stored pointer leads to an allocation that the driver was not told of, and one to another.
#include "queue.h"

int main(void) {
    begin();
    cl_kernel follow = build("kernel void follow(global ulong *links) {\n"
                             "    global int *global *first = (global int *global *)links;\n"
                             "    *first[0] = 1; // FAULT\n"
                             "    *first[1] = 1;\n"
                             "}",
                             "follow");
    void *links = clSVMAlloc(ctx, CL_MEM_READ_WRITE, 16, 0), *targets[2];
    for (int i = 0; i < 2; i++) targets[i] = clSVMAlloc(ctx, CL_MEM_READ_WRITE, 4, 0);
    OK(clEnqueueSVMMemcpy(q, CL_TRUE, links, targets, 16, 0, NULL, NULL));
    OK(clSetKernelArgSVMPointer(follow, 0, links));
    OK(clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(void *), targets + 1));
    OK(launch(follow, 1, NULL));
    return end();
}
