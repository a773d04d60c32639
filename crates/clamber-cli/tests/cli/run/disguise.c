/* A layer that goes beneath Clamber's, and makes the driver seem to be another.
 *
 * With PLATFORM set, that is its name. With REJECTIONS set, it rejects that many binaries. */
#include "layer.h"

static int rejections;

static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void *out,
                            size_t *size) {
    const char *alias = getenv("PLATFORM");
    if (alias && name == CL_PLATFORM_NAME) return give(alias, strlen(alias) + 1, out, size);
    return beneath.clGetPlatformInfo(platform, name, room, out, size);
}

static cl_program with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                              const size_t *lengths, const unsigned char **binaries, cl_int *each,
                              cl_int *status) {
    if (rejections-- <= 0)
        return beneath.clCreateProgramWithBinary(context, count, devices, lengths, binaries, each, status);
    *status = CL_INVALID_BINARY;
    return NULL;
}

static void install(void) {
    table.clGetPlatformInfo = platform_info;
    table.clCreateProgramWithBinary = with_binary;
    rejections = getenv("REJECTIONS") ? atoi(getenv("REJECTIONS")) : 0;
}
