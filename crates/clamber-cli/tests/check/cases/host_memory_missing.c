// expect: out-of-bounds,out-of-bounds,api-error,use-after-release,use-after-release,command-race
// mentions: the host frees memory that clEnqueueReadBuffer may still write
// Host memory is too short or has been freed, under reads and under a buffer.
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
    assert(clEnqueueReadBuffer(q, buffer, CL_TRUE, 0, SIZE + 1, pages, 0, 0, 0) != CL_SUCCESS); // FAULT
    assert(!clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, SIZE + 1, pages, NULL)); // FAULT

    cl_mem over = clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, SIZE, pages, NULL);
    OK(clSetKernelArg(bump, 0, sizeof over, &over));
    munmap(pages, SIZE);
    assert(clEnqueueReadBuffer(q, buffer, CL_TRUE, 0, 4, pages, 0, 0, 0) != CL_SUCCESS); // FAULT
    assert(clEnqueueCopyBuffer(q, over, buffer, 0, 0, 4, 0, NULL, NULL) != CL_SUCCESS); // FAULT
    assert(clEnqueueNDRangeKernel(q, bump, 1, NULL, &(size_t){64}, NULL, 0, 0, 0) != CL_SUCCESS); // FAULT

    // The pages come back before the driver writes them, so that it does not crash.
    pages = new_pages();
    cl_event gates[2] = {new_gate(), new_gate()};
    OK(clEnqueueReadBuffer(q, buffer, CL_FALSE, 0, SIZE, pages, 2, gates, NULL)); // FAULT
    munmap(pages, SIZE);
    open_gate(gates[0]);
    mmap(pages, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    open_gate(gates[1]);
    return end();
}
