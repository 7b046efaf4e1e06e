// FLAGS -std=gnu89 -fcommon -w
// RUN 3 => shared=holds promoted=holds small=holds
// RUN 300 => shared=holds promoted=holds small=violated
int calls;

#ifdef SECOND_UNIT
scale(c, f, n)
    char c;
    float f;
{
    calls++;
    //@ assert promoted: c == 'a' && f == 1.5;
    if (n > 100) return 100;
    return 1;
}
#else
static nothing() {}

main(argc, argv)
    char **argv;
{
    register n = scale('a', 1.5, atoi(argv[1]));
    nothing(1, 2);
    //@ assert shared: calls == 1;
    //@ assert small: n < 100;
    printf("%d\n", n);
    exit(0);
}
#endif
