/* Stands for a debugger: runs a command, and prints "stop" each time that its first thread traps. */
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **words) {
    int status;
    pid_t child = fork();
    if (!child) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        return execv(words[1], words + 1);
    }
    /* The first stop is that of `execv`. */
    for (int stops = 0; waitpid(child, &status, 0) > 0 && WIFSTOPPED(status); stops++) {
        long signal = WSTOPSIG(status);
        if (stops && signal == SIGTRAP) dprintf(1, "stop ");
        ptrace(PTRACE_CONT, child, NULL, signal == SIGTRAP ? 0 : signal);
    }
    return !WIFEXITED(status) || WEXITSTATUS(status);
}
