/* A layer that goes beneath Clamber's, and makes the driver seem to be another.
 *
 * With PLATFORM set, that is its name. With REJECTIONS set, it rejects that many binaries. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch beneath, table;
static int rejections;

static cl_int give(const void *answer, size_t size, void *out, size_t *size_out) {
    if (out) memcpy(out, answer, size);
    if (size_out) *size_out = size;
    return CL_SUCCESS;
}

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

cl_int clGetLayerInfo(cl_uint name, size_t room, void *out, size_t *size) {
    const cl_uint version = 100;
    return name == 0x4240 ? give(&version, sizeof version, out, size) : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *given, cl_uint *count_out,
                   const cl_icd_dispatch **table_out) {
    const cl_uint known = sizeof table / sizeof(void *);
    *count_out = count < known ? count : known;
    memcpy(&beneath, given, *count_out * sizeof(void *));
    table = beneath;
    table.clGetPlatformInfo = platform_info;
    table.clCreateProgramWithBinary = with_binary;
    rejections = getenv("REJECTIONS") ? atoi(getenv("REJECTIONS")) : 0;
    *table_out = &table;
    return CL_SUCCESS;
}
