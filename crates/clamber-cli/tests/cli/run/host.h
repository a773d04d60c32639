/* What the programs under `clamber run` share. */
#include "device.h"
#include <pthread.h>
#include <semaphore.h>

static cl_device_id devices[2];
static cl_uint device_count;
static cl_context context;

static void open_context(cl_uint wanted) {
    context = context_on(device_count = wanted, devices);
    setvbuf(stdout, NULL, _IOLBF, 0);
}

static cl_program from_source(const char *source) {
    return clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

/* What a kernel stores through its one argument, or the launch's error. */
static int result_of(cl_kernel kernel, cl_device_id device) {
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(int), NULL, NULL);
    size_t one = 1;
    int result = clSetKernelArg(kernel, 0, sizeof out, &out);
    if (!result) result = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
    if (!result) clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL);
    clFinish(queue);
    clReleaseMemObject(out);
    clReleaseCommandQueue(queue);
    return result;
}
