//! The eight programs of `benches/workloads`, and their seeded inputs.

use std::iter::repeat_with;
use std::path::Path;

use fastrand::Rng;
use serde_json::json;

use crate::bench::{Bench, Scale};

/// The size of input for which [`Workload::repeats`] was chosen.
pub const FULL_INPUT_BYTES: usize = 500_000;
pub const DUKTAPE: &str = "/usr/share/duktape/duktape.c";

/// A C program that reads its standard input whole, does its work `argv[1]` times, and prints one number.
pub struct Workload {
    pub name: &'static str,
    pub description: &'static str,
    /// The source without its libraries.
    pub source: &'static str,
    /// The variable of `main` that points to the input.
    pub input_variable: &'static str,
    /// Enough for about half a second of native time.
    pub repeats: u32,
    /// Makes an input of about so many bytes, or a script whose work grows likewise.
    make_input: fn(&mut Rng, usize) -> Vec<u8>,
}

macro_rules! workloads {
    ($(($name:literal, $description:literal, $input_variable:literal, $repeats:literal, $make_input:ident),)*) => {
        [$(Workload {
            name: $name,
            description: $description,
            source: include_str!(concat!("../workloads/", $name, ".c")),
            input_variable: $input_variable,
            repeats: $repeats,
            make_input: $make_input,
        }),*]
    };
}

pub const WORKLOADS: [Workload; 8] = workloads![
    ("json", "parses orders with jsmn", "text", 400, orders),
    ("png", "encodes and decodes a picture with stb", "pixels", 8, picture),
    ("resize", "scales a picture with stb", "pixels", 60, picture),
    ("words", "counts words with uthash", "text", 140, prose),
    ("digest", "hashes with xxHash", "data", 12_000, noise),
    ("format", "formats numbers with stb", "data", 700, noise),
    ("sort", "sorts random numbers", "data", 55, noise),
    ("script", "runs JavaScript in Duktape", "source", 4, javascript),
];

impl Workload {
    /// A folder with the source in `program.c`.
    pub fn bench(&self) -> Bench {
        require_libraries();
        Bench::with_files(&[("program.c", self.source), ("input.h", include_str!("../workloads/input.h"))])
    }

    /// The line that builds `program.c`. Optimising Duktape is slow, so the smallest scale does without.
    pub fn build_line(&self, scale: Scale, compiler: &str, output: &str) -> String {
        let (optimisation, library) =
            if self.source.contains("<duktape.h>") { (scale.pick("-O2", "-O0"), DUKTAPE) } else { ("-O2", "") };
        format!("{compiler} {optimisation} -w program.c {library} -lm -o {output}")
    }

    pub fn input(&self, bytes: usize) -> Vec<u8> {
        (self.make_input)(&mut Rng::with_seed(1), bytes)
    }
}

/// Ends the benchmark with the line that installs what is missing, if anything is.
pub fn require_libraries() {
    let libraries = [
        ("duktape-dev", DUKTAPE),
        ("libjsmn-dev", "/usr/include/jsmn.h"),
        ("libstb-dev", "/usr/include/stb/stb_image_resize.h"),
        ("libxxhash-dev", "/usr/include/xxhash.h"),
        ("uthash-dev", "/usr/include/uthash.h"),
    ];
    let missing = libraries.into_iter().filter(|(_, file)| !Path::new(file).exists());
    let packages = Vec::from_iter(missing.map(|(package, _)| package));
    if !packages.is_empty() {
        eprintln!("The workloads need Debian's packages. Install them: scripts/setup {}", packages.join(" "));
        std::process::exit(2);
    }
}

fn word(rng: &mut Rng, letters: &str, length: usize) -> String {
    repeat_with(|| char::from(letters.as_bytes()[rng.usize(..letters.len())])).take(length).collect()
}

fn orders(rng: &mut Rng, bytes: usize) -> Vec<u8> {
    let order = || {
        let (id, paid, note_length, item_count) = (rng.u32(..1_000_000), rng.f64() < 0.8, rng.usize(..30), rng.u8(..5));
        let note = word(rng, "abcdefghij klmnop", note_length);
        let items = Vec::from_iter((0..item_count).map(|_| rng.u32(..500)));
        json!({ "id": id, "paid": paid, "note": note, "items": items }).to_string()
    };
    let orders = Vec::from_iter(repeat_with(order).take(bytes / 75 + 1));
    // No note has a comma or a colon.
    format!("[{}]", orders.join(",")).replace(',', ", ").replace(':', ": ").into_bytes()
}

/// Rows of 64 RGB pixels: smooth waves, with a little noise.
fn picture(rng: &mut Rng, bytes: usize) -> Vec<u8> {
    let sample = |index: usize| {
        let [column, row, channel] = [index / 3 % 64, index / 192, index % 3].map(|it| it as f64);
        (128.0 + 100.0 * (column / 9.0 + row / 23.0 + channel).sin()) as u8 + rng.u8(..4)
    };
    (0..bytes).map(sample).collect()
}

/// Words whose frequencies follow Zipf's law.
fn prose(rng: &mut Rng, bytes: usize) -> Vec<u8> {
    let (mut vocabulary, mut total_weight) = (Vec::new(), 0.0);
    for rank in 1..=bytes / 50 + 2 {
        let length = rng.usize(2..=9);
        total_weight += 1.0 / rank as f64;
        vocabulary.push((word(rng, "etaoinshrdlu", length), total_weight));
    }
    let draw = || {
        let weight = rng.f64() * total_weight;
        vocabulary[vocabulary.partition_point(|(_, running_total)| *running_total < weight)].0.as_str()
    };
    (Vec::from_iter(repeat_with(draw).take(bytes / 6)).join(" ") + "\n").into_bytes()
}

fn noise(rng: &mut Rng, bytes: usize) -> Vec<u8> {
    repeat_with(|| rng.u8(..)).take(bytes).collect()
}

fn javascript(rng: &mut Rng, bytes: usize) -> Vec<u8> {
    let (seed, rounds) = (rng.u32(1..1000), bytes / 25);
    let script = format!(
        "
var state = {seed}, seen = {{}}, list = [], caught = 0;
function next() {{ return state = (state * 75 + 74) % 65537; }}
for (var i = 0; i < {rounds}; i++) {{
  var key = 'k' + next() % 997;
  seen[key] = (seen[key] || 0) + 1;
  list.push(next());
  try {{ if (state % 50 === 0) throw new Error(key); }} catch (e) {{ caught++; }}
}}
list.sort(function (a, b) {{ return a - b; }});
JSON.stringify(seen).length + list[list.length >> 1] + caught;
"
    );
    script.into_bytes()
}
