//! `--record-label` names each call, and cannot harm the program.

use crate::daemons::CONFINE;
use crate::support::Sandbox;

const SERVER: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
struct text { const unsigned char *data; unsigned long len; };
struct request { char *key; struct text uri; struct request *next; int id; unsigned kind : 3; char name[8]; };
static long served;
static inline const char *key_of(const struct request *r) { return r->key; }
static int depth(struct request *r) { int n = 0; for (; r; r = r->next) n++; return n; }
#define SHARD(r) ((r)->id % 2)
static __attribute__((nonnull)) int serve(struct request *r, int turn) {
    //@ assert early: turn < 1;
    served++;
    return turn == 1 ? serve(r, 9) : turn;
}
void log_in(void) {}
int main(void) {
    char *page = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(page + 4096, 4096, PROT_NONE);
    page[4094] = 'o', page[4095] = 'k';
    struct request good = {"alice", {(const unsigned char *)"/a/b HTTP", 4}, 0, -7, 5, "first"};
    struct request odd = {page + 4094, {(const unsigned char *)page + 4096, 9}, &good, 8, 1, "second"};
    struct request *requests[] = {&good, &odd, 0, (struct request *)(page + 4096), (struct request *)-3};
    for (int turn = 0; turn < 5; turn++) {
        printf("%d", serve(requests[turn], turn));
        log_in();
    }
    printf(" %ld", served);
}
"#;

fn server() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("server.c", SERVER);
    sandbox
}

/// The labels of the stored runs, which are then removed.
fn take_labels(sandbox: &Sandbox) -> String {
    let runs = sandbox.shell("retrocheck verify >&2; retrocheck runs --format jsonl; rm -r .retrocheck");
    let label = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["label"].as_str().unwrap().to_owned();
    Vec::from_iter(runs.lines().map(label)).join(" ")
}

#[track_caller]
fn labels(flags: &str) -> String {
    let sandbox = server();
    let script = format!("retrocheck cc --record-fn=serve {flags} server.c -o server; RETROCHECK_LABEL=- ./server");
    assert_eq!(sandbox.shell(&script), "09234 6");
    take_labels(&sandbox)
}

#[test]
fn text_is_read_as_far_as_it_can_be() {
    assert_eq!(labels("-O2 --record=inputs --record-label='key_of(r)'"), "alice ok - - -");
    assert_eq!(labels("-g --record-label='r->uri.data, r->uri.len'"), "/a/b - - - -");
    assert_eq!(labels("-O1 --record-label='turn < 3 ? r->next->name : \"late\"'"), "- first - late late");
}

#[test]
fn integers_come_from_members_macros_and_statics() {
    assert_eq!(labels("-O2 -g --record-label='r->id + SHARD(r)'"), "-8 8 - - -");
    assert_eq!(labels("--record-label='r->kind'"), "5 1 - - -");
    assert_eq!(labels("-O2 --record-label='served - 1ul'"), "18446744073709551615 0 2 3 4");
}

#[test]
fn no_label_is_taken_once_there_are_secrets() {
    assert_eq!(labels("--private=log_in --record-label='r->key'"), "alice - - - -");
}

#[test]
fn each_function_can_have_its_own() {
    let flags = "--record-label=turn --record-fn=log_in --record-label='\"in\"'";
    assert_eq!(labels(flags), "0 in 1 in 2 in 3 in 4 in");
}

#[test]
fn an_expression_that_could_do_harm_or_is_no_label_is_refused() {
    let sandbox = server();
    for (expression, reason) in [
        ("r->kye", "--record-label:1:4: error: no member named 'kye'"),
        ("r", "a label must be text or an integer"),
        ("r->id, 3", "must be text and its length"),
        ("served++", "it writes to memory"),
        ("getenv(r->key)", "it calls getenv()"),
        ("depth(r)", "it has a loop"),
        ("100 / turn", "it divides by"),
    ] {
        let build = format!("! retrocheck cc --record-fn=serve --record-label='{expression}' -c server.c 2>&1");
        let message = sandbox.shell(&build);
        assert!(message.contains(reason) && message.contains("serve()"), "{message}");
    }
}

#[test]
fn a_filter_that_a_library_installs_later_ends_the_reading_and_not_the_program() {
    let sandbox = Sandbox::new();
    sandbox.write("confine.c", CONFINE);
    sandbox.write(
        "main.c",
        "#include <sys/syscall.h>
        void confine(int count, ...);
        void serve(const char *key) {}
        int main(void) { serve(\"before\"); confine(1, SYS_exit_group); serve(\"after\"); }",
    );
    sandbox.shell("clang-22 -c confine.c; retrocheck cc --record-fn=serve --record-label=key main.c confine.o");
    sandbox.shell("RETROCHECK_LABEL=- ./a.out");
    assert_eq!(take_labels(&sandbox), "before -");
}
