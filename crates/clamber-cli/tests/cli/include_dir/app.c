/* Builds a source with a kernel `k`, and prints what it gives. Usage: SOURCE OPTIONS */
#include "host.h"

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    open_context(1);
    cl_program program = from_source(argv[1]);
    if (clBuildProgram(program, 0, NULL, argv[2], NULL, NULL)) return 1;
    printf("%d\n", result_of(clCreateKernel(program, "k", NULL), devices[0]));
}
