// expect: leak,leak --strict
// severity: warning
// mentions: is alive at exit
// One buffer has a retain too many, and one allocation is never freed.
#include "queue.h"

int main(void) {
    begin();
    cl_mem buffer = clCreateBuffer(ctx, 0, 256, NULL, NULL); // FAULT
    OK(clRetainMemObject(buffer));
    OK(clReleaseMemObject(buffer));
    assert(clSVMAlloc(ctx, CL_MEM_READ_WRITE, 64, 0)); // FAULT
    return end();
}
