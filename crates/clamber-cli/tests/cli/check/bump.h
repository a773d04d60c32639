/* A kernel that overruns its buffer if `by` is not 0, and a way to launch it. */
#include "device.h"

static cl_command_queue queue;
static cl_kernel kernel;
static const size_t items = 64;

static void prepare(void) {
    const char *source = "kernel void bump(global int *v, int by) {\n"
                         "    v[get_global_id(0) + by] = 1;\n"
                         "}";
    cl_device_id device;
    cl_context context = context_on(1, &device);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, 0, items * sizeof(cl_int), NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    kernel = clCreateKernel(program, "bump", NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
}

#define LAUNCH(by) \
    (clSetKernelArg(kernel, 1, sizeof(int), &(by)), \
     clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL))
