// What a library without a model writes, keeps and lends is known at `inputs`, also before the program reads it.
// RUN 7 => filled=possible/holds wrong=possible/violated lent=possible/holds early=possible/holds kept=possible/holds
// RUN 7 => stale=~violated called_back=possible/holds
#include <stdio.h>
#include <stdlib.h>

struct wage { int hours; const char *grade; };

void fill_wage(struct wage *wage, int hours);
void raise_kept(void);
void each_day(int hours, void (*visit)(const int *day));

#ifdef UNRECORDED_UNIT
static struct wage *kept;
void fill_wage(struct wage *wage, int hours) { *(kept = wage) = (struct wage){hours * 5, "B2"}; }
void raise_kept(void) { kept->hours++; }
void each_day(int hours, void (*visit)(const int *day)) { visit(&hours); }
#else
static void print_day(const int *day) {
    //@ assert called_back: *day == 7;
    printf("%d\n", *day);
}

int main(int argc, char **argv) {
    struct wage wage = {0};
    fill_wage(&wage, atoi(argv[1]));
    //@ assert early: wage.hours == 35;
    int hours = wage.hours;
    char letter = wage.grade[0];
    //@ assert filled: hours == 35;
    //@ assert wrong: hours == 0;
    //@ assert lent: letter == 'B';
    raise_kept();
    //@ assert stale: wage.hours == 35;
    raise_kept();
    int raised = wage.hours;
    //@ assert kept: raised == 37;
    each_day(atoi(argv[1]), print_day);
    printf("%d %c %d\n", hours, letter, raised);
    return 0;
}
#endif
