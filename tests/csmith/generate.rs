//! From a seed to a program, its compiler flags and its input.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use regex::Regex;

use crate::mixed_flags::mixed_flags;
use crate::support::Sandbox;

/// Small programs keep a campaign quick. Much of a large one never runs.
const SIZE: &str = "--max-funcs 4 --max-block-depth 3 --max-block-size 4 --max-expr-complexity 5 \
                    --max-array-dim 2 --max-array-len-per-dim 4 --max-struct-fields 5";

/// Each feature, and the percentage of programs that may use it.
const FEATURES: [(&str, u8); 8] = [
    ("bitfields", 75),
    ("builtins", 30),
    ("divs", 70),
    ("inline-function", 30),
    ("muls", 70),
    ("packed-struct", 60),
    ("pointers", 85),
    ("volatiles", 30),
];

/// Csmith counts the zeros of 0, which is undefined.
const SAFE_BUILTINS: &str = "
#define __builtin_clz(x) __builtin_clz((x) | 1)
#define __builtin_clzl(x) __builtin_clzl((x) | 1)
#define __builtin_clzll(x) __builtin_clzll((x) | 1)
#define __builtin_ctz(x) __builtin_ctz((x) | 1u << 31)
#define __builtin_ctzl(x) __builtin_ctzl((x) | 1ul << 63)
#define __builtin_ctzll(x) __builtin_ctzll((x) | 1ul << 63)
unsigned long long strtoull(const char *, char **, int);
";

const MOST_INPUTS: usize = 6;

pub const INCLUDE: &str = "#include \"csmith.h\"";

pub struct Program {
    pub source: String,
    pub flags: Vec<String>,
    pub arguments: Vec<String>,
}

pub fn generate(seed: u64, random: &mut Rng, sandbox: &Sandbox) -> Result<Program> {
    let switch = |feature: &str, is_on: bool| format!("--{}{feature}", if is_on { "" } else { "no-" });
    let mut options: Vec<String> = FEATURES.map(|(feature, share)| switch(feature, random.u8(..100) < share)).into();
    // Csmith picks the members of a union to read by their sizes, which widening would change.
    let is_wide = random.u8(..5) == 0;
    options.push(switch("unions", !is_wide && random.u8(..4) > 0));

    let mut csmith = sandbox.command("csmith");
    csmith.args(["--concise", "--seed", &seed.to_string()]).args(SIZE.split_whitespace()).args(options);
    let output = csmith.output().context("cannot run csmith; scripts/setup installs it")?;
    ensure!(output.status.success(), "csmith ended with {}", output.status);

    let mut source = String::from_utf8(output.stdout)?.replacen(INCLUDE, &format!("{INCLUDE}{SAFE_BUILTINS}"), 1);
    let arguments = if random.u8(..5) < 3 { read_globals(&mut source, random)? } else { Vec::new() };
    if is_wide {
        // Csmith 2.3 has no 128-bit integers of its own. Its checked arithmetic keeps to 64 bits, and so stays defined.
        source = Regex::new(r"(?-u)\buint64_t\b")?.replace_all(&source, "__uint128_t").into_owned();
        source = Regex::new(r"(?-u)\bint64_t\b")?.replace_all(&source, "__int128_t").into_owned();
    }
    let flags = [["-w", "-I/usr/include/csmith", "-msse4.2"].map(str::to_owned).into(), mixed_flags(random)].concat();
    Ok(Program { source, flags, arguments })
}

/// Makes `main` take some integer globals from its arguments, and gives those. Csmith's safety does not rest on the
/// initial value of an integer; only whether a loop ends does.
fn read_globals(source: &mut String, random: &mut Rng) -> Result<Vec<String>> {
    let declaration = Regex::new(r"(?m-u)^static (?:volatile )?u?int\d+_t (g_\d+)((?:\[\d+\])*) =")?;
    let mut globals: Vec<String> = (declaration.captures_iter(source))
        .map(|found| {
            let lengths = found[2].split(['[', ']']).filter_map(|length| length.parse::<u32>().ok());
            lengths.fold(found[1].to_owned(), |array, length| format!("{array}[{}]", random.u32(..length)))
        })
        .collect();
    // The first ones belong to the code that runs first.
    globals.truncate(2 * MOST_INPUTS);
    random.shuffle(&mut globals);
    globals.truncate(random.usize(1..=MOST_INPUTS));

    // Decisions after the computation that narrow or pin its inputs let `path` settle claims about symbolic values.
    let slack = random.choice([Some(0), Some(0), Some(3), None]).flatten();
    let (mut before, mut after, mut arguments) = (String::new(), String::new(), Vec::new());
    for (index, global) in (1..).zip(globals) {
        let value = match random.u8(..4) {
            0 => random.u64(..3),
            1 => random.i64(-40..40) as u64,
            2 => (1u64 << random.choice([7, 15, 31, 63]).unwrap_or(0)) - random.u64(..2),
            _ => random.u64(..),
        };
        before += &format!("    unsigned long input_{index} = strtoull(argv[{index}], 0, 10);\n");
        before += &format!("    {global} = input_{index};\n");
        if let Some(slack) = slack {
            let (low, high) = (value.saturating_sub(random.u64(..=slack)), value.saturating_add(random.u64(..=slack)));
            after += &format!("    if (input_{index} < {low}UL || input_{index} > {high}UL) return 3;\n");
        }
        arguments.push(value.to_string());
    }
    let call = Regex::new(r"(?-u)    crc32_gentab\(\);\n    func_\d+\(\);\n")?;
    let call = call.find(source).context("main does not call the first function")?;
    *source = [&source[..call.start()], &before, call.as_str(), &after, &source[call.end()..]].concat();
    Ok(arguments)
}
