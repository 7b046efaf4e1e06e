// Types and literals are those that the build's flags give.
// FLAGS -funsigned-char -fshort-wchar -fshort-enums -mlong-double-64 -fpack-struct
// RUN => plain_char=holds signed_char=holds wide=holds enums=holds long_double=holds packed=holds prefixes=holds
#include <stddef.h>

enum colour { RED, GREEN };
struct pair { char tag; long value; };

int main(int argc, char **argv) {
    char letter = 199 + argc;
    wchar_t text[] = L"\xffff\U0001f600";
    struct pair pair = {1, 2};
    double tenth = 0.1;
    //@ assert plain_char: letter == (char)200 == '\310' == "\310"[0] == *(char *)&letter;
    //@ assert signed_char: (signed char)letter == -56;
    //@ assert wide: text[0] == L'\xffff' == 65535 && sizeof(L"\xffff\U0001f600") == sizeof text && sizeof(L'a') == 2;
    //@ assert enums: sizeof(enum colour) == 1 && (enum colour)257 == GREEN && sizeof(RED) == 4;
    //@ assert long_double: sizeof(long double) == 8 && tenth == 0.1L == (long double)0.1;
    //@ assert packed: sizeof pair == 9 && offsetof(struct pair, value) == 1 && pair.value == 2;
    //@ assert prefixes: sizeof(u'a') == 2 && sizeof("a" U"b") == 12;
    return 0;
}
