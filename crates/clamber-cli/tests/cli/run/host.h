/* What the programs under `clamber run` share. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id devices[2];
static cl_uint device_count;
static cl_context context;

/* Takes `wanted` devices whose name, or whose platform's, has TEST_DEVICE in it. */
static void open_context(cl_uint wanted) {
    const char *part = getenv("TEST_DEVICE");
    cl_platform_id platforms[16];
    cl_uint platform_count = 0;
    clGetPlatformIDs(16, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count && p < 16; p++) {
        cl_device_id listed[16];
        cl_uint count = 0;
        char platform[256] = "", name[256] = "";
        clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof platform, platform, NULL);
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 16, listed, &count);
        for (cl_uint d = 0; d < count && d < 16 && device_count < wanted; d++) {
            clGetDeviceInfo(listed[d], CL_DEVICE_NAME, sizeof name, name, NULL);
            if (strstr(name, part) || strstr(platform, part)) devices[device_count++] = listed[d];
        }
    }
    if (device_count == wanted) context = clCreateContext(NULL, wanted, devices, NULL, NULL, NULL);
    if (!context) {
        fprintf(stderr, "there are not %u devices that match %s\n", wanted, part);
        exit(1);
    }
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
