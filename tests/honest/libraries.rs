//! Random programs on a library that was not recorded. At `inputs`, every value that they load must be known.

use fastrand::Rng;

use crate::campaign::{Tally, campaign};
use crate::choices::pick;
use crate::sightings::{SEE, judge, shell};
use crate::support::{CLANG, Sandbox};

/// Each row has eight cells. A `struct box` leads to one.
const INTERFACE: &str = "#include <stdlib.h>\n#include <string.h>
struct box { long *row; char text[16]; struct box *next; };
void keep(int slot, long *row), keep_box(struct box *), stir(int seed), fill(void *to, int bytes, int seed);
void each(void (*visit)(long *, long, const char *)), replace(struct box *);
long *kept(int slot), *own(int index);
struct box *own_box(void);
const char *word(int seed);
extern long shared_row[8];
";

const LIBRARY: &str = "static long *slots[4], rows[2][8], stirred;
static struct box *boxes, lent = {rows[1], \"lent\"};
static char text[16];
long shared_row[8];
static long next(void) { return (stirred = (stirred * 1103515245 + 12345) % 2147483648) % 100000; }
void keep(int slot, long *row) { slots[slot] = row; }
void keep_box(struct box *box) { boxes = box; }
long *kept(int slot) { return slots[slot] ? slots[slot] : rows[0]; }
long *own(int index) { return rows[index]; }
struct box *own_box(void) { lent.next = boxes ? boxes : &lent; return &lent; }
void fill(void *to, int bytes, int seed) { while (bytes--) ((char *)to)[bytes] = 'a' + (next() + seed) % 26; }
const char *word(int seed) { fill(memset(text, 0, sizeof text), 1 + seed % 12, seed); return text; }
void stir(int seed) {
    stirred += seed;
    for (int slot = 0; slot < 4; slot++) if (next() % 2) kept(slot)[next() % 8] = next();
    rows[next() % 2][next() % 8] = next(), shared_row[next() % 8] = next();
    if (boxes && next() % 2) boxes->row[next() % 8] = next(), fill(boxes->text, 3, seed);
    if (boxes && next() % 3 == 0) boxes->row = kept(next() % 4);
}
void each(void (*visit)(long *, long, const char *)) { stir(1); visit(kept(next() % 4), next(), word(next())); stir(2); }
/* The program gave the block, and finds another at what may be the same address. */
void replace(struct box *box) { free(box->next); box->next = calloc(1, sizeof *box + next() % 9); *box->next = lent; }
";

#[rustfmt::skip]
const ROWS: &[&str] = &[
    "global", "hidden", "local", "heap", "first", "second", "box.row", "link->row", "box.next->row", "shared_row",
];
const TEXTS: &[&str] = &["box.text", "link->text", "box.next->text", "buffer", "lent"];

struct Writer {
    rng: Rng,
    /// Each variable that is seen, with the expression that it was loaded from.
    loads: Vec<(String, String)>,
    count: usize,
}

impl Writer {
    fn cell(&mut self) -> String {
        format!("{}[{}]", pick(&mut self.rng, ROWS), self.rng.u8(..8))
    }

    fn see(&mut self, value: &str, is_load: bool) -> String {
        self.count += 1;
        let name = format!("sure{}", self.count);
        self.loads.extend(is_load.then(|| (name.clone(), value.to_owned())));
        format!("long long {name} = {value};\nSEE({name})\n")
    }

    fn statement(&mut self) -> String {
        let (cell, other) = (self.cell(), self.cell());
        let rng = &mut self.rng;
        let (row, text, number) = (pick(rng, ROWS), pick(rng, TEXTS), rng.u32(..1000));
        let (pointer, slot) = (pick(rng, &["first", "second", "box.row", "link->row"]), rng.u8(..4));
        let statement = match rng.u8(..24) {
            0..=5 => return self.see(&cell, true),
            6 => return self.see(&format!("{text}[0]"), true),
            7 => return self.see(&format!("sum({row}, 8) + strlen({text}) + ({row} == {pointer})"), false),
            8 => {
                let copy = format!("copy = *{};\n", pick(rng, &["link", "&box", "box.next"]));
                return copy + &self.see("copy.text[1] + copy.row[2]", false);
            }
            9..=11 => format!("{cell} = {other} % 1000 + {number}"),
            12 => format!("keep({slot}, {row})"),
            13 => format!("{pointer} = {}", pick(rng, &[row, "own(0)", "own(1)", "kept(0)", "kept(3)"])),
            14..=15 => format!("stir({number})"),
            16 => format!("memmove({row}, {pointer} + {slot}, {})", 8 * rng.u8(1..4)),
            17 => format!(
                "{}(buffer, lent = word({number}){}",
                if slot < 2 { "strcpy" } else { "strncpy" },
                if slot < 2 { ")" } else { ", 15)" }
            ),
            18 => format!("fill({}, {slot}, {number})", pick(rng, &["buffer", "box.text", row])),
            19 => format!("link = {}", pick(rng, &["own_box()", "own_box()->next", "&box"])),
            20 => pick(rng, &["keep_box(&box)", "replace(&box)"]).to_owned(),
            21 => format!("each(visit), {cell} = visited"),
            22 => format!("spare = realloc(spare, {}), spare[0] = {other}, {cell} = spare[0]", 8 + number),
            _ => format!("qsort({row}, 8, sizeof(long), by_value)"),
        };
        statement + ";\n"
    }
}

fn round(seed: u64, sandbox: &Sandbox, tally: &mut Tally) -> Result<(), String> {
    let mut writer = Writer { rng: Rng::with_seed(seed), loads: Vec::new(), count: 0 };
    let body: String = (0..60).map(|_| writer.statement()).collect::<String>() + &writer.see("global[0]", true);
    sandbox.write("library.c", [INTERFACE, LIBRARY].concat());
    sandbox.write(
        "job.c",
        format!(
            "{SEE}{INTERFACE}long global[8] = {{1, 2, 3}}, visited;
static long hidden[8];
static long sum(const long *row, int count) {{ long all = 0; while (count--) all ^= row[count]; return all; }}
static int by_value(const void *a, const void *b) {{ return *(long *)a < *(long *)b ? -1 : *(long *)a > *(long *)b; }}
static void visit(long *row, long number, const char *text) {{ visited = row[number % 8] % 1000 + text[0]; row[1] = number; }}
__attribute__((noinline)) void job(long *heap, const char *lent) {{
long local[8] = {{7}}, *first = local, *second = heap, *spare = 0;
char buffer[16] = \"own\";
struct box box = {{global, \"box\", calloc(1, sizeof box)}}, *link = &box, copy;
box.next->row = hidden;
{body}}}
int main(int argc, char **argv) {{ job(calloc(8, sizeof(long)), argv[0]); }}
"
        ),
    );
    let rng = &mut writer.rng;
    let options = pick(rng, &["-O0", "-O2", "-O2 -g -D_FORTIFY_SOURCE=2", "-O3 -no-pie", "-O2 --record-fn=job"]);
    let (build, library) = match rng.bool() {
        true => ("-c -o library.o", "library.o"),
        false => ("-shared -fPIC -o library.so", "./library.so"),
    };
    let script = format!(
        "{CLANG} -w -O1 library.c {build}
\"$RETROCHECK\" cc --record=inputs -w {options} job.c {library} -o program
./program"
    );
    sandbox.write("build.sh", script);
    judge(sandbox, "job.c", &shell(sandbox, "sh -e build.sh")?, &writer.loads, tally)
}

#[test]
fn what_a_library_wrote_is_known_once_it_is_read() {
    let tally = campaign("libraries", 10, round);
    assert!(tally.count("holds") > 0);
}
