// An executable with fixed addresses uses a pointer that another of its processes has saved.
// FLAGS -no-pie
// RUN => restored=~holds,unreached
#include <stdio.h>

static int rooms[4];

int main(int argc, char **argv) {
    int *room = NULL;
    if (argc > 1) {
        room = &rooms[2];
        return fwrite(&room, sizeof room, 1, stdout) != 1;
    }
    FILE *saved = popen("/proc/$PPID/exe save", "r");
    if (fread(&room, sizeof room, 1, saved) != 1 || pclose(saved)) return 1;
    *room = 5;
    //@ assert restored: rooms[2] == 5;
    return 0;
}
