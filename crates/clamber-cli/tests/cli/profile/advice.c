/* Programs that earn one piece of advice, and their twins that earn none. */
#include "host.h"

#define THRICE for (int turn = 0; turn < 3; turn++)

static void groups_of_one(void) { put(a, data, 1); THRICE launch(next, a, b, N, 1); }
static void prime_range(void) { put(a, data, 1); THRICE launch(next, a, b, 16381, 0); }

static void fitting_groups(void) {
    cl_program program;
    OK(clGetKernelInfo(next, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
    put(a, data, 1);
    step(a, b);
    launch(next, a, b, N, 0);
    launch(next, a, b, 7, 1);
    OK(clEnqueueTask(queue, next, 0, NULL, NULL));
    launch(clCreateKernel(program, "alone", NULL), a, b, N, 1);
}

static void trip_to_the_same(void) {
    put(a, data, 1);
    THRICE step(a, a), get(a, result, 1), put(a, result, 1);
}

static void trip_to_a_new_buffer(void) {
    put(a, data, 1);
    THRICE step(a, b), get(b, result, 1), a = buffer(result);
}

static void trip_after_a_wait(void) {
    put(a, data, 1);
    THRICE {
        step(a, b), get(b, result, 0);
        OK(clFinish(queue));
        memcpy(data, result, BYTES);
        put(a, data, 0);
    }
}

static void trip_without_a_wait(void) {
    put(a, data, 1);
    THRICE step(a, b), get(b, result, 0), put(a, result, 0);
}

static void trip_through_maps(void) {
    put(a, data, 1);
    THRICE {
        step(a, b);
        int *from = map(b, CL_MAP_READ), *to = map(a, CL_MAP_WRITE_INVALIDATE_REGION);
        memcpy(to, from, BYTES);
        unmap(b, from), unmap(a, to);
    }
}

/* The one change lies between the pieces that are sampled. */
static void changed_on_the_host(void) {
    put(a, data, 1);
    THRICE step(a, a), get(a, result, 1), result[100]++, put(a, result, 1);
}

static void only_looked_at(void) {
    put(a, data, 1);
    THRICE step(a, a), unmap(a, map(a, CL_MAP_READ | CL_MAP_WRITE));
}

static void through_pinned_memory(void) {
    cl_mem pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, BYTES, NULL, NULL);
    int *staging = map(pinned, CL_MAP_READ | CL_MAP_WRITE);
    put(a, data, 1), step(a, b), get(b, staging, 1);
    unmap(pinned, staging);
}

static void ping_pong(void) {
    put(a, data, 1), put(b, data, 1);
    THRICE step(a, b), step(b, a);
    get(a, result, 1);
}

static void same_upload(void) {
    put(a, data, 1);
    THRICE step(a, b), put(a, data, turn % 2);
}

static void same_upload_to_new_buffers(void) {
    put(a, data, 1), step(a, b);
    THRICE { OK(clReleaseMemObject(a)); step(a = buffer(data), b); }
}

static void fresh_uploads(void) { THRICE data[100]++, put(a, data, 1), step(a, b); }
static void restoring(void) { THRICE put(a, data, 1), step(a, a); }
static void working_copies(void) { THRICE a = buffer(data), step(a, a); }
static void equal_inputs(void) { put(a, data, 1), put(b, data, 1), step(a, c), step(b, c); }

static void restoring_a_part(void) {
    cl_buffer_region half = {BYTES / 2, BYTES / 2};
    cl_mem part = clCreateSubBuffer(a, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, NULL);
    THRICE put(a, data, 1), launch(next, part, part, N / 2, 64);
}

/* When the second write is enqueued, the host still holds what the first one took. */
static void filled_behind_a_gate(void) {
    cl_event gate = clCreateUserEvent(context, NULL);
    put(a, data, 1), step(a, b);
    OK(clEnqueueWriteBuffer(queue, a, CL_FALSE, 0, BYTES, data, 1, &gate, NULL));
    data[0]++;
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
}

static void same_build(void) { THRICE build(SOURCE, ""); }
static void other_options(void) { build(SOURCE, "-DA"), build(SOURCE, "-DB"); }

static void changed_header(void) {
    char options[4200] = "-I ";
    REQUIRE(getcwd(options + 3, 4096));
    THRICE {
        FILE *header = fopen("value.h", "w");
        fprintf(header, "#define VALUE %d\n", turn);
        fclose(header);
        build("#include \"value.h\"\nkernel void k(global int* p) { *p = VALUE; }", options);
    }
}

static void one_build_for_each_device(void) {
    cl_platform_id platforms[16];
    cl_device_id two[2];
    cl_uint platform_count, count = 0;
    OK(clGetPlatformIDs(16, platforms, &platform_count));
    for (cl_uint p = 0; p < platform_count && p < 16 && count < 2; p++) {
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 2, two, &count);
    }
    REQUIRE(count >= 2);
    context = clCreateContext(NULL, 2, two, NULL, NULL, NULL);
    for (int d = 0; d < 2; d++) {
        cl_program program = from_source(SOURCE);
        OK(clBuildProgram(program, 1, &two[d], "-DTWO", NULL, NULL));
        queue = clCreateCommandQueue(context, two[d], 0, NULL);
        launch(clCreateKernel(program, "next", NULL), buffer(data), buffer(NULL), N, 64);
        OK(clFinish(queue));
    }
}

static pthread_barrier_t together;

/* Builds what no cache has seen, so that it takes a while. */
static void *build_anew(void *number) {
    char source[200];
    snprintf(source, sizeof source, "kernel void k(global long* p) { *p = %ld%d%ld; }",
             (long)time(NULL) % 100000000 + 1, getpid(), (long)number);
    pthread_barrier_wait(&together);
    return build(source, "");
}

static void threaded_builds(void) {
    pthread_t threads[3];
    pthread_barrier_init(&together, NULL, 3);
    THRICE pthread_create(&threads[turn], NULL, build_anew, (void *)(long)turn);
    THRICE pthread_join(threads[turn], NULL);
}

static void builds_in_turn(void) {
    pthread_barrier_init(&together, NULL, 1);
    THRICE build_anew((void *)(long)turn);
}

static int play(char **argv) {
    SCENE(groups_of_one); SCENE(prime_range); SCENE(fitting_groups);
    SCENE(trip_to_the_same); SCENE(trip_to_a_new_buffer); SCENE(trip_after_a_wait);
    SCENE(trip_without_a_wait); SCENE(trip_through_maps); SCENE(changed_on_the_host);
    SCENE(only_looked_at); SCENE(through_pinned_memory); SCENE(ping_pong);
    SCENE(same_upload); SCENE(same_upload_to_new_buffers); SCENE(fresh_uploads); SCENE(restoring);
    SCENE(working_copies); SCENE(equal_inputs); SCENE(restoring_a_part); SCENE(filled_behind_a_gate);
    SCENE(same_build); SCENE(other_options); SCENE(changed_header); SCENE(one_build_for_each_device);
    SCENE(threaded_builds); SCENE(builds_in_turn);
    return 8;
}

int main(int argc, char **argv) {
    start();
    return play(argv) || clFinish(queue);
}
