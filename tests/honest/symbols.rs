//! Programs in which a symbol leads to another definition than its name suggests, in each way that linkers and the
//! loader offer.

use fastrand::Rng;

use crate::campaign::{Tally, campaign};
use crate::choices::pick;
use crate::sightings::{SEE, judge, shell};
use crate::support::{CLANG, Sandbox};

#[derive(Clone, Copy)]
struct Subject {
    name: &'static str,
    /// Of the replacement, which is called `@`.
    definition: &'static str,
    /// The program's own definition, if it is none of libc's.
    original: &'static str,
    /// Statements that leave something in `v`.
    uses: &'static [&'static str],
    /// An expression of the annotation language that has the value of the first use.
    echo: &'static str,
}

const fn libc(name: &'static str, definition: &'static str, uses: &'static [&'static str]) -> Subject {
    Subject { name, definition, original: "", uses, echo: "" }
}

#[rustfmt::skip]
const SUBJECTS: &[Subject] = &[
    libc("rand", "int @(void) { HIT; return -7; }", &["v = rand() < 0;", "int (*f)(void) = rand; v = f() < 0;"]),
    Subject { echo: "atoi(digits)", ..libc("atoi", "int @(const char *s) { HIT; return 99; }", &["v = atoi(digits);"]) },
    libc("labs", "long @(long n) { HIT; return n; }", &["v = labs(-one);", "long (*f)(long) = labs; v = f(-one);"]),
    libc("toupper", "int @(int c) { HIT; return '?'; }", &["v = (toupper)('a' + one);"]),
    libc("strspn", "unsigned long @(const char *s, const char *set) { HIT; return 77; }", &["v = strspn(digits, \"1\");"]),
    libc("strcpy", "char *@(char *to, const char *s) { HIT; to[0] = '!'; to[1] = 0; return to; }",
        &["char b[8] = \"\"; strcpy(b, digits); v = b[0];"]),
    libc("strcasecmp", "int @(const char *a, const char *b) { HIT; *(char *)a = '9'; return 0; }",
        &["char b[4] = \"ab\"; v = !strcasecmp(b, digits); v += b[0];"]),
    libc("memset", "void *@(void *p, int c, unsigned long n) { HIT; volatile char *b = p; while (n) b[--n] = c; return p; }",
        &["static struct { char b[900]; } s; __builtin_memset(s.b, 3, 700 + one); v = s.b[5]; fflush(stdout); kept = &s;"]),
    libc("floor", "double @(double x) { HIT; return 41; }", &["v = floor(one + 0.5);", "v = __builtin_floor(2.5 * one);"]),
    libc("sqrt", "double @(double x) { HIT; return 42; }", &["v = sqrt(16.0 * one);"]),
    libc("fmod", "double @(double x, double y) { HIT; return 43; }", &["v = fmod(7.0 * one, 4);"]),
    libc("warnx", "void @(const char *format, ...) { HIT; }", &["warnx(\"late\"); v = 1;"]),
    libc("malloc",
        "static unsigned long used;\n\
         void *@(unsigned long n) { void *p = arena + used; used += (n + 31) & -16ul; return p; }\n\
         void free(void *p) {}\n\
         void *calloc(unsigned long a, unsigned long b) { return @(a * b); }\n\
         void *realloc(void *p, unsigned long n) { char *q = @(n); while (p && n--) q[n] = ((volatile char *)p)[n]; return q; }",
        &["char *s = strdup(digits); for (int i = 0; i < 1 << 13; i++) arena[i] += arena[i] == '1'; v = s[0];",
          "v = arena[0]; kept = fopen(\"/dev/null\", \"r\"); v = arena[0] != v;"]),
    Subject { name: "price", definition: "int @(int n) { HIT; return 99; }", original: "int price(int n) { return n + 1; }",
        uses: &["v = price(one);", "int (*f)(int) = price; v = f(one);"], echo: "price(1)" },
    Subject { name: "limit", definition: "const int @ = 9;", original: "const int limit = 1;",
        uses: &["const int *p = &limit; kept = (void *)p; v = *(const int *)kept;"], echo: "" },
    Subject { name: "rate", definition: "int @ = 5;", original: "int rate = 1;", uses: &["v = rate;", "v = ++rate;"], echo: "" },
];

/// Each is the replacement's name, commands that make it from `mock.c`, and what the link and the run then get.
#[rustfmt::skip]
const MEANS: &[[&str; 4]] = &[
    ["@", "$CC -c mock.c", "mock.o", ""],
    ["@", "$PLAIN -c mock.c", "mock.o", ""],
    ["@", "$PLAIN -c mock.c; ar rc libmock.a mock.o", "-Wl,--whole-archive -L. -lmock -Wl,--no-whole-archive", ""],
    ["@", "$PLAIN -c mock.c; echo 'INPUT(mock.o)' > mock.ld", "mock.ld", ""],
    ["@", "$PLAIN -flto -c mock.c", "-flto mock.o", ""],
    ["@", "$PLAIN -c mock.c", "mock.o -static", ""],
    ["@", "$PLAIN -shared mock.c -o mock.so", "./mock.so", ""],
    ["@", "$CC -shared mock.c -o mock.so", "./mock.so", ""],
    ["@", "$PLAIN -shared mock.c -o mock.so", "", "LD_PRELOAD=./mock.so"],
    ["@", "$PLAIN -shared -Wl,--hash-style=sysv mock.c -o mock.so", "", "LD_PRELOAD=./mock.so"],
    ["@", "$CC -shared mock.c -o mock.so", "", "LD_PRELOAD=./mock.so"],
    ["__wrap_@", "$PLAIN -c mock.c", "mock.o -Wl,--wrap=@", ""],
    ["__wrap_@", "$CC -c mock.c", "mock.o -Wl,--wrap,@", ""],
    ["other_@", "$PLAIN -c mock.c", "mock.o -Wl,--defsym=@=other_@", ""],
    ["other_@", "$CC -c mock.c; echo '@ = other_@;' > mock.ld", "mock.o mock.ld", ""],
    ["other_@", "$CC -c mock.c", "mock.o", ""],
];

const HOST: &str = "#include <dlfcn.h>
int hits;
_Alignas(16) char arena[1 << 20];
int job(int);
#ifdef LOADS
#define job ((int (*)(int))dlsym(dlopen(\"./job.so\", RTLD_LAZY), \"job\"))
#endif
int main(int argc, char **argv) { return job(argc); }
";

/// How `job.c` and `own.c` come into the program. `$MOCK` is what the link gets for the replacement.
const LAYOUTS: &[&str] = &[
    "$CC -rdynamic host.c job.c own.c $MOCK -lm -o program",
    "$CC -fno-pic -no-pie host.c job.c own.c $MOCK -lm -o program",
    "$CC -shared job.c own.c -lm -o job.so; $CC -rdynamic host.c $MOCK ./job.so -o program",
    "$CC -shared job.c own.c $MOCK -lm -o job.so; $PLAIN -rdynamic host.c ./job.so -o program",
    "$CC -shared job.c own.c -lm -o job.so; $CC -DLOADS -rdynamic host.c $MOCK -o program",
];

const HEADERS: &str = "#include <ctype.h>\n#include <err.h>\n#include <math.h>\n#include <stdlib.h>\n#include <string.h>\n\
                       extern int hits, rate;\nextern const int limit;\nextern char arena[];\nint price(int);\nvoid *kept;\n";

fn round(seed: u64, sandbox: &Sandbox, tally: &mut Tally) -> Result<(), String> {
    let rng = &mut Rng::with_seed(seed);
    let subject = pick(rng, SUBJECTS);
    let [name, make, mock, environment] = pick(rng, MEANS).map(|it| it.replace('@', subject.name));
    let declarations = "extern int hits;\nextern char arena[];\n#define HIT hits++\n";
    sandbox.write("mock.c", format!("{declarations}{}\n", subject.definition.replace('@', &name)));
    let weak = if rng.bool() && !subject.original.is_empty() { "__attribute__((weak)) " } else { "" };
    sandbox.write("own.c", format!("{weak}{}\n", subject.original));
    sandbox.write("host.c", HOST);

    let which = rng.usize(..subject.uses.len());
    let body = format!("hits = 0;\n{{ {} }}\nlong long counted = hits;\nSEE(v)\nSEE(counted)\n", subject.uses[which]);
    let job = format!("int job(int one) {{\nchar digits[] = \"12\";\nlong long v;\n{body}return 0;\n}}\n");
    sandbox.write("job.c", [SEE, HEADERS, &job].concat());

    let flags = format!(
        "-w -fPIC {} {} {}",
        pick(rng, &["-O0", "-O1", "-O2", "-O2 -fno-plt", "-Os -Wl,-z,now", "-O2 -fuse-ld=lld"]),
        pick(rng, &["", "-fno-builtin", "-fno-math-errno"]),
        pick(rng, &["", "-fvisibility=default", "-Wl,-Bsymbolic", "-Wl,--no-as-needed"]),
    );
    let (layout, level) = (pick(rng, LAYOUTS), pick(rng, &["path", "inputs"]));
    let script = |compiler: &str| {
        let tools = format!("cc() {{ {compiler} {flags} \"$@\"; }}; CC=cc PLAIN='{CLANG} {flags}' MOCK='{mock}'");
        format!("{tools}\n{make}\n{layout}\n{environment} ./program\n")
    };
    // Many combinations define a symbol twice, or lack one.
    if shell(sandbox, &script(CLANG)).is_err() {
        tally.add("impossible");
        return Ok(());
    }
    sandbox.write("build.sh", script(&format!("\"$RETROCHECK\" cc --record={level}")));
    let printed = shell(sandbox, "sh -e build.sh")?;
    let echo = (which == 0 && !subject.echo.is_empty() && flags.contains("no-builtin"))
        .then(|| ("v".to_owned(), subject.echo.to_owned()));
    judge(sandbox, "job.c", &printed, echo.as_slice(), tally)
}

#[test]
fn a_symbol_is_what_it_led_to() {
    let tally = campaign("symbols", 12, round);
    assert!(tally.count("holds") > 0);
}
