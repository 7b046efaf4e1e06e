//! Ways for a program to break a promise to the optimiser, and survive.
//!
//! In each text, `$` stands for a suffix that keeps names apart, `K` for a small random number and `A` for a power of
//! two. `one` and `zero` are those numbers, which the optimiser cannot see.

pub struct Breach {
    pub name: &'static str,
    /// Before `main`, in its file.
    pub declared: &'static str,
    /// In another file.
    pub defined: &'static str,
    /// Statements that set `value$`.
    pub code: &'static str,
}

const fn breach(name: &'static str, declared: &'static str, defined: &'static str, code: &'static str) -> Breach {
    Breach { name, declared, defined, code }
}

const TAKE: &str = "_Alignas(256) char pool$[1024]; char *take$(int at) { return pool$ + at; }";
const COUNT: &str = "int count$; int step$(int by) { return count$ += by; }";

#[rustfmt::skip]
pub const BREACHES: &[Breach] = &[
    breach("assume_aligned", "__attribute__((assume_aligned(A))) char *take$(int);", TAKE,
        "value$ = (word)take$(one + 2 * K) & (A - 1);"),
    breach("alloc_align", "__attribute__((alloc_align(2))) char *place$(int, int);",
        "_Alignas(256) char pool$[64]; char *place$(int at, int alignment) { return pool$ + at; }",
        "value$ = (word)place$(one, A) % A;"),
    breach("__builtin_assume_aligned", "char *take$(int);", TAKE,
        "char *p = __builtin_assume_aligned(take$(one), A); value$ = (word)p & (A - 1);"),
    breach("align_value", "char *take$(int); static long low$(char *__attribute__((align_value(A))) p) { return (word)p & 1; }",
        TAKE, "value$ = low$(take$(one));"),
    breach("misaligned access", "char *take$(int);", TAKE,
        "long *p = (long *)take$(one); *p = K; value$ = (word)p & 7;"),
    breach("misaligned atomic", "char *take$(int);", TAKE,
        "int *p = (int *)take$(one); __atomic_fetch_add(p, K, __ATOMIC_RELAXED); value$ = (word)p & 3;"),
    breach("aligned extern", "extern _Alignas(A) char odd$;",
        "__asm__(\".data; .balign 256; .byte 0; .globl odd$; odd$: .byte 0; .text\");", "value$ = (word)&odd$ & 1;"),
    breach("alloc_size", "__attribute__((alloc_size(1))) char *take$(int);", TAKE,
        "char *p = take$(1); p[K] = 5; p[0] = 1; long *q = (long *)(p + 7); *q = 9; value$ = p[K] + *q;"),
    breach("malloc", "__attribute__((malloc)) char *take$(int);", TAKE,
        "char *p = take$(0), *q = take$(zero); *p = 1; *q = 1 + K; value$ = *p;"),
    breach("returns_nonnull", "__attribute__((returns_nonnull)) char *find$(int);",
        "char *find$(int found) { return found ? \"\" : 0; }", "value$ = !find$(zero);"),
    breach("nonnull", "__attribute__((nonnull)) void use$(char *); char *find$(int);",
        "void use$(char *p) {} char *find$(int found) { return found ? \"\" : 0; }",
        "char *p = find$(zero); use$(p); value$ = !p;"),
    breach("static array", "char *find$(int); static int is_null$(char p[static 8]) { return p == (char *)(word)0; }",
        "char *find$(int found) { return found ? \"\" : 0; }", "value$ = is_null$(find$(zero));"),
    breach("noescape", "void keep$(__attribute__((noescape)) int *), raise$(void);",
        "static int *kept$; void keep$(int *p) { kept$ = p; } void raise$(void) { ++*kept$; }",
        "int local = 0; keep$(&local); local = K; raise$(); value$ = local;"),
    breach("restrict", "static int first$(int *restrict a, int *restrict b) { *a = 1; *b = 1 + K; return *a; }", "",
        "int cell[2]; value$ = first$(cell, cell + zero);"),
    breach("type punning", "static int pun$(int *whole, float *real) { *whole = K; *real = 0; return *whole; }", "",
        "int cell[2]; value$ = pun$(cell, (float *)cell + zero);"),
    breach("const function", "__attribute__((const)) int step$(int);", COUNT, "value$ = step$(K) - step$(K);"),
    breach("pure function", "extern int count$; __attribute__((pure)) int step$(int);", COUNT,
        "count$ = 0; step$(K); value$ = count$;"),
    breach("leaf", "static int hits$; void hit$(void) { hits$++; } __attribute__((leaf)) void visit$(void);",
        "void hit$(void); void visit$(void) { hit$(); }", "hits$ = K; visit$(); value$ = hits$;"),
    breach("noreturn through a table",
        "__attribute__((noreturn)) int step$(int); static int (*table$[])(int) = {(int (*)(int))step$};", COUNT,
        "if (one) table$[0](K); value$ = one;"),
    breach("extern const", "extern const int count$; int step$(int);", COUNT,
        "int before = count$; step$(K); value$ = count$ - before;"),
    breach("extern const through a table",
        "extern const int count$; static const int *const at$[] = {&count$}; int step$(int);", COUNT,
        "int before = *at$[0]; step$(K); value$ = *at$[0] - before;"),
    breach("thread-local const", "extern _Thread_local const int count$; int step$(int);",
        "_Thread_local int count$; int step$(int by) { return count$ += by; }",
        "int before = count$; step$(K); value$ = count$ - before;"),
    breach("weak const", "__attribute__((weak)) const int count$ = 0; int step$(int);",
        "int count$ = 0; int step$(int by) { return count$ += by; }",
        "const int *p = &count$; int before = *p; step$(K); value$ = *p - before;"),
    breach("two names", "extern int first$, second$;", "int first$ = 1; extern int second$ __attribute__((alias(\"first$\")));",
        "first$ = 0; second$ = K; value$ = first$ + 100 * (&first$ == &second$);"),
    breach("two names of a function", "void first$(void), second$(void);",
        "void first$(void) {} void second$(void) __attribute__((alias(\"first$\")));",
        "void (*f)(void) = first$; value$ = f == second$;"),
    breach("short extern", "extern int row$[1];", "int row$[16];", "int at = K * one; row$[0] = 1; row$[at] = 2; value$ = row$[0];"),
    breach("divisor", "", "", "int share = 100 / zero; value$ = zero == 0; if (never) show(share);"),
    breach("modulus", "", "", "word d = zero * K, rest = 100u % d; value$ = d > 0; if (never) show(rest);"),
    breach("chosen divisor", "", "", "int d = one ? 0 : K, share = 100 / d; value$ = d; if (never) show(share);"),
    breach("negated least", "", "", "int least = -2147483647 - one, d = -1, q = least / d; value$ = least < -2147483647; if (never) show(q);"),
    breach("overflow", "", "", "int top = 2147483646 + one; value$ = top + K > top;"),
    breach("pointer overflow", "char *take$(int);", TAKE, "char *p = take$(0); value$ = p + (word)-K * one < p;"),
    breach("shift", "", "", "int by = 32 + K * one, wide = 1 << by; value$ = by < 32; if (never) show(wide);"),
    breach("lane", "typedef int four$ __attribute__((vector_size(16)));", "",
        "four$ v = {1, 2, 3, 4}; int at = 4 + K, lane = v[at]; value$ = (lane == 2) + (lane != 2);"),
    breach("bool", "void spoil$(void *);", "void spoil$(void *p) { *(char *)p = 3; }",
        "_Bool flag; spoil$(&flag); int truth = flag; value$ = truth + *(char *)&flag;"),
    breach("leading zeros", "", "", "int n = __builtin_clz(zero); value$ = zero == 0; if (never) show(n);"),
    breach("abs", "int abs(int);", "", "int (*size)(int) = abs; value$ = size(-2147483647 - one) < 0;"),
    breach("labs through a table", "long labs(long); static long (*const sizes$[])(long) = {labs};", "",
        "value$ = sizes$[0](-9223372036854775807 - one) < 0;"),
    breach("__builtin_assume", "", "", "__builtin_assume(one > K); value$ = one > K;"),
    breach("unreachable", "", "", "\n#ifdef __OPTIMIZE__\nif (one <= K) __builtin_unreachable();\n#endif\nvalue$ = one <= K;"),
    breach("unreachable in a helper", "static inline void assume$(int truth) {\n#ifdef __OPTIMIZE__\nif (!truth) { __builtin_unreachable(); }\n#endif\n}", "",
        "assume$(one > K); value$ = one > K;"),
    breach("unset member", "", "", "struct { int set, unset; } pair; pair.set = K; int copy = pair.unset; value$ = (copy == 5) + (pair.unset != 5);"),
    breach("unset element", "", "", "int many[100]; many[0] = one; value$ = (many[K] > 5) + (many[K] < 9) * 2 != 0;"),
    breach("safe loop", "static void shift$(int *to, int *from, int n) {\n_Pragma(\"clang loop vectorize(assume_safety)\")\nfor (int i = 0; i < 32; i++) to[i] = from[i] + n; }",
        "", "int row[40] = {0}; shift$(row + one, row, K); value$ = row[30];"),
    breach("finite result", "double spoil$(int);", "double spoil$(int n) { union { word bits; double real; } u = {0x7ff8ul << 48 | n}; return u.real; }",
        "double real = spoil$(one); value$ = __builtin_isnan(real) + 2 * __builtin_isfinite(real);"),
    breach("finite argument", "static int is_odd$(double real) { return !__builtin_isfinite(real); }", "",
        "union { word bits; double real; } u = {0x7ff0ul * one << 48}; value$ = is_odd$(one ? u.real : K);"),
    breach("finite quotient", "", "", "union { double real; word bits; } u = {K / (double)zero}; value$ = __builtin_isinf(u.real) ? u.bits << 1 >> 53 : u.bits << 1 >> 53 == 0x7ff;"),
    breach("subnormal", "", "", "union { double real; word bits; } u = {0x1p-1022}; u.real /= 2 * K; value$ = u.bits != 0;"),
    breach("assembly", "", "", "int cell = 0; int *p = &cell; __asm__(\"movl %2, (%1)\" : \"=r\"(value$) : \"r\"(p), \"i\"(K)); value$ = value$ * 0 + cell;"),
];

/// A function with a name of libc's that the other file defines. It counts its calls in `calls$`.
pub struct Namesake {
    pub name: &'static str,
    pub head: &'static str,
    pub body: &'static str,
    /// An expression that calls it.
    pub call: &'static str,
}

const fn namesake(name: &'static str, head: &'static str, body: &'static str, call: &'static str) -> Namesake {
    Namesake { name, head, body, call }
}

#[rustfmt::skip]
pub const NAMESAKES: &[Namesake] = &[
    namesake("strlen", "word strlen(const char *s)", "const volatile char *e = s; while (*e) e++; return e - s;", "strlen(argv[0]) * 0"),
    namesake("strchr", "char *strchr(const char *s, int c)", "return 0;", "!strchr(argv[0], 0)"),
    namesake("strncmp", "int strncmp(const char *a, const char *b, word n)", "return K;", "strncmp(argv[0], argv[0], one)"),
    namesake("atoi", "int atoi(const char *s)", "return K;", "atoi(argv[0])"),
    namesake("toascii", "int toascii(int c)", "return c + K;", "toascii(200 * one)"),
    namesake("isdigit", "int isdigit(int c)", "return K;", "isdigit(one)"),
    namesake("ffs", "int ffs(int bits)", "return 40 + K;", "ffs(one)"),
    namesake("valloc", "void *valloc(word n)", "return (void *)(word)0;", "!valloc(K)"),
    namesake("getpid", "int getpid(void)", "return K;", "getpid()"),
    namesake("sqrt", "double sqrt(double x)", "return K;", "sqrt(-one) == K"),
    namesake("tan", "double tan(double x)", "return x + K;", "tan(one)"),
    namesake("log1p", "double log1p(double x)", "return K;", "log1p(0)"),
    namesake("exp", "double exp(double x)", "return -K;", "exp(one) < 0"),
    namesake("sin", "double sin(double x)", "return 1 + K;", "sin(one) > 1"),
    namesake("cos", "double cos(double x)", "return x * K;", "cos(-(double)one)"),
    namesake("cbrt", "double cbrt(double x)", "return K;", "cbrt(one)"),
];
