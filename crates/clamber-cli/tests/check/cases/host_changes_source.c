// expect: command-race,command-race,command-race,command-race,command-race,command-race
// mentions: the host frees memory that clEnqueueWriteBuffer may still read
// The host changes, refills and frees the sources of writes that it has not waited for.
#include <sys/mman.h>

#include "queue.h"

int main(void) {
    begin();
    static int host[1 << 18];
    cl_mem buffer = zeros(sizeof host);
    size_t zero[3] = {0}, box[3] = {16, 4, 1}, pixels[3] = {4, 4, 1};

    OK(clEnqueueWriteBuffer(q, buffer, CL_FALSE, 0, sizeof host, host, 0, 0, 0)); // FAULT
    host[200001]++;
    OK(clFinish(q));

    for (int turn = 0; turn < 4; turn++) {
        host[0] = turn;
        OK(clEnqueueWriteBuffer(q, buffer, CL_FALSE, 4 * turn, 4, host, 0, 0, 0)); // FAULT
    }
    OK(clFinish(q));

    OK(clEnqueueWriteBufferRect(q, buffer, 0, zero, zero, box, 0, 0, 64, 0, host, 0, 0, 0)); // FAULT
    host[3 * 16 + 3]++;
    OK(clFinish(q));

    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 8};
    cl_mem image = clCreateImage(ctx, 0, &format, &shape, NULL, NULL);
    OK(clEnqueueWriteImage(q, image, CL_FALSE, zero, pixels, 64, 0, host, 0, 0, 0)); // FAULT
    host[16]++;
    OK(clFinish(q));

    void *shared = clSVMAlloc(ctx, CL_MEM_READ_WRITE, 256, 0);
    OK(clEnqueueSVMMemcpy(q, CL_FALSE, shared, host, 256, 0, NULL, NULL)); // FAULT
    host[63]++;
    OK(clFinish(q));

    // The pages come back before the driver reads them, so that it does not crash.
    void *pages = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cl_event gates[2] = {new_gate(), new_gate()};
    OK(clEnqueueWriteBuffer(q, buffer, CL_FALSE, 0, 4096, pages, 2, gates, NULL)); // FAULT
    mprotect(pages, 4096, PROT_NONE);
    open_gate(gates[0]);
    mprotect(pages, 4096, PROT_READ);
    open_gate(gates[1]);
    return end();
}
