// expect: clean
// Many objects that are no leak: released in their round or at the end, or kept for later use.
#include "queue.h"

enum { COUNT = 200 };

int main(void) {
    begin();
    cl_kernel bump = build(BUMP, "bump");
    cl_mem tables[COUNT], tiles[COUNT];
    cl_event reads[COUNT];
    int host[64] = {0};
    for (int i = 0; i < COUNT; i++) {
        tables[i] = zeros(256);
        OK(clEnqueueWriteBuffer(q, tables[i], CL_TRUE, 0, 256, host, 0, NULL, NULL));
    }
    for (int i = 0; i < COUNT; i++) {
        cl_mem scratch = zeros(256);
        tiles[i] = zeros(256);
        OK(clSetKernelArg(bump, 0, sizeof scratch, &scratch));
        OK(launch(bump, 64, NULL));
        OK(clEnqueueCopyBuffer(q, scratch, tiles[i], 0, 0, 256, 0, NULL, &reads[i]));
        OK(clReleaseMemObject(scratch));
    }
    for (int i = 0; i < COUNT; i++) {
        OK(clReleaseEvent(reads[i]));
        OK(clEnqueueReadBuffer(q, tiles[i], CL_TRUE, 0, 256, host, 0, NULL, NULL));
        assert(host[0] == 1);
    }

    // Only one of a pool is needed, and the other memory is reached through its sub-buffers.
    cl_mem pool[COUNT], parts[COUNT];
    for (int i = 0; i < COUNT; i++) {
        pool[i] = zeros(256);
        cl_buffer_region all = {0, 256};
        parts[i] = clCreateSubBuffer(zeros(256), 0, CL_BUFFER_CREATE_TYPE_REGION, &all, NULL);
    }
    for (int i = 0; i < COUNT; i++) {
        OK(clSetKernelArg(bump, 0, sizeof(cl_mem), i ? &parts[i] : &pool[0]));
        OK(launch(bump, 64, NULL));
    }

    // Each stage has its buffer set once, and all run again later.
    cl_kernel stages[COUNT];
    const char *source = BUMP;
    cl_program program = clCreateProgramWithSource(ctx, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 1, &dev, "", NULL, NULL));
    for (int i = 0; i < COUNT; i++) {
        cl_mem state = zeros(256);
        stages[i] = clCreateKernel(program, "bump", NULL);
        OK(clSetKernelArg(stages[i], 0, sizeof state, &state));
        OK(launch(stages[i], 64, NULL));
    }
    for (int i = 0; i < COUNT; i++) OK(launch(stages[i], 64, NULL));
    return end();
}
