//! libc's string functions, called by an annotation's function on bytes that only the rest of the run pins down.
//!
//! Each verdict must be settled, since the trace leaves just one execution.

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::asking::Asker;
use crate::campaign::Tally;
use crate::support::Sandbox;

const FUNCTIONS: usize = 8;

const PRELUDE: &str = "#define _GNU_SOURCE
#include <stdarg.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <strings.h>
static long at(const void *found, const char *start) { return found ? (const char *)found - start : -1; }
static long sign(int order) { return (order > 0) - (order < 0); }
static long digest(const char *bytes) { long sum = 0; for (int i = 0; i < 12; i++) sum = sum * 2 + bytes[i]; return sum; }
static long nth(int n, ...) { va_list list; long it = 0; va_start(list, n); while (n--) it = va_arg(list, long); va_end(list); return it; }
static long owned(char *copy, const char *s) { long found = at(strchr(copy, s[0]), copy); free(copy); return found; }
";

/// `s` has a length that replay knows, and `cut` one that it does not. `#s` is either, and `#t` is a known pattern or `t`.
#[rustfmt::skip]
const CALLS: &[&str] = &[
    "strlen(#s)", "strnlen(#s, #n)", "at(strchr(#s, #c), $)", "at(strrchr(#s, #c), $)", "at(strchrnul(#s, #c), $)",
    "at(memchr(cut, #c, #n), cut)", "at(memrchr(cut, #c, #n), cut)", "at(strstr(#s, #t), $)", "at(strpbrk(#s, #t), $)",
    "strspn(#s, #t)", "strcspn(#s, #t)", "sign(strcmp(#s, #t))", "sign(strncmp(#s, #t, #n))",
    "sign(strcasecmp(#s, #t))", "sign(memcmp(cut, own, #n))", "!bcmp(cut, own, #n)",
    "digest(strcpy(own, #s))", "digest(strncpy(own, #s, #n))", "at(stpcpy(own, #s), own)", "digest(strcat(own, #s))",
    "digest(strncat(own, #s, #n))", "at(mempcpy(own, cut, #n), own)", "owned(strdup(#s), t)", "owned(strndup(#s, #n), t)",
    "nth(#n, 1L, (long)s[0], 3L, 4L, 5L, (long)t[0], 7L)", "atoi(strcpy(own, \"41\"))",
    "({ long length = snprintf(own, #n, \"%s%3d\", \"ab\", #n); length + 9 * digest(own); })",
    "({ char *end; long number = strtol(strcpy(own, \"-#nx\"), &end, 10); number * 9 + at(end, own); })",
];

pub fn round(random: &mut Rng, sandbox: &Sandbox, tally: &mut Tally) -> Result<()> {
    let calls = Vec::from_iter((0..FUNCTIONS).map(|_| call(random)));
    let arguments = [4, 2].map(|most| String::from_iter((0..random.usize(1..=most)).map(|_| letter(random))));
    let asker = Asker::record(sandbox, &source(&calls, &[]), &arguments, random)?;
    asker.write(&source(&calls, &Vec::from_iter(asker.printed.lines())));
    let verdicts = asker.check("")?;
    ensure!(verdicts.len() == 2 * FUNCTIONS, "there are verdicts for {:?}", verdicts.keys());
    for (name, answer) in &verdicts {
        let right = if name.starts_with("true") { "holds" } else { "violated" };
        ensure!(answer.verdict == right, "{name} is {answer:?}");
        tally.add(&answer.verdict);
    }
    Ok(())
}

fn letter(random: &mut Rng) -> char {
    ['a', 'b', 'B', 'z'][random.usize(..4)]
}

fn call(random: &mut Rng) -> String {
    let text = ["s", "cut"][random.usize(..2)];
    let pattern = ["t", "\"ab\"", "\"b\"", "\"\""][random.usize(..4)];
    let character = ["t[0]", "'b'", "0"][random.usize(..3)];
    let call = CALLS[random.usize(..CALLS.len())].replace("#s", text).replace('$', text).replace("#t", pattern);
    call.replace("#c", character).replace("#n", &random.u8(..7).to_string())
}

fn source(calls: &[String], printed: &[&str]) -> String {
    let mut text = PRELUDE.to_owned();
    for (index, call) in calls.iter().enumerate() {
        text += &format!(
            "long f{index}(const char *s, const char *t) {{\nchar own[12] = \"ab\", cut[8] = {{0}};\n\
             for (int i = 0; s[i]; i++) cut[i] = s[i] & -(s[i] != 'z');\nreturn {call};\n}}\n"
        );
    }
    text += "int main(int argc, char **argv) {\nvolatile int ones = 0;\n";
    for (index, value) in printed.iter().enumerate() {
        text += &format!("//@ assert true_{index}: f{index}(argv[1], argv[2]) == {value};\n");
        text += &format!("//@ assert false_{index}: f{index}(argv[1], argv[2]) != {value};\n");
    }
    text += "for (char **word = argv + 1; *word; word++) for (char *c = *word; *c; c++)\n";
    text += "for (int bit = 0; bit < 8; bit++) if (*c >> bit & 1) ones++;\n";
    text + &String::from_iter((0..calls.len()).map(|it| format!("printf(\"%ld\\n\", f{it}(argv[1], argv[2]));\n")))
        + "}\n"
}
