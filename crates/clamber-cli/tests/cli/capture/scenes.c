/* Programs to capture, chosen by name. Each checks its own result. */
#include "host.h"

static void run(cl_program program, const char *name) {
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    REQUIRE(kernel);
    cl_mem out = buffer(data);
    size_t size = N;
    OK(clSetKernelArg(kernel, 0, sizeof out, &out));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, BYTES, result, 0, NULL, NULL));
}

static const char *INCLUDING =
    "#define TEXT(x) #x\n"
    "#define PATH(x) TEXT(x)\n"
    "#include PATH(ROOT/one/same.h)\n"
    "#include <two/same.h>\n"
    "#ifdef ON_THE_HOST\n"
    "#include <absent.h>\n"
    "#endif\n"
    "kernel void sum(global int* out) { out[get_global_id(0)] = ONE + TWO + DEEP; }\n";

static cl_program including(void) {
    char options[2048], *here = getcwd(NULL, 0);
    snprintf(options, sizeof options, "-I headers -D ROOT=%s/headers", here);
    return build(INCLUDING, options);
}

/* The headers are gone by the time of the launch. */
static void headers(void) {
    start();
    cl_program program = including();
    REQUIRE(system("rm -r headers") == 0);
    run(program, "sum");
    REQUIRE(result[5] == 321);
}

static void linked(void) {
    start();
    const char *name = "lib/twice.h";
    cl_program header = from_source("int twice(int x);");
    cl_program units[] = {
        from_source("#include \"lib/twice.h\"\n"
                    "kernel void call(global int* out) { out[get_global_id(0)] = twice(A); }"),
        from_source("int twice(int x) { return A * x; }"),
    };
    OK(clCompileProgram(units[0], 0, NULL, "-D A=21", 1, &header, &name, NULL, NULL));
    OK(clCompileProgram(units[1], 0, NULL, "-D A=2", 0, NULL, NULL, NULL, NULL));
    cl_program program = clLinkProgram(context, 0, NULL, "", 2, units, NULL, NULL, NULL);
    REQUIRE(program);
    run(program, "call");
    REQUIRE(result[5] == 42);
}

static unsigned char binary[1 << 22], *binaries = binary;

static void store_binary(void) {
    start();
    size_t size;
    cl_program program = including();
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, &binaries, NULL));
    FILE *file = fopen("cached.bin", "wb");
    REQUIRE(fwrite(binary, 1, size, file) == size && !fclose(file));
}

static void load_binary(void) {
    start();
    size_t size = fread(binary, 1, sizeof binary, fopen("cached.bin", "rb"));
    const unsigned char **all = (const unsigned char **)&binaries;
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, all, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    run(program, "sum");
    REQUIRE(result[5] == 321);
}

/* A list whose nodes are allocations of their own, and one allocation that it does not reach. */
static void list(void) {
    struct Node { struct Node *next; int value; } node = {NULL, 0}, *nodes[4];
    start();
    for (int i = 0; i < 4; i++) {
        nodes[i] = clSVMAlloc(context, CL_MEM_READ_WRITE, 2 * sizeof node, 0);
        node.value = i + 1;
        OK(clEnqueueSVMMemcpy(queue, CL_TRUE, nodes[i] + 1, &node, sizeof node, 0, NULL, NULL));
        node.next = nodes[i] + 1;
    }
    const char *source =
        "typedef struct Node { global struct Node* next; int value; } Node;\n"
        "kernel void walk(global Node* head) {\n"
        "    global Node* last = head;\n"
        "    while (last->next) { last = last->next; head->value += last->value; }\n"
        "    last->next = head;\n"
        "}";
    cl_kernel kernel = clCreateKernel(build(source, ""), "walk", NULL);
    size_t one = 1;
    OK(clSetKernelArgSVMPointer(kernel, 0, nodes[2] + 1));
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof *nodes, nodes));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, &node, nodes[2] + 1, sizeof node, 0, NULL, NULL));
    REQUIRE(node.value == 6);
}

static void *crash_soon(void *signal) {
    sleep(3);
    /* LLVM has a handler that takes the first one. */
    for (int i = 0; i < 3; i++) raise((long)signal);
    return NULL;
}

/* The second kernel never ends, and the process gets a signal while it runs. */
static void dies(long signal) {
    start();
    cl_program program = build("kernel void fine(global int* out) { out[0] = 1; }\n"
                               "kernel void stuck(global volatile int* out) { while (out[1] != -7) {} }", "");
    run(program, "fine");
    pthread_t thread;
    pthread_create(&thread, NULL, crash_soon, (void *)signal);
    run(program, "stuck");
}

static void crashes(void) { dies(SIGABRT); }
static void killed(void) { dies(SIGKILL); }

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    SCENE(headers);
    SCENE(linked);
    SCENE(store_binary);
    SCENE(load_binary);
    SCENE(list);
    SCENE(crashes);
    SCENE(killed);
    return 8;
}
