/* Programs whose every call is known, and programs that end badly. */
#include "host.h"

static void every_transfer(void) {
    start();
    size_t zero[3] = {0, 0, 0}, box[3] = {16, 4, 2}, pixels[3] = {8, 4, 1}, row;
    int pattern[4] = {1, 2, 3, 4};
    buffer(data);
    put(a, data, 0);
    OK(clEnqueueFillBuffer(queue, b, pattern, 4, 0, 1000, 0, NULL, NULL));
    OK(clEnqueueCopyBuffer(queue, a, b, 0, 1000, 2000, 0, NULL, NULL));
    OK(clEnqueueCopyBufferRect(queue, a, b, zero, zero, box, 32, 0, 64, 0, 0, NULL, NULL));
    OK(clEnqueueWriteBufferRect(queue, c, 1, zero, zero, box, 32, 0, 0, 0, data, 0, NULL, NULL));
    OK(clEnqueueReadBufferRect(queue, c, 1, zero, zero, box, 32, 0, 0, 0, result, 0, NULL, NULL));
    REQUIRE(!memcmp(data, result, 128));
    unmap(a, map(a, CL_MAP_READ));

    cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 4};
    cl_mem one = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, data, NULL);
    cl_mem two = clCreateImage(context, 0, &format, &shape, NULL, NULL);
    OK(clEnqueueFillImage(queue, two, pattern, zero, pixels, 0, NULL, NULL));
    OK(clEnqueueCopyImage(queue, one, two, zero, zero, pixels, 0, NULL, NULL));
    OK(clEnqueueCopyImageToBuffer(queue, two, c, zero, pixels, 0, 0, NULL, NULL));
    OK(clEnqueueCopyBufferToImage(queue, c, one, 0, zero, pixels, 0, NULL, NULL));
    OK(clEnqueueWriteImage(queue, two, 1, zero, pixels, 0, 0, data + 1, 0, NULL, NULL));
    OK(clEnqueueReadImage(queue, one, 1, zero, pixels, 0, 0, result, 0, NULL, NULL));
    REQUIRE(!memcmp(data, result, 512));
    unmap(two, clEnqueueMapImage(queue, two, 1, CL_MAP_READ, zero, pixels, &row, NULL, 0, NULL, NULL, NULL));

    /* What the driver refuses is not counted, and its memory is not read. */
    REQUIRE(clEnqueueWriteBuffer(queue, a, 1, 0, 1 << 30, data, 0, NULL, NULL) == CL_INVALID_VALUE);
    size_t range[2] = {64, 4}, group[2] = {16, 2};
    for (int i = 0; i < 5; i++) step(a, b);
    launch(next, a, b, 128, 0);
    cl_event last;
    OK(clEnqueueNDRangeKernel(queue, next, 2, NULL, range, group, 0, NULL, &last));
    OK(clWaitForEvents(1, &last));
    OK(clFinish(queue));
}

static volatile int calls_back;

static void CL_CALLBACK count_call(cl_program program, void *token) {
    REQUIRE(program && token == &calls_back);
    __sync_fetch_and_add(&calls_back, 1);
}

static void every_build(void) {
    open_device();
    void *token = (void *)&calls_back;
    cl_program whole = from_source(SOURCE), part = from_source(SOURCE);
    OK(clBuildProgram(whole, 0, NULL, "", count_call, token));
    while (calls_back < 1) usleep(1000);
    REQUIRE(clBuildProgram(from_source("?"), 0, NULL, "", NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);
    OK(clCompileProgram(part, 0, NULL, "", 0, NULL, NULL, NULL, NULL));
    cl_program linked = clLinkProgram(context, 0, NULL, "", 1, &part, count_call, token, NULL);
    while (calls_back < 2) usleep(1000);
    cl_kernel kernels[2];
    OK(clCreateKernelsInProgram(linked, 2, kernels, NULL));
    queue = clCreateCommandQueue(context, device, 0, NULL);
    for (int k = 0; k < 2; k++) launch(kernels[k], buffer(NULL), buffer(NULL), 8, 1);
    OK(clFinish(queue));
}

/* Prints all that a program can learn of a queue's profiling. */
static void describe(cl_command_queue made, cl_int status) {
    printf("status %d", status);
    if (made) {
        cl_ulong flags = 99, list[8] = {0}, stamp;
        size_t size = 99;
        cl_event event;
        OK(clGetCommandQueueInfo(made, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
        status = clGetCommandQueueInfo(made, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
        printf(", flags %lu, list %d %zu: %lx %lx %lx", flags, status, size, list[0], list[1], list[2]);
        OK(clEnqueueFillBuffer(made, a, &stamp, 4, 0, 4, 0, NULL, &event));
        OK(clFinish(made));
        OK(clReleaseCommandQueue(made));
        status = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof stamp, &stamp, NULL);
        printf(", times %d", status);
        OK(clReleaseEvent(event));
    }
    puts("");
}

static void queues(void) {
    open_device();
    a = buffer(NULL);
    cl_int status;
    cl_ulong flags[] = {0, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1 << 20};
    for (int i = 0; i < 4; i++) {
        cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, flags[i], 0};
        queue = clCreateCommandQueue(context, device, flags[i], &status), describe(queue, status);
        if (i == 3) break;
        queue = clCreateCommandQueueWithProperties(context, device, list, &status), describe(queue, status);
    }
    cl_queue_properties empty[] = {0};
    queue = clCreateCommandQueueWithProperties(context, device, empty, &status), describe(queue, status);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status), describe(queue, status);
}

static void *fill_own_queue(void *flags) {
    cl_command_queue own = clCreateCommandQueue(context, device, (long)flags, NULL);
    cl_mem buffers[4] = {buffer(NULL), buffer(NULL), buffer(NULL), buffer(NULL)};
    for (int i = 0; i < 200; i++) {
        OK(clEnqueueFillBuffer(own, buffers[i % 4], data, 4, 0, BYTES, 0, NULL, NULL));
        if (i % 4 == 3) OK(clFinish(own));
    }
    return NULL;
}

/* Two processes of three threads each. The fork comes after the layer is loaded. */
static void crowd(void) {
    cl_uint platforms;
    if (getenv("FORK_AFTER_LOADING")) OK(clGetPlatformIDs(0, NULL, &platforms));
    pid_t child = fork();
    open_device();
    pthread_t threads[3];
    for (long i = 0; i < 3; i++) pthread_create(&threads[i], NULL, fill_own_queue, (void *)(i % 2));
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    int status = 0;
    REQUIRE(!child || (waitpid(child, &status, 0) == child && status == 0));
}

static void killed(void) {
    start();
    for (int i = 0; i < 10; i++) step(a, b);
    OK(clFinish(queue));
    raise(SIGKILL);
}

/* One launch ends without the program asking, and one can never start. */
static void leaves_work_behind(void) {
    start();
    cl_event done, gate = clCreateUserEvent(context, NULL);
    step(a, b);
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &done));
    OK(clFlush(queue));
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE; usleep(1000)) {
        OK(clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    }
    OK(clEnqueueTask(queue, next, 1, &gate, NULL));
    exit(3);
}

static void CL_CALLBACK free_pages(cl_event event, cl_int status, void *pages) {
    munmap(pages, BYTES);
    __sync_fetch_and_add(&calls_back, 1);
}

/* Each read's memory is gone as soon as the program can know that the read is over. */
static void frees_at_once(void) {
    start();
    cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
    for (int way = 0; way < 3; way++) {
        void *pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        cl_event read, after;
        OK(clEnqueueReadBuffer(queue, a, CL_FALSE, 0, BYTES, pages, 0, NULL, &read));
        OK(clFlush(queue));
        if (way == 0) {
            OK(clEnqueueMarkerWithWaitList(other, 1, &read, &after));
            OK(clWaitForEvents(1, &after));
        }
        for (cl_int status = CL_QUEUED; way == 1 && status != CL_COMPLETE;) {
            OK(clGetEventInfo(read, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
        }
        if (way == 2) {
            OK(clSetEventCallback(read, CL_COMPLETE, free_pages, pages));
            while (!calls_back) usleep(1000);
        } else {
            REQUIRE(!mprotect(pages, BYTES, PROT_NONE));
        }
        OK(clFinish(queue));
    }
}

int main(int argc, char **argv) {
    SCENE(every_transfer); SCENE(every_build); SCENE(queues); SCENE(crowd);
    SCENE(killed); SCENE(leaves_work_behind); SCENE(frees_at_once);
    return 8;
}
