/* The context, queue and shorthands of the cases about the host. */
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <assert.h>
#include <stdio.h>

#include "host.h"

#define OK(call) assert((call) == CL_SUCCESS)

static cl_device_id dev;
static cl_context ctx;
static cl_command_queue q;

static void begin(void) {
    dev = case_device();
    ctx = clCreateContext(NULL, 1, &dev, NULL, NULL, NULL);
    q = clCreateCommandQueue(ctx, dev, 0, NULL);
}

static int end(void) {
    OK(clFinish(q));
    OK(clReleaseCommandQueue(q));
    OK(clReleaseContext(ctx));
    puts("finished");
    return 0;
}

/* The kernel keeps its program alive. */
static cl_kernel build(const char *source, const char *name) {
    cl_program program = clCreateProgramWithSource(ctx, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 1, &dev, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    OK(clReleaseProgram(program));
    return kernel;
}

static cl_mem zeros(size_t bytes) {
    void *host = calloc(bytes, 1);
    cl_mem buffer = clCreateBuffer(ctx, CL_MEM_COPY_HOST_PTR, bytes, host, NULL);
    free(host);
    return buffer;
}

static cl_int launch(cl_kernel kernel, size_t items, cl_event after) {
    const cl_event *list = after ? &after : NULL;
    return clEnqueueNDRangeKernel(q, kernel, 1, NULL, &items, NULL, after != NULL, list, NULL);
}

/* An event that holds commands back until it is opened. */
static cl_event new_gate(void) { return clCreateUserEvent(ctx, NULL); }

static void open_gate(cl_event gate) {
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clReleaseEvent(gate));
}

static const char *const BUMP = "kernel void bump(global int *v) { v[get_global_id(0)] += 1; }";
