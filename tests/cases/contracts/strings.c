// The predicates and logic functions of Frama-C's libc headers, which need no header here.
// RUN ab => valid=holds constant=holds unended=holds gone=holds or_empty=holds lengths=holds orders=holds searches=holds
// RUN ab => wide=holds copied=holds grew=holds argument=~holds/holds past_the_end=violated only_the_sign=possible
// RUN ab => own_predicate=holds own_function=holds unchecked=unknown numbers=holds
#include <stdlib.h>

//@ predicate valid_wstring_or_null(wchar_t *s) = \false;
int wcsncmp(int x) { return x; }

/*@ ensures copied: memcmp{Post, Pre}(to, from, 3) == 0 && memcmp{Pre, Post}(to, to, 3) < 0;
    ensures grew: strlen{Old}(to) == \old(strlen(to)) == 0 && strlen(to) == 2; */
void move(char *to, char *from) {
    for (int i = 0; i < 3; i++) to[i] = from[i], from[i] = 0;
}

int main(int argc, char **argv) {
    char text[8] = "ab\377", raw[2] = {'a', 'a'}, to[3] = "", from[3] = "hi", *literal = "ab", *block = calloc(1, 1);
    wchar_t wide[] = L"ab";
    if (!block) return 1;
    //@ assert valid: valid_string(text) && valid_string_or_null(\null) && !valid_read_string(\null);
    //@ assert constant: valid_read_string(literal) && !valid_string(literal);
    //@ assert unended: !valid_read_string(raw) && valid_read_nstring(raw, 2) && !valid_read_nstring(raw, 3);
    //@ assert or_empty: valid_or_empty(raw, 2) && !valid_or_empty(\null, 0) && !valid_read_or_empty(raw, 3);
    //@ assert lengths: strlen(text) == 3 && strnlen(text, 2) == 2 && strnlen(raw, 2) == 2;
    //@ assert orders: strcmp(text, "abc") > 0 && strncmp(text, literal, 2) == 0 && memcmp(raw, text, -1) == 0;
    /*@ assert searches: strchr(text, 0) && strchr(text, 255) && !memchr(raw, 'b', 2) && memchr_off(raw, 'b', 2) == 1
          && memset(raw, 'a', 2) && !memset(text, 'a', 2); */
    //@ assert wide: valid_wstring(wide) && wcslen(wide) == 2 && wcscmp(wide, L"b") < 0 && wcschr(wide, 'b');
    //@ assert argument: valid_string(argv[1]) && strlen(argv[1]) == 2;
    //@ assert past_the_end: strlen(raw) != 7;
    //@ assert only_the_sign: strcmp("a", "b") == -1;
    //@ assert own_predicate: !valid_wstring_or_null(&wide[0]);
    //@ assert own_function: wcsncmp(4) == 4;
    //@ assert numbers: minimum(2, -3) == -3 && maximum(2, -3) == 2 && bit_test(-2, 70) && !bit_test(5, 1);
    //@ assert unchecked: is_allocable(1);
    move(to, from);
    free(block);
    //@ assert gone: !valid_string(block);
    return wcsncmp(0);
}
