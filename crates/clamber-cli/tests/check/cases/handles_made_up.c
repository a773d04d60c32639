// expect: api-error,api-error,api-error,api-error,api-error,api-error,api-error,api-error,api-error,api-error
// mentions: another context
// Values that are no objects, objects of another sort, and objects of another context.
#include "queue.h"

int main(void) {
    begin();
    cl_kernel bump = build(BUMP, "bump");
    int *host = calloc(64, 4);
    cl_mem buffer = zeros(256);

    // The launch fails for the same cause, so it is no second finding.
    assert(clSetKernelArg(bump, 0, sizeof host, &host) == CL_INVALID_MEM_OBJECT); // FAULT
    assert(launch(bump, 64, NULL) == CL_INVALID_KERNEL_ARGS);

    assert(clEnqueueReadBuffer(q, (cl_mem)&buffer, CL_TRUE, 0, 256, host, 0, 0, 0)); // FAULT
    assert(clReleaseKernel((cl_kernel)0x12345678) == CL_INVALID_KERNEL); // FAULT
    cl_event unset = (cl_event)0xdeadbeefdeadbeef;
    assert(clEnqueueMarkerWithWaitList(q, 1, &unset, 0) == CL_INVALID_EVENT_WAIT_LIST); // FAULT
    assert(clEnqueueTask(q, NULL, 0, NULL, NULL) == CL_INVALID_KERNEL); // FAULT

    assert(clFinish((cl_command_queue)ctx) == CL_INVALID_COMMAND_QUEUE); // FAULT
    assert(clSetKernelArg(bump, 0, sizeof q, &q) == CL_INVALID_MEM_OBJECT); // FAULT

    cl_context second = clCreateContext(NULL, 1, &dev, NULL, NULL, NULL);
    cl_mem foreign = clCreateBuffer(second, 0, 256, NULL, NULL);
    cl_event event = clCreateUserEvent(second, NULL);
    assert(clSetKernelArg(bump, 0, sizeof foreign, &foreign) == CL_INVALID_MEM_OBJECT); // FAULT
    assert(clEnqueueCopyBuffer(q, buffer, foreign, 0, 0, 4, 0, 0, 0) == CL_INVALID_CONTEXT); // FAULT
    assert(clEnqueueMarkerWithWaitList(q, 1, &event, 0) == CL_INVALID_CONTEXT); // FAULT
    return end();
}
