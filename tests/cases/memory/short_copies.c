// A short copy keeps what its bytes are tied to: unread input, a pointer's object, and an earlier state.
// RUN <<< abcdefgh => same_input=holds other_input=possible/violated past_the_page=holds earlier=holds reached=~holds stale=~violated
#include <stdio.h>
#include <string.h>

struct box {
    int *inside;
    long count;
};

void open_box(struct box *box);

#ifdef UNRECORDED_UNIT
void open_box(struct box *box) { *box->inside = 2; }
#else
static char wide[1024];

int main(void) {
    char input[8], moved[8] = {0};
    if (fread(input, 1, sizeof input, stdin) != sizeof input) return 1;
    memcpy(moved + 1, input + 4, 3);
    //@ assert same_input: moved[1] == input[4] && moved[3] == input[6];
    //@ assert other_input: moved[1] == input[1];

    char digits[8] = "1234567";
    wide[0] = wide[600] = 1;
    memcpy(wide + 508, digits, 8);
    memmove(digits + 1, digits, 6);
    //@ assert past_the_page: wide[511] == '4' && wide[512] == '5' && digits[6] == '6';

    int number = 1;
    struct box first = {&number, 1}, second;
    second.count = 7;
before:
    second = first;
    //@ assert earlier: \at(second.count, before) == 7 && second.count == 1;

    struct box third;
    third = first;
    open_box(&third);
    //@ assert reached: number == 2;
    //@ assert stale: number == 1;
    return 0;
}
#endif
