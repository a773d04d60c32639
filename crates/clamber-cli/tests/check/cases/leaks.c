// expect: leak,leak,leak
// severity: warning
// mentions: 100 of the 100 made here are alive, with 25600 bytes
// Each round makes a buffer, an event and a kernel, and releases none.
#include "queue.h"

int main(void) {
    begin();
    const char *source = BUMP;
    cl_program program = clCreateProgramWithSource(ctx, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 1, &dev, "", NULL, NULL));
    int host[64] = {0};
    for (int round = 0; round < 100; round++) {
        cl_mem buffer = clCreateBuffer(ctx, CL_MEM_COPY_HOST_PTR, 256, host, NULL); // FAULT
        cl_kernel bump = clCreateKernel(program, "bump", NULL); // FAULT
        cl_event read;
        OK(clSetKernelArg(bump, 0, sizeof buffer, &buffer));
        OK(launch(bump, 64, NULL));
        OK(clEnqueueReadBuffer(q, buffer, CL_TRUE, 0, 256, host, 0, NULL, &read)); // FAULT
    }
    assert(host[0] == 100);
    return end();
}
