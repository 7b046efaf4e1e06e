// Outside ASCII, what `<ctype.h>` says holds only until the locale may have changed, whoever changes it.
// RUN => steady=holds ascii=holds by_macro=possible/holds by_old_table=~holds by_function=possible/holds by_library=possible/holds
// RUN => across_call=possible
#include <ctype.h>
#include <locale.h>
#include <stdlib.h>
#undef toupper

#ifdef UNRECORDED_UNIT
void localise(void) { setlocale(LC_ALL, "C"); }
#else
void localise(void);

//@ ensures across_call: \old(toupper(0xe4)) == toupper(0xe4);
static void switch_locale(void) { uselocale(LC_GLOBAL_LOCALE); }

int main(void) {
    int high = 128 + rand() % 2, before = isalpha(0xe4), again = isalpha(0xe4), called = toupper(high);
    const unsigned short *old_table = *__ctype_b_loc();
    //@ assert steady: before == again;
    setlocale(LC_ALL, "C");
    int after = isalpha(0xe4), digit = isdigit('1'), kept = old_table[0xe4] & _ISalpha, called_after = toupper(high);
    //@ assert ascii: digit != 0;
    //@ assert by_macro: before == after;
    //@ assert by_old_table: kept == after;
    //@ assert by_function: called == called_after;
    localise();
    int last = isalpha(0xe4);
    //@ assert by_library: last == after;
    switch_locale();
}
#endif
