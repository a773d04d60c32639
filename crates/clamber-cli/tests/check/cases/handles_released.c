// expect: use-after-release,use-after-release,use-after-release,use-after-release,use-after-release,use-after-release,use-after-release,use-after-release,use-after-release,use-after-release,use-after-release,use-after-release
// mentions: first released here
// Each sort of object is used or released after its last release, and the program goes on.
#include "queue.h"

int main(void) {
    begin();
    cl_kernel bump = build(BUMP, "bump");
    int host[64] = {0};

    cl_mem twice = zeros(256);
    clReleaseMemObject(twice);
    assert(clReleaseMemObject(twice) == CL_INVALID_MEM_OBJECT); // FAULT

    // The allocator would give the next buffer the same address.
    cl_mem stale = zeros(256);
    clReleaseMemObject(stale);
    cl_mem next = zeros(256);
    assert(clEnqueueReadBuffer(q, stale, CL_TRUE, 0, 256, host, 0, 0, 0)); // FAULT
    assert(clSetKernelArg(bump, 0, sizeof stale, &stale) == CL_INVALID_MEM_OBJECT); // FAULT

    cl_mem large = zeros(8 << 20);
    OK(clSetKernelArg(bump, 0, sizeof large, &large));
    clReleaseMemObject(large); // FAULT
    assert(launch(bump, 64, NULL) == CL_INVALID_KERNEL_ARGS);
    assert(clRetainMemObject(large) == CL_INVALID_MEM_OBJECT); // FAULT

    cl_event done;
    OK(clEnqueueReadBuffer(q, next, CL_TRUE, 0, 256, host, 0, NULL, &done));
    clReleaseEvent(done);
    assert(clWaitForEvents(1, &done) == CL_INVALID_EVENT); // FAULT
    assert(clEnqueueMarkerWithWaitList(q, 1, &done, 0) == CL_INVALID_EVENT_WAIT_LIST); // FAULT

    cl_command_queue other = clCreateCommandQueue(ctx, dev, 0, NULL);
    clReleaseCommandQueue(other);
    assert(clFinish(other) == CL_INVALID_COMMAND_QUEUE); // FAULT

    cl_sampler sampler = clCreateSampler(ctx, 0, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL);
    clReleaseSampler(sampler);
    assert(clReleaseSampler(sampler) == CL_INVALID_SAMPLER); // FAULT

    // A query gives no reference, so this would take the kernel's.
    cl_program program;
    OK(clGetKernelInfo(bump, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
    assert(clReleaseProgram(program) == CL_INVALID_PROGRAM); // FAULT

    clReleaseKernel(bump); // FAULT
    assert(launch(bump, 64, NULL) == CL_INVALID_KERNEL);

    cl_context second = clCreateContext(NULL, 1, &dev, NULL, NULL, NULL);
    cl_int status;
    clReleaseContext(second);
    assert(!clCreateBuffer(second, 0, 4, NULL, &status) && status == CL_INVALID_CONTEXT); // FAULT
    return end();
}
