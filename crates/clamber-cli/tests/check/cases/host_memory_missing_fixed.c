// expect: clean
// Host memory is long enough, and is freed once its reads and its buffer are done.
#include <sys/mman.h>

#include "queue.h"

enum { SIZE = 1 << 16 };

/* Leaves a hole after them, which is too small for the driver to take. */
static char *new_pages(void) {
    char *pages = mmap(NULL, 3 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(pages + SIZE, SIZE);
    return pages;
}

int main(void) {
    begin();
    cl_kernel bump = build(BUMP, "bump");
    cl_mem buffer = zeros(2 * SIZE);
    OK(clSetKernelArg(bump, 0, sizeof buffer, &buffer));
    OK(launch(bump, 64, NULL));
    OK(clFinish(q));

    char *pages = new_pages();
    OK(clEnqueueReadBuffer(q, buffer, CL_TRUE, 0, SIZE, pages, 0, 0, 0));

    cl_mem over = clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, SIZE, pages, NULL);
    OK(clSetKernelArg(bump, 0, sizeof over, &over));
    OK(clEnqueueCopyBuffer(q, over, buffer, 0, 0, 4, 0, NULL, NULL));
    OK(clEnqueueNDRangeKernel(q, bump, 1, NULL, &(size_t){64}, NULL, 0, 0, 0));
    OK(clFinish(q));
    OK(clReleaseMemObject(over));

    cl_event read;
    OK(clEnqueueReadBuffer(q, buffer, CL_FALSE, 0, SIZE, pages, 0, NULL, &read));
    OK(clWaitForEvents(1, &read));
    munmap(pages, SIZE);
    return end();
}
