//! Processes that leave their folder, start others, change user, or cannot write their store.

use std::os::unix::fs::MetadataExt;

use crate::support::Sandbox;

fn built(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.c", source);
    sandbox.shell("retrocheck cc -O2 main.c -o program");
    sandbox
}

#[test]
fn a_daemon_records_after_it_has_left_everything_behind() {
    let sandbox = built(
        r#"#include <sys/wait.h>
        #include <unistd.h>
        int main(void) {
            int status = 1, odd = 0;
            if (fork() > 0) return wait(&status) < 0 || status != 0;
            if (setsid() < 0 || chdir("/") != 0) return 1;
            for (int descriptor = 0; descriptor < 1024; descriptor++) close(descriptor);
            for (volatile int i = 0; i < 300000; i++) if (i % 2) odd++;
            //@ assert counted: odd == 150000;
            return dup(0) != -1;
        }"#,
    );
    sandbox.shell("./program");
    assert_eq!(sandbox.take_verdicts(), "counted=unreached counted=holds");
}

#[test]
fn each_program_that_is_started_is_a_run() {
    let sandbox = built(
        r#"#include <spawn.h>
        #include <stdlib.h>
        #include <sys/wait.h>
        #include <unistd.h>
        extern char **environ;
        int main(int argc, char **argv) {
            //@ assert first: argc == 1;
            if (argc > 1) return 0;
            pid_t child;
            char *words[] = {argv[0], "spawned", NULL};
            if (posix_spawn(&child, argv[0], NULL, NULL, words, environ) || wait(NULL) < 0) return 1;
            if (system("./program by-the-shell")) return 1;
            execl(argv[0], argv[0], "in-place", (char *)NULL);
            return 1;
        }"#,
    );
    sandbox.shell("./program");
    assert_eq!(sandbox.take_verdicts(), "first=holds first=violated first=violated first=violated");
}

#[test]
fn a_store_that_cannot_be_written_changes_nothing() {
    let sandbox = Sandbox::with_project();
    sandbox.shell("retrocheck cc main.c fee.c -o program");
    let script = "RETROCHECK_STORE=main.c/store ./program 3 2>&1; (ulimit -f 0; ./program 30 2>&1)";
    assert_eq!(sandbox.shell(script), "5\n15\n");
}

#[test]
fn a_setuid_program_records_nothing() {
    let sandbox = built("#include <sys/auxv.h>\nint main(void) { return getauxval(AT_SECURE) ? 9 : 0; }");
    if sandbox.path("program").metadata().unwrap().uid() != 0 {
        return eprintln!("skipped: only root can give a program to another user");
    }
    let outcome = sandbox.shell("chmod 777 .; chown nobody program; chmod u+s program; ./program || echo $?");
    if outcome.is_empty() {
        return eprintln!("skipped: setuid has no effect in the temporary folder");
    }
    assert_eq!(outcome, "9\n");
    assert!(!sandbox.path(".retrocheck").exists());
}
