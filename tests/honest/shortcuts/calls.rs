//! Random functions, called by an annotation just before the program calls them.

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::asking::Asker;
use crate::campaign::Tally;
use crate::support::Sandbox;

const FUNCTIONS: usize = 6;

const PRELUDE: &str = "#include <ctype.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>
struct pair { unsigned char low; unsigned rest : 9; unsigned long wide; };
unsigned total = 5, shelf[4] = {3, 1, 4, 1};
char text[8] = \"seven\";
static struct pair turn(struct pair p) { return (struct pair){p.rest, p.wide, p.low}; }
static unsigned twice(unsigned n) { return 2 * n; }
static unsigned flip(unsigned n) { return ~n; }
static unsigned (*const ways[])(unsigned) = {twice, flip};
static unsigned digits(unsigned n) { return n < 4 ? 1 : 1 + digits(n / 4); }
";

/// `#e` stands for an expression, and `#s` for a statement. None is undefined, whatever its operands.
#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "x = #e;", "y ^= #e;", "total += #e;", "own[#e & 3] = #e;", "shelf[#e & 3] = #e;", "*at = #e;",
    "at = #e & 1 ? &x : shelf + (#e & 3);", "pair.rest = #e;", "pair = turn(pair);", "text[#e & 3] = #e & 127;",
    "if (#e > #e) { #s } else { #s }", "if (#e & 1) { #s #s }", "if (#e == #e) return #e;",
    "for (unsigned i = 0, n = #e & 3; i < n; i++) { #s if (#e & 2) break; y += i; }",
    "switch (#e & 3) { case 0: #s case 1: #s break; default: #s }",
    "memcpy(own, shelf + 1, 7);", "memmove(shelf + 1, shelf, 9);", "memset(own, #e, 6);", "strcpy(text, \"abc\");",
    "{ unsigned *cell = malloc(8); if (!cell) abort(); cell[1] = #e; #s x += cell[1]; free(cell); }",
    "{ static unsigned calls; x += calls++; }",
];
#[rustfmt::skip]
const EXPRESSIONS: &[&str] = &[
    "#e + #e", "#e - #e", "#e * 3", "#e / 3", "#e % 7", "#e & #e", "#e | #e", "#e >> (#e & 7)", "(unsigned)(signed char)#e",
    "(unsigned)((int)#e < (int)#e)", "#e ? #e : #e", "(unsigned)(#e && #e)", "own[#e & 3]", "shelf[#e & 3]",
    "ways[#e & 1](#e)", "digits(#e & 63)", "(unsigned)toupper(#e & 127)", "(unsigned)(strcmp(text, \"abc\") > 0)",
    "(unsigned)__builtin_popcount(#e)",
];
const LEAVES: &[&str] = &[
    "x",
    "y",
    "x",
    "y",
    "0u",
    "1u",
    "6u",
    "-2u",
    "total",
    "*at",
    "pair.low + 0u",
    "pair.rest + 0u",
    "(unsigned)strlen(text)",
];

pub fn round(random: &mut Rng, sandbox: &Sandbox, tally: &mut Tally) -> Result<()> {
    let mut functions = PRELUDE.to_owned();
    for index in 0..FUNCTIONS {
        let locals = "unsigned own[4] = {x, 2}, *at = &y; struct pair pair = {1, 2, y};";
        let body = expand("#s\n#s\n#s\nreturn #e + x + y;", 3, random);
        functions += &format!("unsigned f{index}(unsigned x, unsigned y) {{\n{locals}\n{body}\n}}\n");
    }
    let operands = ["first", "second", "2", "7"];
    let calls = Vec::from_iter(
        (0..FUNCTIONS)
            .map(|index| format!("f{index}({}, {})", operands[random.usize(..4)], operands[random.usize(..4)])),
    );
    let arguments = [random.u8(..8), random.u8(..8)].map(|it| it.to_string());
    let asker = Asker::record(sandbox, &source(&functions, &calls, &[]), &arguments, random)?;
    asker.write(&source(&functions, &calls, &Vec::from_iter(asker.printed.lines())));

    let verdicts = asker.check("")?;
    ensure!(verdicts.len() == 4 * FUNCTIONS, "there are verdicts for {:?}", verdicts.keys());
    for (name, answer) in &verdicts {
        let wrong = if name.starts_with("false") { "holds" } else { "violated" };
        ensure!(answer.verdict != wrong && answer.verdict != "unreached", "{name} is {answer:?}");
        ensure!(
            !answer.reason.contains("contradicts") && !answer.reason.contains("memory error"),
            "{name}: {answer:?}"
        );
        tally.add(&answer.verdict);
    }
    // The program's own call is followed by its trace, which is the general way. The other may give up.
    for index in 0..FUNCTIONS {
        let [foreseen, real] = ["true", "undone"].map(|name| &verdicts[&format!("{name}_{index}")]);
        let is_exact = foreseen.verdict != "unknown" && real.verdict != "unknown";
        ensure!(
            !is_exact || foreseen.verdict == real.verdict,
            "f{index} gives {foreseen:?}, and its real call {real:?}"
        );
        if !is_exact {
            tally.add(format!("gave up: {}{}", foreseen.reason, real.reason));
        }
    }
    Ok(())
}

fn source(functions: &str, calls: &[String], printed: &[&str]) -> String {
    let mut text = format!(
        "{functions}int main(int argc, char **argv) {{\nunsigned first = atoi(argv[1]), second = atoi(argv[2]), result;\n\
         if (first > 7 || second > 7) return 1;\n"
    );
    for (index, call) in calls.iter().enumerate() {
        let [before, after] = printed.get(index).map_or_else(Default::default, |value| {
            [
                format!(
                    "//@ assert true_{index}: {call} == {value};\n//@ assert false_{index}: {call} != {value};\n\
                     //@ ghost unsigned foreseen_{index} = {call};\n"
                ),
                format!("//@ assert same_{index}: result == foreseen_{index};\n//@ assert undone_{index}: result == {value};\n"),
            ]
        });
        text += &format!("{before}result = {call};\n{after}printf(\"%u\\n\", result);\n");
    }
    text + "}\n"
}

fn expand(form: &str, depth: u32, random: &mut Rng) -> String {
    let mut pieces = form.split('#');
    let mut text = String::from_iter(pieces.next());
    for piece in pieces {
        let (kind, rest) = piece.split_at(1);
        let forms = match (kind, depth) {
            ("s", 0) => &["x++;"],
            ("s", _) => STATEMENTS,
            _ if depth == 0 || random.bool() => LEAVES,
            _ => EXPRESSIONS,
        };
        let inner = expand(forms[random.usize(..forms.len())], depth.saturating_sub(1), random);
        text += &if kind == "s" { format!("{inner}{rest}") } else { format!("({inner}){rest}") };
    }
    text
}
