/* Preloaded, this sees PoCL save each checked source that it is about to compile. It adds a letter to
 * the file `builds`: `w` in a worker, and `p` in the program.
 *
 * It then waits until the file has TOGETHER letters. If the source checks for races, or FAULT ends
 * in `always`, it does what FAULT says: `crash` or `hang`. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int file, const void *bytes, size_t size) {
    const char *mark = "#define _CK_GLOBAL_SHADOW ", *comment = "// Checked in ";
    const char *found = memmem(bytes, size, mark, strlen(mark));
    /* PoCL also saves the preprocessed text, which has the macros but not the comments. */
    if (found && memmem(bytes, size, comment, strlen(comment))) {
        const char *together = getenv("TOGETHER"), *fault = getenv("FAULT");
        int log = open("builds", O_WRONLY | O_APPEND | O_CREAT, 0600);
        syscall(SYS_write, log, strcmp(program_invocation_name, "clamber-worker") ? "p" : "w", 1);
        for (int waits = 0; together && lseek(log, 0, SEEK_END) < atoi(together); waits++) {
            if (waits == 12000) abort();
            usleep(10000);
        }
        close(log);
        if (fault && (found[strlen(mark)] == '1' || strstr(fault, "always"))) {
            if (strstr(fault, "crash")) abort();
            for (;;) pause();
        }
    }
    return syscall(SYS_write, file, bytes, size);
}
