//! An open verdict names the value that is open, the line where it was lost, and why.

use crate::support::Sandbox;

const ORDERS: &str = r#"#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void adjust(int *);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int secret;
void log_in(void) { secret = rand(); }
int main(int argc, char **argv) {
    int other = 1, fee = 3, unset[2], copy[2], age = atoi(argv[1]);
    adjust(&fee);
    memcpy(copy, &fee, sizeof fee);
    //@ assert library: copy[0] + argc == 5;
    //@ assert garbage: unset[1] == 0;
    //@ assert input: age * 2 < 100;
    log_in();
    //@ assert hidden: secret > 0;
    pthread_mutex_lock(&lock);
    adjust(&other);
    return 0;
}
"#;

fn orders(flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("library/adjust.c", "void adjust(int *number) { ++*number; }");
    sandbox.shell("clang-22 -c library/adjust.c");
    sandbox.write("orders.c", ORDERS);
    sandbox.succeed(&format!("cc {flags} --private=log_in orders.c adjust.o -o orders"));
    sandbox.record("first", "orders 30");
    sandbox
}

fn printed(sandbox: &Sandbox, arguments: &str) -> String {
    String::from_utf8_lossy(&sandbox.retrocheck(arguments).stdout).into_owned()
}

#[test]
fn check_gives_each_assertion_its_own_cause() {
    insta::assert_snapshot!(orders("").transcript("check"));
}

#[test]
fn a_build_at_inputs_is_not_told_to_record_them() {
    let sandbox = orders("--record=inputs");
    for report in ["check", "show first"].map(|arguments| printed(&sandbox, arguments)) {
        assert!(report.contains("unset[1] is open: it was never initialised"), "{report}");
        assert!(report.contains("secret was lost at orders.c:8: --private withholds it"), "{report}");
        assert!(!report.contains("--record=inputs"), "{report}");
    }
}

#[test]
fn show_names_only_the_line_that_lost_the_value() {
    let report = printed(&orders(""), "show first --only library");
    let losses = Vec::from_iter(report.lines().filter(|line| line.contains("was lost")));
    assert!(
        matches!(losses[..], [only] if only.contains("copy[0] was lost at orders.c:11: adjust() has no")),
        "{report}"
    );
}

#[test]
fn locks_and_calls_through_pointers_are_causes_and_verify_lists_them() {
    let source = r#"#include <pthread.h>
#include <stdio.h>
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int stock;
static void *restock(void *unused) { return stock++, unused; }
int main(void) {
    extern char *(*const next)(char *, int, FILE *);
    char line[8] = "old";
    next(line, sizeof line, stdin);
    //@ assert kept: line[0] == 'o';
    pthread_t thread;
    pthread_create(&thread, 0, restock, 0);
    pthread_join(thread, 0);
    stock = 2;
    pthread_mutex_lock(&lock);
    //@ assert stocked: stock == 2;
    return 0;
}
"#;
    let sandbox = Sandbox::new();
    sandbox.write("shop.c", source);
    // In its own file, the call would count as a direct one.
    sandbox.write("next.c", "#include <stdio.h>\nchar *(*const next)(char *, int, FILE *) = fgets;");
    sandbox.succeed("cc shop.c next.c -o shop");
    sandbox.shell("echo new | ./shop");
    for report in ["check", "verify"].map(|arguments| printed(&sandbox, arguments)) {
        let has = |at, why| report.lines().any(|line| line.contains(at) && line.contains(why));
        assert!(has("shop.c:9", "fgets() is called through a pointer"), "{report}");
        assert!(has("shop.c:15", "other threads"), "{report}");
    }
}
