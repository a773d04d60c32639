// scatter MIB ITEMS QUEUES LAUNCHES ORDER KERNELS [SPARE_MIB]
//
// Work-items store through an index buffer, evenly over a buffer of so many MiB. The launches go to
// the queues in turn, and to the kernels whose letters are given. With SPARE_MIB, the process then
// has only that much address space left. Prints the time of a launch and the peak of resident memory.
//
// ORDER is `finish` after each launch, `events` that chain them, `none`, `unordered` for queues that
// are out of order too, or `gated`: a user event holds the first launch until the others have ended.
#include <sys/resource.h>
#include <time.h>

#include "device.h"

#define OK(call) ((call) == CL_SUCCESS || (fprintf(stderr, "failed: %s\n", #call), exit(1), 0))
#define MOST_QUEUES 64

static const char *source =
    "#define KERNEL(name) kernel void name(global int *out, global const int *index, \\\n"
    "                                      global int *few, int round)\n"
    "#define ID get_global_id(0)\n"
    "KERNEL(s) { out[index[ID]] = round; }\n"
    "KERNEL(u) { global int *at = out + index[get_global_size(0) - 1 - ID]; *at += round - *at; }\n"
    "KERNEL(b) { out[index[ID]] = 0; barrier(CLK_GLOBAL_MEM_FENCE); out[index[ID ^ 1]] = round; }\n"
    "KERNEL(l) {\n"
    "    for (int i = 0; i < 2 + round % 2; i++) {\n"
    "        out[index[ID ^ i]] = round;\n"
    "        barrier(CLK_GLOBAL_MEM_FENCE);\n"
    "    }\n"
    "}\n"
    "KERNEL(r) { out[index[ID / 2]] = ID; }\n"
    "KERNEL(f) { out[index[ID]] = round; few[index[ID] % 2] = ID; few[index[0] + 99] = 0; }\n";

static long mebibytes(const char *field) {
    char line[256];
    long kibibytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, field, strlen(field))) kibibytes = atol(line + strlen(field));
    fclose(status);
    return kibibytes >> 10;
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int count, char **words) {
    const size_t length = atol(words[1]) << 18, items = atol(words[2]), group = items < 64 ? items : 64;
    const int queue_count = atoi(words[3]), launches = atoi(words[4]), turns = strlen(words[6]);
#define IS(order) !strcmp(words[5], order)
    cl_device_id device;
    cl_context context = context_on(1, &device);
    cl_command_queue queues[MOST_QUEUES];
    const int properties = IS("unordered") ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
    for (int i = 0; i < queue_count; i++)
        queues[i] = clCreateCommandQueue(context, device, properties, NULL);
    cl_int *places = malloc(items * sizeof *places);
    for (size_t i = 0; i < items; i++) places[i] = i * (length / items);
    cl_mem buffers[] = {
        clCreateBuffer(context, CL_MEM_READ_WRITE, length * sizeof(cl_int), NULL, NULL),
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, items * sizeof *places, places, NULL),
        clCreateBuffer(context, CL_MEM_READ_WRITE, 2 * sizeof(cl_int), NULL, NULL),
    };
    free(places);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    cl_kernel kernels[16];
    for (int i = 0; i < turns; i++) {
        kernels[i] = clCreateKernel(program, (char[]){words[6][i], 0}, NULL);
        for (int k = 0; k < 3; k++) OK(clSetKernelArg(kernels[i], k, sizeof *buffers, buffers + k));
    }
    if (count > 7) {
        const rlim_t limit = (mebibytes("VmSize:") + atol(words[7])) << 20;
        setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit});
    }

    cl_event gate = IS("gated") ? clCreateUserEvent(context, NULL) : NULL, last = gate;
    double start = 0;
    for (cl_int round = 0; round < launches; round++) {
        // Each kernel's first launch builds it.
        if (round == turns) start = milliseconds();
        cl_command_queue queue = queues[round % queue_count];
        cl_event wait = IS("events") || round == 0 ? last : NULL;
        OK(clSetKernelArg(kernels[round % turns], 3, sizeof round, &round));
        OK(clEnqueueNDRangeKernel(queue, kernels[round % turns], 1, NULL, &items, &group, wait != NULL,
                                  wait ? &wait : NULL, IS("events") ? &last : NULL));
        if (wait && wait != gate) clReleaseEvent(wait);
        OK(IS("finish") ? clFinish(queue) : clFlush(queue));
    }
    for (int i = queue_count; i--;) {
        if (gate && i == 0) OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clFinish(queues[i]));
    }
    if (launches > turns) printf("%.3f ms a launch\n", (milliseconds() - start) / (launches - turns));
    printf("%ld MiB at the peak\n", mebibytes("VmHWM:"));
    cl_int stored;
    const size_t offset = (items - 1) * (length / items) * sizeof stored;
    OK(clEnqueueReadBuffer(queues[0], buffers[0], CL_TRUE, offset, sizeof stored, &stored, 0, NULL, NULL));
    printf("%d was stored last\n", stored);

    if (last) clReleaseEvent(last);
    for (int i = 0; i < turns; i++) clReleaseKernel(kernels[i]);
    for (int i = 0; i < 3; i++) clReleaseMemObject(buffers[i]);
    for (int i = 0; i < queue_count; i++) clReleaseCommandQueue(queues[i]);
    clReleaseProgram(program);
    clReleaseContext(context);
    puts("the context is released");
    return 0;
}
