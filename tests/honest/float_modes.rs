//! Random arithmetic under a floating-point mode that something else has set.

use fastrand::Rng;

use crate::campaign::{Tally, campaign};
use crate::choices::pick;
use crate::sightings::{SEE, judge, shell};
use crate::support::{CLANG, Sandbox};

const SETTINGS: &[&str] = &[
    "fesetround(FE_UPWARD)",
    "fesetround(FE_DOWNWARD)",
    "fesetround(FE_TOWARDZERO)",
    "fenv_t mode; fegetenv(&mode); mode.__mxcsr |= 0x4000; fesetenv(&mode)",
    "_mm_setcsr(_mm_getcsr() | 0x8000)",
    "_mm_setcsr(_mm_getcsr() | 0x40)",
    "_mm_setcsr(_mm_getcsr() | 0x8040)",
    "fpu_control_t word = _FPU_DEFAULT & ~_FPU_EXTENDED | _FPU_DOUBLE; _FPU_SETCW(word)",
];

/// Each is the flags for the recorder and the link, `main`'s body, and what `job` does halfway.
const SETTERS: &[[&str; 3]] = &[
    ["", "job(argv);", ""],
    ["-DAT_START", "job(argv);", ""],
    ["-mdaz-ftz", "job(argv);", ""],
    ["", "set_outside(); job(argv);", ""],
    ["", "job(argv);", "set_outside();"],
    ["", "job(argv);", "set_here();"],
    ["", "call_back(job, argv);", ""],
    ["--record-fn=job", "set_here(); job(argv);", ""],
    ["", "pthread_t id; set_here(); pthread_create(&id, 0, job, argv); pthread_join(id, 0);", ""],
    ["", "static jmp_buf back; if (!setjmp(back)) jump_back(back); job(argv);", ""],
];

const HEADERS: &str = "#include <fenv.h>\n#include <fpu_control.h>\n#include <math.h>\n#include <pthread.h>\n\
                       #include <setjmp.h>\n#include <stdlib.h>\n#include <string.h>\n#include <xmmintrin.h>\n";

const OUTSIDE: &str = "#ifdef AT_START\n__attribute__((constructor))\n#endif
void set_outside(void) { SETTING; }
void call_back(void *job(void *), void *argv) { set_outside(); job(argv); }
void jump_back(jmp_buf back) { set_outside(); longjmp(back, 1); }
";

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "1", "2", "3", "0.1", "2.5", "-2.5", "0.49999999999999994", "1e-30", "1e-10", "1e-38", "1e-40", "1e-300", "1e-310",
    "-1e-310", "0x1p-1022", "0x1.fffffffffffffp-1", "16777217", "9007199254740993", "1e300",
];

fn expression(rng: &mut Rng, depth: u32) -> String {
    let mut operand = || expression(rng, depth.saturating_sub(1));
    let (a, b) = if depth == 0 { Default::default() } else { (operand(), operand()) };
    match if depth == 0 { rng.u8(..3) } else { rng.u8(3..11) } {
        0 => format!("(double){}", pick(rng, NUMBERS)),
        1 => format!("known[{}]", rng.usize(..NUMBERS.len())),
        2 => format!("given[{}]", rng.u8(..2)),
        3..=6 => format!("({a} {} {b})", pick(rng, &["+", "-", "*", "/"])),
        7 => format!("({}){a}", pick(rng, &["float", "double", "long double"])),
        8 => format!("{}({a})", pick(rng, &["rint", "nearbyint", "round", "floor", "ceil", "sqrt", "fabs"])),
        9 => format!("(double)({a} {} {b})", pick(rng, &["<", "==", ">="])),
        _ => format!(
            "({})({})(whole + {})",
            pick(rng, &["float", "double"]),
            pick(rng, &["long", "unsigned long"]),
            pick(rng, &["-1", "16777216", "9007199254740992"])
        ),
    }
}

fn round(seed: u64, sandbox: &Sandbox, tally: &mut Tally) -> Result<(), String> {
    let rng = &mut Rng::with_seed(seed);
    let (setting, setter) = (pick(rng, SETTINGS), rng.usize(..SETTERS.len()));
    let [flags, main, halfway] = SETTERS[setter];
    let (mut computing, mut showing) = (String::new(), String::new());
    for index in 0..12 {
        let depth = rng.u32(1..4);
        computing +=
            &format!("double d{index} = {};\n{}", expression(rng, depth), if index == 5 { halfway } else { "" });
        showing += &format!("long long v{index};\nmemcpy(&v{index}, &d{index}, 8);\nSEE(v{index})\n");
    }
    let (first, second) = (pick(rng, NUMBERS), pick(rng, NUMBERS));
    let source = format!(
        "{SEE}{HEADERS}void set_outside(void), call_back(void *(void *), void *), jump_back(jmp_buf);
static void set_here(void) {{ {setting}; }}
__attribute__((noinline)) void *job(void *argv) {{
double known[] = {{{}}}, given[] = {{atof(((char **)argv)[1]), strtod(\"{second}\", 0)}};
long whole = strlen(((char **)argv)[2]);
{computing}{showing}return 0;
}}
int main(int argc, char **argv) {{ {main} }}
",
        NUMBERS.join(", ")
    );
    sandbox.write("job.c", source);
    sandbox.write("outside.c", [HEADERS, &OUTSIDE.replace("SETTING", setting)].concat());
    let (options, level) = (
        pick(rng, &["-O0", "-O2", "-O2 -msse4.1", "-O1 -fno-math-errno", "-O2 -frounding-math"]),
        pick(rng, &["path", "inputs"]),
    );
    let outside_flags = if flags.starts_with("-D") { flags } else { "" };
    let script = format!(
        "{CLANG} -c {outside_flags} outside.c
\"$RETROCHECK\" cc --record={level} -w {options} {flags} job.c outside.o -lm -pthread -o program
./program {first} x"
    );
    sandbox.write("build.sh", script);
    judge(sandbox, "job.c", &shell(sandbox, "sh -e build.sh")?, &[], tally)
}

#[test]
fn no_result_assumes_the_mode() {
    let tally = campaign("float_modes", 8, round);
    assert!(tally.count("holds") > 0);
}
