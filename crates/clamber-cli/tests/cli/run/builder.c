/* Builds sources that each have a kernel `k`, and prints what each gives. Usage: MODE SOURCE... */
#include "host.h"
#include <sys/wait.h>
#include <unistd.h>

#define CROWD 2000

static sem_t called;

static void *build(void *program) {
    cl_int status = clBuildProgram(program, 0, NULL, "-I .", NULL, NULL);
    if (status) printf("build: %d\n", status);
    return NULL;
}

static void report(cl_program program) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, "k", &status);
    if (kernel) {
        printf("%d\n", result_of(kernel, devices[0]));
        return;
    }
    char log[4096] = "";
    cl_build_status state = 0;
    clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_STATUS, sizeof state, &state, NULL);
    clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    printf("kernel: %d, status: %d, log: %s", status, state, log);
}

static void *build_and_release(void *program) {
    build(program);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    printf("%d\n", result_of(kernel, devices[0]));
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    return NULL;
}

static void on_built(cl_program program, void *unused) {
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    if (!kernel) abort();
    clReleaseKernel(kernel);
    sem_post(&called);
}

static void start(cl_program program) {
    if (clBuildProgram(program, 0, NULL, "-I .", on_built, NULL)) abort();
}

static int threads(void) {
    char line[256];
    int count = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status)) sscanf(line, "Threads: %d", &count);
    fclose(status);
    return count;
}

int main(int argc, char **argv) {
    const char *mode = argv[1];
    int count = argc - 2;
    cl_program programs[count];
    pthread_t builders[count];
    open_context(1);
    sem_init(&called, 0, 0);
    for (int i = 0; i < count; i++) programs[i] = from_source(argv[i + 2]);

    if (!strcmp(mode, "serial")) {
        for (int i = 0; i < count; i++) build(programs[i]);
    } else if (!strncmp(mode, "setenv", 6)) {
        /* Only the second build has the variable, or in "setenv-compile" only a compilation does. */
        for (int i = 0; i < count; i++) {
            if (i == 1) setenv("POCL_EXTRA_BUILD_FLAGS", "-DX=41", 1);
            if (i == 1 && mode[6]) clCompileProgram(from_source("int f() { return 1; }"), 0, NULL, "", 0, NULL, NULL, NULL, NULL);
            if (i == 2 || mode[6]) unsetenv("POCL_EXTRA_BUILD_FLAGS");
            build(programs[i]);
        }
    } else if (!strcmp(mode, "threads")) {
        for (int i = 0; i < count; i++) pthread_create(&builders[i], NULL, build, programs[i]);
        for (int i = 0; i < count; i++) pthread_join(builders[i], NULL);
    } else if (!strcmp(mode, "brief")) {
        for (int i = 0; i < count; i++) pthread_create(&builders[i], NULL, build_and_release, programs[i]);
        for (int i = 0; i < count; i++) pthread_join(builders[i], NULL);
        return 0;
    } else if (!strcmp(mode, "callbacks")) {
        for (int i = 0; i < count; i++) start(programs[i]);
        for (int i = 0; i < count; i++) sem_wait(&called);
    } else if (!strcmp(mode, "fork")) {
        /* The child needs a build that one of its parent's threads has taken. */
        start(programs[0]);
        getchar();
        if (!fork()) {
            puts("forked");
            _exit(!clCreateKernel(programs[0], "k", NULL));
        }
        int status;
        wait(&status);
        printf("child: %d\n", status);
    } else {
        /* A crowd of released programs: "crowd" waits for them, and "abandon" for a few. */
        build(programs[0]);
        int before = threads(), most = 0;
        for (int i = 0; i < CROWD; i++) {
            cl_program program = from_source(argv[2]);
            start(program);
            clReleaseProgram(program);
            if (threads() > most) most = threads();
        }
        for (int i = 0; i < (strcmp(mode, "crowd") ? 10 : CROWD); i++) sem_wait(&called);
        printf("%s threads\n", most - before < 20 ? "few" : "many");
        return 0;
    }
    for (int i = 0; i < count; i++) report(programs[i]);
}
