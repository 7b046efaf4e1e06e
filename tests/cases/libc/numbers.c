// Parsing, characters and mathematics, of constants and of input.
// RUN 42 => parsed=holds overflows=violated end=holds
// RUN ' -0x1fz' => parsed=violated overflows=violated end=holds
// RUN 99999999999999999999 => parsed=violated overflows=holds end=holds
// RUN 2.5e1x => parsed=violated overflows=violated end=holds
// FLAGS -fno-builtin
#include <arpa/inet.h>
#include <ctype.h>
#include <math.h>
#include <see.h>
#include <stdlib.h>
#include <string.h>

static void parse(const char *source) {
    char text[32] = "", *end;
    strcpy(text, source);
    SEE_VALUE(atoi(text));
    SEE_VALUE(atof(text));
    SEE_VALUE(strtoul(text, NULL, 36));
    SEE_VALUE(strtol(text, &end, 0));
    SEE_PLACE(end, text);
    SEE_VALUE(strtod(text, &end));
    SEE_PLACE(end, text);
    SEE_VALUE(strtof(text, NULL));
}

static void classify(int c) {
    SEE_VALUE(isalpha(c));
    SEE_VALUE(isspace(c));
    SEE_VALUE((isdigit)(c) != 0);
    SEE_VALUE((ispunct)(c) != 0);
    SEE_VALUE(tolower(c));
    SEE_VALUE((toupper)(c));
}

static void calculate(double x) {
    int exponent;
    double whole;
    SEE_VALUE(floor(x) + ceil(x) * 4 + trunc(x) * 16);
    SEE_VALUE(round(x) + rint(x) * 4);
    SEE_VALUE(lround(x) + lrint(x) * 4);
    SEE_VALUE(fmod(x, 2) + ldexp(x, 3) + copysign(1, x));
    SEE_VALUE(sqrt(fabs(x)));
    SEE_VALUE(log(x));
    SEE_VALUE(frexp(x, &exponent) + modf(x, &whole));
    SEE(exponent), SEE(whole);
}

int main(int argc, char **argv) {
    errno = 0;
    long number = strtol(argv[1], NULL, 10);
    //@ assert parsed: number == 42;
    //@ assert overflows: errno == ERANGE;
    SEE(number);
    parse(argv[1]);
    const char *constants[] = {"", "+7", "-1", " 010", "0x", "0x10", "-9223372036854775809", "1e", ".5", "0.1", "inf", "1e999"};
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) parse(constants[i]);
    for (int c = -1; c < 256; c += 7) classify(c);
    classify((unsigned char)argv[1][0]);
    calculate(2.5), calculate(-3.5), calculate(0), calculate(atof(argv[1]));
    SEE_VALUE(abs(-7) + labs(-(long)argc));
    SEE_VALUE(div(-7, argc).rem + ldiv(-7, 2).quot * 8);
    SEE_VALUE(htons(0x1234) + ntohl(argc));
    //@ assert end: argc == 2;
    return 0;
}
