//! A program with data of every kind, some of it from its arguments, and the annotations in it.

use fastrand::Rng;

use super::conditions::Conditions;

/// An assertion that is true, and that only a replay to the end visits.
pub const AT_END: &str = "at_end";

const INTEGERS: &[&str] = &[
    "0",
    "1",
    "-1",
    "2",
    "3",
    "7",
    "-128",
    "255",
    "65535",
    "2147483647",
    "-2147483648",
    "-1ul",
    "1ul << 63",
    "-1ul / 2",
];
const REALS: &[&str] = &[
    "0.0",
    "-0.0",
    "0.1",
    "0.1f",
    "-2.5",
    "3",
    "1e15",
    "16777217",
    "0x1p53",
    "0x1p63",
    "1e300",
    "-1e-300",
    "0x1p-1074",
    "1.0 / 0",
    "-1.0 / 0",
    "0.0 / 0",
];
const POINTERS: &[&str] = &["row", "row + 1", "row + 3", "row + 4", "heap", "heap + 2", "gone", "0", "&whole", "unset"];

/// Memory errors that leave the program alive, each with how long to compute first. Replay sees the last one only by
/// relating unknown values, after so many that it would gain by forgetting them.
const FAULTS: &[(&str, u32)] =
    &[("heap[4] = 1;", 2), ("seen = *gone;", 2), ("if (late == INPUT) heap[beyond] = 1;", 150_000)];

const SOURCE: &str = "#include <stdlib.h>
struct record { int low : 3; unsigned flag : 1; long wide : 40; unsigned char byte; } record = {$I, $I, $I, $I};
signed char tiny = $I; unsigned short half = $I; unsigned long word = $I; __int128 huge = (__int128)($I) << 64;
const int table[4] = {$I, $I, $I, $I};
double real = $R; float single = $R; long double extended = $R;
volatile int seen;
int same(int n) { return n; }
int bump(int n) { return tiny += n; }
DEFINITIONS
int main(int argc, char **argv) {
    int input = atoi(argv[1]), other = atoi(argv[2]), whole = $I, row[4] = {$I, 1, $I, input}, unset[4];
    if (input < 0 || input > 3 || other < -2 || other > 9) return 1;
    int *heap = calloc(4, sizeof *heap), *gone = malloc(16);
    if (!heap || !gone) return 1;
    free(gone);
    int *p = $P, *q = $P;
    unsigned state = other;
    for (int round = 0; round < ROUNDS; round++) state = state * 1664525 + 1013904223;
start:
    for (int lap = 0; lap < 3; lap++) {
        long step = $I;
        double part = $R;
        whole ^= lap, heap[lap] = other + lap, unset[lap] = lap, real /= 3, half--;
        if (row[lap] > other) record.low ^= 1;
ASSERTIONS
        seen = lap;
    }
    int late = atoi(argv[1]), beyond = late + 4 - INPUT;
    FAULT
    DECISION
LAST
    return 0;
}
";

pub struct Program {
    text: String,
    pub arguments: Vec<String>,
}

impl Program {
    pub fn sound(random: &mut Rng) -> Self {
        Self::new("", 2, random)
    }

    pub fn faulty(random: &mut Rng) -> Self {
        let (fault, rounds) = FAULTS[random.usize(..FAULTS.len())];
        Self::new(fault, rounds, random)
    }

    fn new(fault: &str, rounds: u32, random: &mut Rng) -> Self {
        let decision = ["", "if (other > 4) seen++;", "if (input == INPUT) seen++;"][random.usize(..3)];
        let (input, other) = (random.i32(0..=3).to_string(), random.i32(-2..=9).to_string());
        let text = SOURCE.replace("FAULT", fault).replace("DECISION", decision).replace("INPUT", &input);
        let mut text = text.replace("ROUNDS", &rounds.to_string());
        for (mark, choices) in [("$I", INTEGERS), ("$R", REALS), ("$P", POINTERS)] {
            while text.contains(mark) {
                text = text.replacen(mark, choices[random.usize(..choices.len())], 1);
            }
        }
        Self { text, arguments: vec![input, other] }
    }

    pub fn source(&self, assertions: &Assertions) -> String {
        let (mut definitions, mut inner, mut last) = (String::new(), String::new(), String::new());
        if let [logic, ghost, premise] = &assertions.shared[..] {
            definitions = format!("//@ logic integer scaled(integer n) = n * 2 + {logic};\n//@ ghost int count = 0;");
            inner = format!("//@ ghost count += lap + {ghost};\n//@ assume premise: lap != {premise};\n");
            last = format!("//@ assert {AT_END}: \\true;");
        }
        for (index, condition) in assertions.conditions.iter().enumerate() {
            inner += &format!("//@ assert c{index}: {condition};\n");
        }
        self.text.replace("DEFINITIONS", &definitions).replace("ASSERTIONS", &inner).replace("LAST", &last)
    }
}

#[derive(Default)]
pub struct Assertions {
    pub conditions: Vec<String>,
    /// The constants of a logic function, of ghost code and of a named condition, if there are to be such.
    pub shared: Vec<u8>,
}

impl Assertions {
    pub fn new(count: usize, random: &mut Rng) -> Self {
        let shared = Vec::from_iter((0..3).map(|_| random.u8(..4)));
        let mut conditions = Conditions::rich(random);
        let conditions = (0..count).map(|index| match index % 4 {
            0 => format!("{} assuming <premise>", conditions.truth(1)),
            // These change with what they share.
            1 => format!("{} > {}", ["count", "scaled(lap)"][index / 4 % 2], index / 8 + 1),
            _ => conditions.truth(2),
        });
        Self { conditions: conditions.collect(), shared }
    }

    /// Every name stays, and some come to mean something else.
    pub fn edit(&mut self, random: &mut Rng) {
        let count = self.conditions.len();
        self.conditions.swap(random.usize(..count), random.usize(..count));
        self.conditions[random.usize(..count)] = Conditions::rich(random).truth(2);
        let constant = &mut self.shared[random.usize(..3)];
        *constant = (*constant + random.u8(1..4)) % 4;
    }
}
