// A fortified call that has nothing to check becomes a call of the plain function, which may be the program's own.
// FLAGS -O2
// RUN => calls=~violated
#ifdef UNRECORDED_UNIT
extern int calls;

char *strcpy(char *to, const char *from) {
    calls++;
    for (int i = 0; (to[i] = from[i]); i++) continue;
    return to;
}
#else
int calls;

int main(int argc, char **argv) {
    char room[8], text[8] = {'a' + argc}, *volatile to = room;
    calls = 0;
    __builtin___strcpy_chk(to, text, __builtin_object_size(to, 1));
    //@ assert calls: calls == 0;
}
#endif
