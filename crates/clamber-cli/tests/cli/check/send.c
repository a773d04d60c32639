// Plays a checked process: sends the message in each file that is named. For the word `wait`, it
// reads its input to the end.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **words) {
    void (*send)(const char *) = dlsym(dlopen(getenv("CLAMBER_CHECK_LAYER"), RTLD_NOW), "clamber_send");
    send("\"Attached\"");
    for (int index = 1; index < count; index++) {
        char message[4096] = "";
        if (strcmp(words[index], "wait") == 0) {
            while (getchar() != EOF) {}
        } else if (fgets(message, sizeof message, fopen(words[index], "r"))) {
            send(message);
        }
    }
}
