//! Random threads. At `inputs`, what they share in good order must be known, and no race may give a wrong value.

use fastrand::Rng;

use crate::campaign::{Tally, campaign};
use crate::choices::pick;
use crate::sightings::{SEE, judge, shell};
use crate::support::{CLANG, Sandbox, parse_rows};

const COMMON: &str = r#"#include <pthread.h>
#include <regex.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
struct node { long value; struct node *next; } *list;
struct account { pthread_mutex_t lock; long cells[4]; } accounts[2], *owned;
pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
pthread_barrier_t start;
sem_t turn;
atomic_long total;
atomic_int small, spin;
long by_spin, by_semaphore, racy[4], left = 1, right = 2, *wild = &left;
volatile int signalled;
_Thread_local long own = 5;
void add(long *, long), add_locked(pthread_mutex_t *, long *, long, void (*)(long *));
static void note(long *cell) { own += *cell, *cell += 2; }
/* Takes time with no call, so that other threads run meanwhile and nothing orders them. */
static void linger(long rounds) { __asm__ volatile("1: pause; dec %0; jnz 1b" : "+r"(rounds)); }
/* Lingers until another thread has got somewhere, so that the two overlap even on a busy machine. */
static void overlap(void) {
    static volatile int steps;
    int seen = ++steps;
    for (int i = 0; i < 200 && steps == seen; i++) linger(2000);
}
static void push(long value) {
    struct node *node = malloc(sizeof *node);
    node->value = value;
    pthread_mutex_lock(&list_lock);
    node->next = list, list = node;
    pthread_cond_signal(&filled);
    pthread_mutex_unlock(&list_lock);
}
static long pop(void) {
    pthread_mutex_lock(&list_lock);
    while (!list) pthread_cond_wait(&filled, &list_lock);
    struct node *node = list;
    list = node->next;
    pthread_mutex_unlock(&list_lock);
    long value = node->value;
    free(node);
    return value;
}
"#;

/// Built without the recorder. It works on the threads' data, under their lock or one that it takes itself.
const LIBRARY: &str = "#include <pthread.h>
void add(long *cell, long amount) { *cell = *cell % 1000 + amount; }
void add_locked(pthread_mutex_t *lock, long *cell, long amount, void (*done)(long *)) {
    pthread_mutex_lock(lock);
    add(cell, amount);
    if (done) done(cell);
    pthread_mutex_unlock(lock);
}
";

const ORDERINGS: &[&str] = &["memory_order_relaxed", "memory_order_acq_rel", "memory_order_seq_cst"];

struct Writer {
    rng: Rng,
    /// Whether threads race on a pointer that they write through, which may change anything.
    is_wild: bool,
    has_library: bool,
    loads: Vec<(String, String)>,
    count: usize,
}

impl Writer {
    /// `place` is where an annotation finds the same value.
    fn see(&mut self, value: &str, is_sure: bool, place: Option<&str>) -> String {
        self.count += 1;
        let name = format!("{}{}", if is_sure && !self.is_wild { "sure" } else { "racy" }, self.count);
        self.loads.extend(place.map(|place| (name.clone(), place.to_owned())));
        format!("long long {name} = {value};\nSEE({name})\n")
    }

    fn load(&mut self, place: &str) -> String {
        self.see(place, true, Some(place))
    }

    fn statement(&mut self) -> String {
        let rng = &mut self.rng;
        let (account, number) = (pick(rng, &["accounts[0]", "accounts[1]", "(*owned)", "(*given)"]), rng.u32(1..100));
        let [cell, other] = [(); 2].map(|()| format!("{account}.cells[{}]", rng.u8(..4)));
        let (racy, ordering) = (format!("racy[{}]", rng.u8(..4)), pick(rng, ORDERINGS));
        let linger = if rng.bool() { "overlap();\n".into() } else { format!("linger({});\n", rng.u32(1..30_000)) };
        match rng.u8(..if self.has_library { 22 } else { 17 }) {
            0..=3 => {
                let change = format!("pthread_mutex_lock(&{account}.lock);\n{cell} = {other} % 1000 * 3 + {number};\n");
                format!("{change}{linger}{}pthread_mutex_unlock(&{account}.lock);\n", self.load(&other))
            }
            4 => format!(
                "for (int i = 0; i < {number}; i++) atomic_fetch_add_explicit(&total, i, {ordering}), small++;\n"
            ),
            5 => self.see(&format!("atomic_fetch_xor_explicit(&small, {number}, {ordering})"), true, None),
            6 => format!("push(own + {number});\n{linger}{}", self.see("pop()", true, None)),
            7 => format!("own += {number};\n{}", self.load("own")),
            8 => format!(
                "while (atomic_exchange_explicit(&spin, 1, memory_order_acquire)) usleep(100);\nby_spin += {number};\n{}\
                 atomic_store_explicit(&spin, 0, memory_order_release);\n",
                self.load("by_spin")
            ),
            9 => format!("sem_wait(&turn);\nby_semaphore ^= own;\n{}sem_post(&turn);\n", self.load("by_semaphore")),
            10..=11 => format!("{racy} += {number};\n{linger}{}", self.see(&racy, false, None)),
            12 => {
                format!("signalled = {number};\n{linger}if (signalled != {number} || {racy} & 1) racy[0] = {number};\n")
            }
            13 => format!("memcpy(copy, racy, sizeof racy);\n{linger}{}", self.see("copy[1] + copy[2]", false, None)),
            14 if self.is_wild => format!("wild = &{};\n{linger}*wild += {number};\n", pick(rng, &["left", "right"])),
            15 if self.is_wild => self.see("left + *wild", false, None),
            17..=18 => {
                let change = format!("pthread_mutex_lock(&{account}.lock);\nadd(&{cell}, {number});\n");
                format!("{change}{linger}{}pthread_mutex_unlock(&{account}.lock);\n", self.load(&other))
            }
            19..=20 => format!("add_locked(&{account}.lock, &{cell}, {number}, {});\n", pick(rng, &["0", "note"])),
            21 => format!("copy[0] = own, add(copy, {number});\n{linger}{}", self.load("copy[0]")),
            _ => linger,
        }
    }
}

fn round(seed: u64, sandbox: &Sandbox, tally: &mut Tally) -> Result<(), String> {
    let (is_wild, has_library) = (seed.is_multiple_of(5), seed.is_multiple_of(3));
    let mut writer = Writer { rng: Rng::with_seed(seed), is_wild, has_library, loads: Vec::new(), count: 0 };
    let (threads, mut source) = (writer.rng.usize(2..5), [SEE, COMMON].concat());
    for thread in 0..threads {
        let body: String = (0..12).map(|_| writer.statement()).collect();
        source += &format!(
            "void *work{thread}(void *argument) {{\nstruct account *given = argument;\nlong copy[4];\n\
             pthread_barrier_wait(&start);\n{body}return (void *)own;\n}}\n"
        );
    }
    // A function without a row makes the threads observe their loads.
    let opening = pick(&mut writer.rng, &["", "", "re_set_syntax(0);"]);
    source += &format!(
        "int main(void) {{\nstruct account local = {{0}};\npthread_t ids[{threads}];\nvoid *result;\n{opening}\n\
         owned = calloc(1, sizeof *owned);\nsem_init(&turn, 0, 1);\npthread_barrier_init(&start, 0, {threads});\n"
    );
    source.extend((0..threads).map(|thread| format!("pthread_create(&ids[{thread}], 0, work{thread}, &local);\n")));
    source += &format!("for (int i = 0; i < {threads}; i++) pthread_join(ids[i], &result);\n");
    for place in ["accounts[0].cells[1]", "accounts[1].cells[2]", "owned->cells[3]", "local.cells[0]"] {
        source += &writer.load(place);
    }
    // A library may have a thread of its own, which could change an atomic object just after it was loaded.
    for place in ["total", "small"] {
        source += &writer.see(place, true, (opening.is_empty() && !has_library).then_some(place));
    }
    source += &writer.see("(long)result", true, None);
    for place in ["racy[0]", "racy[1]", "racy[2]", "racy[3]", "left", "right"] {
        source += &writer.see(place, false, Some(place));
    }
    sandbox.write("job.c", source + "}\n");
    let options = pick(&mut writer.rng, &["-O0", "-O2", "-O2 -g -fPIC", "-O3 -no-pie"]);
    sandbox.write("library.c", LIBRARY);
    let (opening, library) =
        if has_library { (format!("{CLANG} -c library.c"), "library.o") } else { Default::default() };
    let build =
        format!("\"$RETROCHECK\" cc --record=inputs -w -D_GNU_SOURCE {options} job.c {library} -pthread -o program");
    sandbox.write("build.sh", format!("{opening}\n{build}\n./program"));
    judge(sandbox, "job.c", &shell(sandbox, "sh -e build.sh")?, &writer.loads, tally)
}

#[test]
fn threads_replay_together_and_races_stay_open() {
    let tally = campaign("threads", 10, round);
    assert!(tally.count("holds") > 0);
}

/// Copies memory that a thread or another process changes all the time.
const COPIER: &str = r#"#include <pthread.h>
#include <regex.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
struct board { long counters[4]; volatile int is_done; } own;
static void *count(void *argument) {
    struct board *board = argument;
    __asm__ volatile("1: incq %0; cmpl $0, %1; je 1b" : "+m"(board->counters[1]) : "m"(board->is_done));
    return 0;
}
int main(void) {
#ifdef MAPPED
    struct board *board = mmap(0, sizeof own, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!fork()) count(board), _exit(0);
#else
    struct board *board = &own;
    pthread_create(&(pthread_t){0}, 0, count, board);
#endif
    while (!*(volatile long *)&board->counters[1]) usleep(100);
    long long sum = 0;
    for (int i = 0; i < 5000; i++) {
        long copy[4];
        re_set_syntax(0);
        memcpy(copy, board->counters, sizeof copy);
        sum += copy[1];
    }
    board->is_done = 1;
    printf("%lld", sum);
    //@ assert same: sum == PRINTED;
}
"#;

#[test]
fn a_copy_is_logged_as_the_program_got_it() {
    for options in ["", "-DMAPPED"] {
        let (sandbox, source) = (Sandbox::new(), [SEE, COPIER].concat());
        sandbox.write("job.c", &source);
        let build = format!("\"$RETROCHECK\" cc --record=inputs -D_GNU_SOURCE -O2 {options} job.c -pthread -o program");
        let printed = shell(&sandbox, &format!("{build}\n./program")).unwrap();
        sandbox.write("job.c", source.replace("PRINTED", &printed));
        let rows = shell(&sandbox, "\"$RETROCHECK\" check job.c --format jsonl").unwrap();
        let rows = parse_rows(rows.as_bytes()).unwrap();
        let verdicts = Vec::from_iter(rows.iter().map(|row| &*row.verdict).filter(|&it| it != "unreached"));
        assert_eq!(verdicts, ["holds"], "{options}");
    }
}

/// Learns by a volatile flag, with no ticket, that unseen code in another thread has changed a variable.
const FLAG_READER: &str = r#"#include <pthread.h>
#include <unistd.h>
void set(long *, long);
static long cell, *place = &cell;
static volatile int step;
static void *change(void *unused) {
    while (step != 1) continue;
    CHANGE;
    step = 2;
    return 0;
}
int main(void) {
    pthread_t id;
    OPENING;
    pthread_create(&id, 0, change, 0);
    long first = cell;
    for (step = 1; step != 2;) __asm__ volatile(".rept 100; pause; .endr");
    long long racy = cell;
SEE(racy)
    pthread_join(id, 0);
}
"#;

#[test]
fn a_flag_tells_of_what_unseen_code_wrote_in_another_thread() {
    for opening in ["", "set(&cell, 1)", "write(-1, &place, sizeof place)"] {
        for change in ["set(&cell, 7)", r#"__asm__ volatile("movq $7, %0" : "=m"(cell))"#] {
            let sandbox = Sandbox::new();
            sandbox.write("job.c", [SEE, FLAG_READER].concat().replace("OPENING", opening).replace("CHANGE", change));
            sandbox.write("library.c", "void set(long *place, long value) { *place = value; }");
            let build = "\"$RETROCHECK\" cc --record=inputs -w job.c library.o -pthread -o program";
            let printed = shell(&sandbox, &format!("{CLANG} -c library.c\n{build}\n./program")).unwrap();
            assert_eq!(printed, "racy 7\n");
            assert_eq!(judge(&sandbox, "job.c", &printed, &[], &mut Tally::default()), Ok(()), "{opening}; {change}");
        }
    }
}

/// Loads twice, with no lock or call in between, what a thread outside the run changes all the time.
const RACING_READER: &str = r#"#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
long counter, *turns;
static void *idle(void *unused) { return unused; }
static void *count(void *unused) {
    for (;;) {
        __asm__ volatile(".rept 20; pause; .endr");
        counter++, turns = (long *)&counter + counter % 2;
    }
}
long long watch(void) {
    long first = counter, *place = turns;
    for (long tries = 0; tries < 100000 && (counter == first || turns == place); tries++)
        __asm__ volatile(".rept 1000; pause; .endr");
    long long sure = (counter != first) + counter * 2;
SEE(sure)
    return sure;
}
int main(void) {
    pthread_t id;
    if (FORKS) {
        pthread_create(&id, 0, idle, 0), pthread_join(id, 0);
        if (fork()) return wait(0) < 0;
    }
    pthread_create(&id, 0, count, 0);
    usleep(1000);
    watch();
}
"#;

#[test]
fn a_race_with_a_thread_outside_the_run_gives_the_loaded_values() {
    for options in ["-DFORKS=0 --record-fn=watch", "-DFORKS=1"] {
        let sandbox = Sandbox::new();
        sandbox.write("job.c", [SEE, RACING_READER].concat());
        let build = format!("\"$RETROCHECK\" cc --record=inputs -O0 {options} job.c -pthread -o program");
        let printed = shell(&sandbox, &format!("{build}\n./program")).unwrap();
        let claim = format!("//@ assert same: sure == {};", printed.trim().trim_start_matches("sure "));
        sandbox.write("job.c", [SEE, RACING_READER].concat().replace("\nSEE(sure)", &format!("\n{claim}\nSEE(sure)")));
        let rows =
            parse_rows(shell(&sandbox, "\"$RETROCHECK\" check job.c --format jsonl").unwrap().as_bytes()).unwrap();
        let verdicts = Vec::from_iter(rows.iter().map(|row| &*row.verdict).filter(|&it| it != "unreached"));
        assert_eq!(verdicts, ["holds"], "{options}");
    }
}
