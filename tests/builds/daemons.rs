//! Programs that give up rights, filter their system calls, look at their own process, or run for long.

use crate::support::{CLANG, Sandbox};

/// Decides for longer than the shared buffers last, and asserts what came of it.
const WORK: &str = r#"
static void work(void) {
    long odd = 0;
    for (volatile int i = 0; i < 200000; i++) if (i % 2) odd++;
    //@ assert counted: odd == 100000;
}
"#;

/// `confine(N, ...)` lets the thread and its descendants make only those system calls.
pub const CONFINE: &str = r#"#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
void confine(int count, ...) {
    struct sock_filter rules[64] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
    unsigned short length = 1;
    va_list calls;
    for (va_start(calls, count); count--;) {
        rules[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, va_arg(calls, int), 0, 1);
        rules[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    }
    rules[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){length, rules})) __builtin_trap();
}
"#;

pub const HEADERS: &str = "#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
void confine(int count, ...);
";

/// `confine` comes from a library that was built without the recorder.
pub fn built(flags: &str, source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.c", [HEADERS, source].concat());
    sandbox.write("confine.txt", CONFINE);
    let library = if source.contains("confine(") { "./confine.so" } else { "" };
    sandbox.shell(&format!(
        "{CLANG} -shared -fPIC -x c confine.txt -o confine.so; retrocheck cc -O2 {flags} main.c {library} -o program"
    ));
    sandbox
}

impl Sandbox {
    /// Whether each run is complete, as `t` and `f`.
    fn completeness(&self) -> String {
        let rows = self.shell("retrocheck runs --format jsonl");
        rows.lines().map(|row| if row.contains(r#""complete":true"#) { 't' } else { 'f' }).collect()
    }

    fn can_unshare(&self, options: &str) -> bool {
        !self.shell(&format!("unshare {options} true 2>/dev/null && echo yes || true")).is_empty()
    }

    fn is_root(&self) -> bool {
        self.shell("id -u") == "0\n"
    }
}

#[test]
fn a_filtered_process_records_on_with_its_children() {
    let main = "int main(void) {
        confine(4, SYS_clone, SYS_set_robust_list, SYS_wait4, SYS_exit_group);
        int status = 0;
        if (fork() > 0) wait(&status);
        work();
        return status;
    }";
    let sandbox = built("", &[WORK, main].concat());
    sandbox.shell("RETROCHECK_OFF=1 ./program; ./program");
    assert_eq!((sandbox.completeness(), sandbox.take_verdicts()), ("tt".into(), "counted=holds counted=holds".into()));
}

#[test]
fn a_filtered_thread_can_outrun_its_keeper() {
    let sandbox = built(
        "--record=inputs",
        "static volatile unsigned long noise = 1;
        int main(void) {
            confine(1, SYS_exit_group);
            for (int i = 0; i < 5000000; i++) noise = noise * 6364136223846793005 + 1;
        }",
    );
    sandbox.shell("./program");
    assert_eq!(sandbox.completeness(), "t");
}

#[test]
fn calls_are_recorded_in_strict_mode_where_even_the_clock_is_forbidden() {
    let sandbox = built(
        "--record=inputs --record-fn=serve",
        "void serve(int id) {
            //@ assert first: id == 0;
        }
        int main(void) {
            prctl(PR_SET_SECCOMP, 1);
            for (int id = 0; id < 2; id++) serve(id);
            syscall(SYS_exit, 0);
        }",
    );
    sandbox.shell("./program");
    assert_eq!(sandbox.take_verdicts(), "first=holds first=violated");
}

#[test]
fn workers_and_threads_record_after_a_change_of_root_and_user() {
    let main = r#"static void *worker(void *unused) { return work(), unused; }
    int main(void) {
        pthread_t thread;
        int status = 0;
        if (chroot("jail") || chdir("/") || setgid(65534) || setuid(65534)) return 1;
        closefrom(0);
        if (fork() > 0) return wait(&status) < 0 || status;
        return pthread_create(&thread, 0, worker, 0) || pthread_join(thread, 0);
    }"#;
    let sandbox = built("", &[WORK, main].concat());
    if !sandbox.is_root() {
        return eprintln!("skipped: only root can change its root");
    }
    assert_eq!(sandbox.shell("mkdir jail; ./program; find jail .retrocheck -perm /077"), "jail\n");
    assert_eq!(sandbox.take_verdicts(), "counted=unreached counted=holds");
}

#[test]
fn every_way_to_leave_on_purpose_is_complete() {
    let sandbox = built(
        "",
        r#"static void *idle(void *ready) { for (write((long)ready, "", 1);;) pause(); }
        static void quit(int signal) { _exit(0); }
        int main(int argc, char **argv) {
            pthread_t thread;
            int ready[2];
            char byte;
            pipe(ready), pthread_create(&thread, 0, idle, (void *)(long)ready[1]), read(ready[0], &byte, 1);
            usleep(50000);
            execl("/no/such/program", "", (char *)0);
            switch (argv[1][0]) {
            case 'a': exit(0);
            case 'b': _exit(0);
            case 'c': quick_exit(0);
            case 'd': execl("/bin/true", "true", (char *)0);
            case 'e': syscall(SYS_exit_group, 0);
            case 'f': signal(SIGTERM, quit), raise(SIGTERM);
            case 'g': abort();
            case 'h': raise(SIGKILL);
            }
        }"#,
    );
    sandbox.shell("for way in a b c d e f; do ./program $way; done; ! ./program g; ! ./program h");
    assert_eq!(sandbox.completeness(), "ttttttff");
}

#[test]
fn unrecorded_code_can_leave_on_purpose_too() {
    let sandbox = Sandbox::new();
    let leave = r#"#include <signal.h>
        #include <unistd.h>
        void leave(char way) { if (way == 'a') _exit(0); if (way == 'b') execl("/bin/sleep", "", "0.1", NULL); raise(SIGKILL); }"#;
    sandbox.write("leave.txt", leave);
    sandbox.write("main.c", "void leave(char); int main(int argc, char **argv) { leave(argv[1][0]); }");
    // Its parent never reaps it, since older kernels forget how a process ended once that is done.
    let script = format!(
        "{CLANG} -c -x c leave.txt -o leave.o; retrocheck cc main.c leave.o -o program
        for way in a b c; do (./program $way & exec sleep 0.3); done"
    );
    sandbox.shell(&script);
    assert_eq!(sandbox.completeness(), "ttf");
}

#[test]
fn a_server_that_starts_on_a_full_disk_counts_its_losses_and_recovers() {
    let sandbox = built(
        "--record-fn=serve",
        r#"void serve(void) {}
        int main(void) { while (getchar() != EOF) serve(), puts("done"), fflush(stdout); }"#,
    );
    if !sandbox.can_unshare("--mount") {
        return eprintln!("skipped: this user cannot mount a small disk");
    }
    let script = r#"mkdir .retrocheck; mount -t tmpfs -o size=1M small .retrocheck; mkdir .retrocheck/runs
        cat /dev/zero >.retrocheck/filler 2>/dev/null || true
        coproc ./program
        ask() { echo >&"${COPROC[1]}"; read -r <&"${COPROC[0]}"; }
        ask; ask; ask; retrocheck runs >/dev/null 2>&1
        rm .retrocheck/filler; retrocheck runs >/dev/null 2>&1; ask
        retrocheck runs --format jsonl"#;
    sandbox.write("script", script);
    let rows = sandbox.shell("unshare --mount bash -eu script");
    assert!(rows.lines().count() == 1 && rows.contains(r#""runs":3"#) && rows.contains("disk-full"), "{rows}");
}

#[test]
fn the_keeper_is_no_child_that_wait_sees() {
    let sandbox = built(
        "",
        "int main(int argc, char **argv) {
            if (argc == 2) prctl(PR_SET_CHILD_SUBREAPER, 1), execl(argv[1], argv[1], (char *)0);
            return !(wait(0) < 0 && errno == ECHILD);
        }",
    );
    sandbox.shell(&format!("{CLANG} main.c -o plain; ./program; ./plain ./program"));
    assert_eq!(sandbox.completeness(), "tt");
}

#[test]
fn a_program_that_lasts_is_left_with_no_child() {
    let main = "int main(void) {
        for (int i = 0; i < 1000; i++, usleep(10000))
            if (fgetc(fopen(\"/proc/thread-self/children\", \"r\")) == EOF) return 0;
        return 1;
    }";
    let sandbox = built("", main);
    sandbox.shell("if [ -e /proc/thread-self/children ]; then ./program; fi");
}

#[test]
fn the_first_process_of_a_container_is_stored_before_it_ends() {
    let sandbox = built("", &[WORK, "int main(int argc, char **argv) { work(); if (argc > 1) _exit(0); }"].concat());
    if !sandbox.can_unshare("--pid --fork") {
        return eprintln!("skipped: this user cannot make a namespace");
    }
    sandbox.shell("unshare --pid --fork ./program; unshare --pid --fork ./program quickly; retrocheck check >&2");
    assert_eq!(sandbox.completeness(), "tt");
}

#[test]
fn a_child_of_clone_is_a_run_and_one_of_vfork_is_not() {
    let sandbox = built(
        "--record=inputs",
        r#"int main(void) {
            volatile int shared = 0;
            if (vfork() == 0) shared = 7, _exit(0);
            //@ assert seen: shared == 7;
            if (vfork() == 0) execl("/bin/true", "true", (char *)0), _exit(1);
            if (syscall(SYS_fork) == 0) shared = 8;
            while (wait(0) > 0) {}
            //@ assert is_parent: shared == 7;
        }"#,
    );
    sandbox.shell("./program");
    assert_eq!(sandbox.completeness(), "tt");
    assert_eq!(sandbox.take_verdicts(), "seen=holds seen=unreached is_parent=holds is_parent=violated");
}

#[test]
fn a_program_can_overwrite_all_its_anonymous_memory_for_a_moment() {
    let sandbox = built(
        "--record=inputs",
        r#"__attribute__((noinline)) static void invert(volatile unsigned char *from, volatile unsigned char *to) {
            for (; from < to; from++) *from = *from & 1 ? ~*from : *from ^ 255;
        }
        int main(void) {
            char line[512], access[8], device[16];
            unsigned char *from[64], *to[64];
            int count = 0;
            for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);) {
                sscanf(line, "%p-%p %7s %*s %15s", &from[count], &to[count], access, device);
                count += !strncmp(access, "rw", 2) && !strcmp(device, "00:00") && !strstr(line, "stack");
            }
            for (int i = 0; i < count; i++) invert(from[i], to[i]), invert(from[i], to[i]);
            return count == 0;
        }"#,
    );
    sandbox.shell("RETROCHECK_OFF=1 ./program; ./program");
    assert_eq!(sandbox.completeness(), "t");
}

#[test]
fn the_finished_calls_of_a_running_server_can_be_packed_and_erased() {
    let sandbox = built(
        "--record=inputs --record-fn=serve",
        r#"#include <retrocheck.h>
        void serve(const char *name) {
            retrocheck_label(name);
            //@ assert served: \true;
        }
        int main(void) {
            for (char name[40]; scanf("%39s", name) == 1; fflush(stdout)) serve(name), puts("done");
        }"#,
    );
    let script = r#"coproc ./program
        ask() { echo "$1" >&"${COPROC[1]}"; read -r <&"${COPROC[0]}"; }
        labels() { retrocheck runs --format jsonl | grep -o 'customer-[a-z]*' | xargs; }
        ask customer-one; ask customer-two; labels
        retrocheck prune --label customer-one; ask customer-three; retrocheck pack >&2; labels
        grep -rl customer-one .retrocheck || true
        rm -r .retrocheck; until [ -d .retrocheck/modules ]; do sleep 0.1; done; ask customer-four"#;
    assert_eq!(sandbox.shell(script), "customer-one customer-two\ndropped 1 of 2 runs\ncustomer-two customer-three\n");
    assert_eq!(sandbox.take_verdicts(), "served=holds");
}

#[test]
fn prune_does_not_pass_over_a_call_that_has_only_just_begun() {
    let sandbox = built(
        "--record-fn=serve",
        r#"#include <retrocheck.h>
        void serve(void) { retrocheck_label("customer"), puts("begun"), fflush(stdout), getchar(); }
        int main(void) { serve(); }"#,
    );
    let script = r#"coproc ./program; read -r <&"${COPROC[0]}"; retrocheck prune --label customer 2>&1 || echo $?"#;
    let output = sandbox.shell(script);
    assert!(output.contains("still running") && output.ends_with("2\n"), "{output}");
}

#[test]
fn a_run_ends_whole_in_the_store_that_has_replaced_its_first() {
    let main = r#"int main(void) { puts("begun"), fflush(stdout), getchar(), work(); }"#;
    let sandbox = built("", &[WORK, main].concat());
    for removal in ["rm -r .retrocheck", "mv .retrocheck old"] {
        sandbox.shell(&format!(
            r#"coproc ./program; read -r <&"${{COPROC[0]}}"; retrocheck runs; {removal}; echo >&"${{COPROC[1]}}"; wait"#
        ));
        assert_eq!((sandbox.completeness(), sandbox.take_verdicts()), ("t".into(), "counted=holds".into()));
    }
}

#[test]
fn a_family_needs_little_more_than_a_descriptor_for_each_process() {
    let main =
        "int main(void) { for (int i = 0; i < 70; i++) if (!fork()) usleep(400000), _exit(0); while (wait(0) > 0); }";
    let sandbox = built("", main);
    sandbox.shell("ulimit -n 128; ./program");
    assert_eq!(sandbox.completeness(), "t".repeat(71));
}

#[test]
fn the_recorder_fits_the_usual_limit_on_locked_memory() {
    let main = r#"#include <sys/mman.h>
    #include <sys/resource.h>
    int main(void) {
        struct rlimit usual = {8 << 20, 8 << 20};
        if (setrlimit(RLIMIT_MEMLOCK, &usual)) return work(), 0;
        setuid(65534);
        return mlockall(MCL_CURRENT | MCL_FUTURE) || (work(), 0);
    }"#;
    let sandbox = built("--record=inputs", &[WORK, main].concat());
    sandbox.shell("./program; ulimit -v 8000; ./program");
    assert_eq!(sandbox.take_verdicts(), "counted=holds counted=holds");
}

#[test]
fn the_keeper_does_not_take_a_new_namespace_from_the_program() {
    let sandbox = built("", r#"int main(void) { if (fork() == 0) printf("%d", getpid()); else wait(0); }"#);
    if !sandbox.can_unshare("--pid") {
        return eprintln!("skipped: this user cannot make a namespace");
    }
    assert_eq!(sandbox.shell("unshare --pid ./program"), "1");
    assert!(sandbox.shell("./program; retrocheck runs --format jsonl").contains("no-keeper"));
}

#[test]
fn many_libraries_with_large_thread_locals_load_and_share_one_run() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "plugin.c",
        "_Thread_local char text[4096];\n//@ ensures used: \\true;\nint use(void) { return text[0]++; }",
    );
    sandbox.write(
        "host.txt",
        r#"#include <dlfcn.h>
        int main(int count, char **names) {
            for (int i = 1; i < count; i++) ((int (*)(void))dlsym(dlopen(names[i], RTLD_NOW), "use"))();
        }"#,
    );
    sandbox.shell(&format!(
        "{CLANG} -x c host.txt -o host; retrocheck cc --record=inputs -shared -fPIC plugin.c -o plugin.so
        for copy in $(seq 60); do cp plugin.so $copy.so; done; ./host ./*.so"
    ));
    assert_eq!((sandbox.completeness(), sandbox.take_verdicts()), ("t".into(), "used=holds".into()));
}

#[test]
fn reports_say_that_they_saw_a_sample() {
    let source =
        "void serve(void) {\n//@ assert served: \\true;\n}\nint main(void) { for (int i = 0; i < 500; i++) serve(); }";
    let report = built("--record-fn=serve", source).shell("RETROCHECK_SAMPLE=5 ./program; retrocheck check");
    assert!(report.contains("sample") && !report.contains("missing"), "{report}");
}
