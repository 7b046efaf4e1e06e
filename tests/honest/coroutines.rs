//! Random coroutines that share memory, lend their variables to a library, and jump out of faults.

use fastrand::Rng;

use crate::campaign::{Tally, campaign};
use crate::choices::pick;
use crate::sightings::{SEE, judge, shell};
use crate::support::{CLANG, Sandbox};

const COROUTINES: usize = 3;

const LIBRARY: &str = "static long long *held;
void hold(long long *place) { held = place; }
void bump(void) { if (held) *held += 7; }
long long *echo(long long *place) { return place; }
";

const PRELUDE: &str = "#include <setjmp.h>\n#include <signal.h>\n#include <stdlib.h>\n#include <sys/time.h>
#include <ucontext.h>
void hold(long long *), bump(void);
long long *echo(long long *);
static struct task { ucontext_t context; long long sum, *lent; int is_done; char room[65536]; } *tasks;
static ucontext_t scheduler;
static char rooms[3][65536];
static long long shared, spare;
static sigjmp_buf recover;
static int *volatile nowhere;
static void on_fault(int number) { siglongjmp(recover, 1); }
static void on_tick(int number) {}
static void yield(struct task *task) { swapcontext(&task->context, &scheduler); }
";

/// What a program does besides computing and switching.
#[derive(Clone, Copy, PartialEq)]
enum Hazard {
    Nothing,
    Library,
    Faults,
    Ticks,
}

fn place(rng: &mut Rng) -> String {
    let lent = format!("*tasks[{}].lent", rng.usize(..COROUTINES));
    pick(rng, &["local", "kept[0]", "kept[1]", "shared", "task->sum", &lent]).to_string()
}

fn update(rng: &mut Rng) -> String {
    format!("{} = ({} * 3 + {}) % 1000;", place(rng), place(rng), rng.u8(..))
}

/// The values that it sees get names that begin with `prefix`.
fn routine(rng: &mut Rng, number: usize, hazard: Hazard, prefix: &str) -> String {
    let steps = (0..14).map(|step| match (rng.u8(..8), hazard) {
        (0 | 1, _) => "yield(task);".into(),
        (2, _) => format!("for (int i = 0; i < {}; i++) {{ {} yield(task); }}", rng.u16(..100), update(rng)),
        (3, Hazard::Library) => {
            let echoed = format!("*echo(&kept[0]) += {};", place(rng));
            pick(rng, &["hold(&kept[1]);", "hold(&task->sum);", "bump();", &echoed]).to_string()
        }
        (3, Hazard::Faults) => {
            let (rounds, [before, after]) = (pick(rng, &[1, 18000]), [update(rng), update(rng)]);
            let work = format!("for (int i = 0; i < {rounds}; i++) if (local++ % 3) {{ {before} }}");
            format!("if (!sigsetjmp(recover, 1)) {{ {work} *nowhere = 0; {after} }}")
        }
        (4 | 5, _) => format!("long long {prefix}{number}_{step} = {};\nSEE({prefix}{number}_{step})", place(rng)),
        _ => update(rng),
    });
    format!(
        "static void routine{number}(struct task *task, int seed) {{
long long local = seed, kept[2] = {{seed + 1, seed + 2}};
task->lent = kept;
{}
long long {prefix}{number} = local + kept[0] + kept[1];
SEE({prefix}{number})
{}task->lent = &spare, task->is_done = 1;
}}
",
        Vec::from_iter(steps).join("\n"),
        if hazard == Hazard::Library { "hold(0);\n" } else { "" }
    )
}

fn round(seed: u64, sandbox: &Sandbox, tally: &mut Tally) -> Result<(), String> {
    let rng = &mut Rng::with_seed(seed);
    let hazard = [Hazard::Nothing, Hazard::Library, Hazard::Faults, Hazard::Ticks][seed as usize % 4];
    let level = pick(rng, &["path", "inputs"]);
    let is_sure = hazard == Hazard::Nothing || hazard == Hazard::Library && level == "inputs";
    let routines =
        String::from_iter((0..COROUTINES).map(|it| routine(rng, it, hazard, if is_sure { "sure" } else { "v" })));
    let (room, interval) =
        (pick(rng, &["rooms[i]", "tasks[i].room", "malloc(65536)"]), 50 * u8::from(hazard == Hazard::Ticks));
    let source = format!(
        "{SEE}{PRELUDE}{routines}int main(int argc, char **argv) {{
void (*routines[])(struct task *, int) = {{routine0, routine1, routine2}};
signal(SIGSEGV, on_fault);
signal(SIGALRM, on_tick);
setitimer(ITIMER_REAL, &(struct itimerval){{{{0, {interval}}}, {{0, {interval}}}}}, 0);
tasks = calloc(3, sizeof *tasks);
for (int i = 0; i < 3; i++) {{
getcontext(&tasks[i].context);
tasks[i].context.uc_stack = (stack_t){{.ss_sp = {room}, .ss_size = 65536}};
tasks[i].context.uc_link = &scheduler;
tasks[i].lent = &spare;
makecontext(&tasks[i].context, (void (*)(void))routines[i], 2, &tasks[i], argc + i);
}}
while (!tasks[0].is_done || !tasks[1].is_done || !tasks[2].is_done)
for (int i = 0; i < 3; i++) if (!tasks[i].is_done) swapcontext(&scheduler, &tasks[i].context);
}}
"
    );
    sandbox.write("tasks.c", source);
    sandbox.write("library.c", LIBRARY);
    let (options, library) =
        (pick(rng, &["-O0", "-O2", "-O2 -fexceptions"]), if hazard == Hazard::Library { "library.o" } else { "" });
    let script = format!(
        "{CLANG} -c library.c\n\"$RETROCHECK\" cc --record={level} -w {options} tasks.c {library} -o program\n./program"
    );
    sandbox.write("build.sh", script);
    judge(sandbox, "tasks.c", &shell(sandbox, "sh -e build.sh")?, &[], tally)
}

#[test]
fn each_coroutine_keeps_its_own_values() {
    let tally = campaign("coroutines", 8, round);
    assert!(tally.count("holds") > 0);
}
