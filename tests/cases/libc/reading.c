// Reads from a stream: whole, short and at its end.
// RUN <<< 12 ab 3.5\nline\nlonger than the buffer\nxyzzy\ntail => scanned=holds kept=holds line=holds end=holds
// RUN <<< 12 => scanned=violated kept=holds line=violated end=holds
// RUN <<< x => scanned=violated kept=holds line=violated end=holds
// RUN => scanned=violated kept=holds line=violated end=holds
#include <see.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    int number = -1, used = -1;
    char word[6] = "#####", line[12] = "###########", items[9] = "########";
    double real = -1;
    int count = scanf("%d %5s %lf%n", &number, word, &real, &used);
    //@ assert scanned: count == 3;
    //@ assert kept: count > 0 || number == -1;
    SEE(number), SEE(word), SEE(real), SEE(used);

    SEE_VALUE(ungetc(getchar(), stdin));
    SEE_VALUE(fgetc(stdin));
    SEE_PLACE(fgets(line, sizeof line, stdin), line);
    //@ assert line: line[4] == '\n' && line[5] == 0 && line[6] == '#';
    SEE_PLACE(fgets(line, sizeof line, stdin), line);
    SEE_PLACE(fgets(line, 1, stdin), line);

    char *grown = NULL;
    size_t room = 0;
    for (int round = 0; round < 2; round++) {
        ssize_t length = getline(&grown, &room, stdin);
        if (length >= 0) see(grown, length + 1);
        SEE(room);
    }
    free(grown);

    SEE_VALUE(fread(items, 3, 2, stdin));
    SEE(items);
    SEE_PLACE(fgets(line, sizeof line, stdin), line);
    SEE_VALUE(feof(stdin));

    long wide = 0;
    short narrow = 0;
    char letters[4] = "###";
    SEE_VALUE(sscanf("7 -8 xy", "%ld %hd %2c%*d", &wide, &narrow, letters));
    SEE(wide), SEE(narrow), SEE(letters);
    //@ assert end: number >= -1;
    return 0;
}
