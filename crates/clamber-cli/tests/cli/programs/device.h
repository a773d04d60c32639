/* How the tests' C programs find their devices. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A context on `wanted` devices whose name, or whose platform's, has TEST_DEVICE in it. */
static cl_context context_on(cl_uint wanted, cl_device_id *devices) {
    const char *part = getenv("TEST_DEVICE");
    cl_platform_id platforms[16];
    cl_uint platform_count = 0, found = 0;
    clGetPlatformIDs(16, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count && p < 16 && found < wanted; p++) {
        cl_device_id listed[16];
        cl_uint count = 0;
        char platform[256] = "", name[256] = "";
        clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof platform, platform, NULL);
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 16, listed, &count);
        for (cl_uint d = 0; d < count && d < 16 && found < wanted; d++) {
            clGetDeviceInfo(listed[d], CL_DEVICE_NAME, sizeof name, name, NULL);
            if (strstr(name, part) || strstr(platform, part)) devices[found++] = listed[d];
        }
    }
    cl_context made = found == wanted ? clCreateContext(NULL, found, devices, NULL, NULL, NULL) : NULL;
    if (!made) {
        fprintf(stderr, "there are not %u devices that match %s\n", wanted, part);
        exit(1);
    }
    return made;
}
