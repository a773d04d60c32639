/* What the tests' loader layers share. Each defines `install`, which puts its functions in `table`. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch beneath, table;

static void install(void);

/* Answers a query. */
static cl_int give(const void *answer, size_t size, void *out, size_t *size_out) {
    if (out) memcpy(out, answer, size);
    if (size_out) *size_out = size;
    return CL_SUCCESS;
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
    install();
    *table_out = &table;
    return CL_SUCCESS;
}
