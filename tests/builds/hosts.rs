//! Recorded code among unrecorded code that loads it, forks, jumps or switches stacks.

use crate::daemons::{HEADERS, built};
use crate::support::{CLANG, Sandbox};

const PLUG_IN: &str = "void handle(int x) {\n//@ assert seven: x != 7;\n}";

/// `host` is not recorded, and can load `a.so` and `b.so`, which are.
fn hosted(flags: &str, host: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let handle = r#"#include <dlfcn.h>
        static void handle(const char *name, int x) { ((void (*)(int))dlsym(dlopen(name, RTLD_NOW), "handle"))(x); }"#;
    sandbox.write("host.txt", [HEADERS, handle, host].join("\n"));
    sandbox.write("plugin.c", PLUG_IN);
    sandbox.shell(&format!(
        "{CLANG} -x c host.txt -o host; retrocheck cc --record=inputs {flags} -shared -fPIC plugin.c -o a.so
        cp a.so b.so; ./host"
    ));
    sandbox
}

/// `library` is not recorded.
fn linked(flags: &str, library: &str, main: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("library.txt", [HEADERS, library].concat());
    sandbox.write("main.c", [HEADERS, main].concat());
    sandbox.shell(&format!(
        "{CLANG} -c -x c library.txt -o library.o; retrocheck cc -O2 --record=inputs {flags} main.c library.o -o program
        ./program"
    ));
    sandbox
}

#[test]
fn a_forked_child_loads_another_library() {
    let host = r#"int main(void) {
        int status;
        handle("./a.so", 0);
        if (fork() == 0) handle("./b.so", 7), exit(0);
        return wait(&status) < 0 || status;
    }"#;
    assert_eq!(hosted("", host).take_verdicts(), "seven=holds seven=violated");
}

#[test]
fn a_thread_that_ends_silently_does_not_end_its_process() {
    let without_keys = r#"static void *work(void *x) { return handle("./a.so", (long)x), x; }
    int main(void) {
        pthread_key_t key;
        pthread_t thread;
        for (int i = 0; i < 32; i++) pthread_key_create(&key, 0);
        for (long x = 6; x < 8; x++) pthread_create(&thread, 0, work, (void *)x), pthread_join(thread, 0), usleep(50000);
    }"#;
    let after_unloading = r#"static void *load(void *unused) {
        void *first = dlopen("./a.so", RTLD_NOW);
        return handle("./b.so", 6), dlclose(first), unused;
    }
    int main(void) {
        pthread_t thread;
        pthread_create(&thread, 0, load, 0), pthread_join(thread, 0), usleep(50000), handle("./b.so", 7);
    }"#;
    for host in [without_keys, after_unloading] {
        assert_eq!(hosted("", host).take_verdicts(), "seven=violated");
        assert_eq!(hosted("--record-fn=handle", host).take_verdicts(), "seven=holds seven=violated");
    }
}

#[test]
fn a_child_is_a_run_though_a_fork_handler_uses_a_robust_mutex() {
    let library = "static void in_child(void) {
        pthread_mutexattr_t robust;
        pthread_mutex_t mutex;
        pthread_mutexattr_init(&robust), pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
        pthread_mutex_init(&mutex, &robust), pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex);
    }
    void open_database(void) { pthread_atfork(0, 0, in_child); }";
    let main = r"void open_database(void);
    void serve(void) {
        if (fork() > 0) wait(0);
        else {
            //@ assert in_child: \false;
        }
    }
    int main(void) { open_database(), serve(); }";
    for flags in ["", "--record-fn=serve"] {
        assert_eq!(linked(flags, library, main).take_verdicts(), "in_child=unreached in_child=violated");
    }
}

#[test]
fn calls_are_runs_again_after_unrecorded_code_has_jumped_out_of_one() {
    let library = "#include <setjmp.h>
    static jmp_buf escape;
    void fail(void) { longjmp(escape, 1); }
    void protect(void (*body)(int), int x) { if (!setjmp(escape)) body(x); }";
    let main = "void fail(void), protect(void (*)(int), int);
    void handle(int x) {
        if (x == 0) fail();
        //@ assert seven: x != 7;
    }
    __attribute__((noinline)) void deeper(int x) { volatile char room[1000] = {0}; handle(x + room[0]); }
    int main(void) { protect(handle, 0), deeper(6), deeper(7); }";
    assert_eq!(linked("--record-fn=handle", library, main).verdicts(), "seven=unknown seven=holds seven=violated");
}

/// Two clients take turns. Each waits once in `serve`, and then reads a key.
const COROUTINES: &str = r"#include <ucontext.h>
ucontext_t scheduler, clients[2];
char stacks[2][65536], keys[2][32];
__attribute__((noinline)) void fetch(char *key) { read(0, key, 10); }
void serve(int client) {
    swapcontext(&clients[client], &scheduler);
    fetch(keys[client]);
    //@ assert served: \false;
}
int main(void) {
    for (int i = 0; i < 2; i++) {
        getcontext(&clients[i]);
        clients[i].uc_stack = (stack_t){.ss_sp = stacks[1 - i], .ss_size = sizeof stacks[i]};
        clients[i].uc_link = &scheduler;
        makecontext(&clients[i], (void (*)(void))serve, 1, i);
    }
    for (int i = 0; i < 4; i++) swapcontext(&scheduler, &clients[i % 2]);
}";

#[test]
fn each_call_in_a_coroutine_is_a_run() {
    let sandbox = built("--record-fn=serve", COROUTINES);
    sandbox.shell("./program </dev/null");
    assert_eq!(sandbox.verdicts(), "served=unknown served=unknown");
}

#[test]
fn private_functions_can_return_in_any_order() {
    let stored_keys = |flags| {
        let script =
            "printf SECRET-ONESECRET-TWO | ./program; retrocheck runs >&2; grep -raoh SECRET .retrocheck | wc -l";
        built(&format!("--record=inputs {flags}"), COROUTINES).shell(script)
    };
    assert_ne!(stored_keys(""), "0\n");
    assert_eq!(stored_keys("--private=serve"), "0\n");
}
