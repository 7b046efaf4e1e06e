//! `explore`.

use insta::assert_snapshot;

use crate::fixture::{MAXIMUM, objects};
use crate::support::Sandbox;

fn with(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("it.c", source);
    sandbox
}

fn maximum() -> String {
    let contract = "/*@ requires len >= 1 && \\valid_read(a + (0 .. len - 1));
    ensures is_max: \\forall integer i; 0 <= i < len ==> \\result >= a[i];\n*/\nstatic int max";
    MAXIMUM.replace("static int max", contract)
}

fn verdict(sandbox: &Sandbox, arguments: &str, assertion: &str) -> String {
    let rows = objects(&sandbox.retrocheck(&format!("explore it.c --format jsonl {arguments}")).stdout);
    rows.iter().find(|row| row["assertion"] == assertion).unwrap()["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn the_buggy_maximum_fails_at_three_and_its_test_shows_that() {
    let sandbox = with(&maximum());
    assert_snapshot!(
        [2, 3].map(|bound| sandbox.transcript(&format!("explore it.c --function max --bound {bound}"))).join("\n\n")
    );
    sandbox.succeed("cc --record=inputs retrocheck-tests/test_is_max.c -iquote . -o test");
    sandbox.record("test", "test");
    assert_eq!(sandbox.verdicts("is_max"), ["test=violated"]);
}

#[test]
fn the_mended_maximum_is_clear_up_to_eight() {
    let text = with(&maximum().replace("a[k++]", "a[k]")).transcript("explore it.c --function max --bound 8");
    assert!(text.contains("the bound was exhausted") && text.contains("holds on 502 paths"), "{text}");
    assert!(text.ends_with("[exit status: 0]"), "{text}");
}

#[test]
fn every_avl_tree_of_five_nodes_takes_an_insertion_and_a_deletion() {
    let (sandbox, folder) = (Sandbox::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/avl"));
    sandbox.command("cp").args(["-r", &format!("{folder}/."), "."]).assert().success();
    // A key is one of the n in each of the 15 trees, or falls into one of n + 1 gaps.
    for (function, paths) in [("insert", 123), ("delete", 123)] {
        let line = format!("explore avl.c --function {function} --bound 5 --fail-on possible,unknown");
        let text = String::from_utf8(sandbox.succeed(&line).stdout).unwrap();
        assert!(text.contains(&format!("{paths} paths covered, and the bound was exhausted")), "{text}");
    }
    sandbox.shell("sed -i '/lean(node->right) < 0/d' avl.c");
    let status = |bound| sandbox.retrocheck(&format!("explore avl.c --function insert --bound {bound}")).status.code();
    assert_eq!([1, 2].map(status), [Some(0), Some(1)]);
}

#[test]
fn one_scalar_in_four_billion_and_a_crash_are_found() {
    let sandbox =
        with("//@ ensures small: \\result < 10;\nint f(int x, int y) { return x == 123456789 ? 10 : 5 / y; }\n");
    let text = sandbox.transcript("explore it.c --function f --bound 0");
    assert!(text.contains("f(123456789, ") && text.contains("f(0, 0);") && text.contains("f.no_crash"), "{text}");
    assert!(text.ends_with("[exit status: 1]"), "{text}");
}

#[test]
fn what_was_not_covered_or_confirmed_never_holds() {
    let sandbox = with(
        "#include <stdio.h>
//@ ensures short_enough: \\result < 100000;
int count(int n) { int steps = 0; while (n-- > 0) steps++; return steps; }
//@ ensures not_q: \\result != 'q';
int key(void) { return getchar(); }\n",
    );
    assert_eq!(verdict(&sandbox, "--function count --bound 1", "short_enough"), "unknown");
    assert_eq!(verdict(&sandbox, "--function key --bound 1", "not_q"), "possible");
}

#[test]
fn a_pointer_to_void_leads_to_bytes() {
    let sandbox = with(
        "/*@ requires p != \\null;
    ensures small: \\result < 500; */
int sum(const void *p) { const unsigned char *bytes = p; return bytes[0] + bytes[1]; }\n",
    );
    assert_eq!(verdict(&sandbox, "--function sum --bound 2", "small"), "violated");
}

#[test]
fn only_the_outermost_requires_is_assumed() {
    let sandbox = with(
        "//@ requires positive: x > 0;\nint g(int x) { return x; }\n//@ requires x >= 0;\nint f(int x) { return g(x); }\n",
    );
    assert_eq!(verdict(&sandbox, "--function f --bound 0", "positive"), "violated");
}

#[test]
fn mistakes() {
    let sandbox = with("//@ requires x > 0 && x < 0;\nint f(int x) { return x; }\n");
    let lines = ["it.c --function f", "it.c --function g", "absent.c --function f"];
    assert_snapshot!(lines.map(|line| sandbox.transcript(&format!("explore {line} --bound 2"))).join("\n\n"));
}

#[test]
fn an_example_avoids_the_values_that_a_switch_has_ruled_out() {
    let sandbox = with(
        "//@ ensures known: \\result;\nint f(char c) { switch (c) { case 0: case 1: case 3: case 2: case 9: return 1; } return 0; }\n",
    );
    let text = sandbox.transcript("explore it.c --function f --bound 0");
    assert!(text.contains("    f(4);"), "{text}");
}

#[test]
fn pointers_may_overlap_and_link_in_any_way() {
    let sandbox = with(
        r"//@ requires \valid(to + (0 .. 1)) && \valid_read(from + (0 .. 1)); ensures copies: to[1] == \old(from[1]);
void copy(int *to, const int *from) { to[0] = from[0]; to[1] = from[1]; }
struct record { int size; struct record *previous; };
//@ requires \valid(out) && \valid_read(r); ensures kept: r->size == \old(r->size);
void clear(int *out, const struct record *r) { *out = 0; }
//@ requires \valid(r) && \valid(s); ensures apart: \result == 1;
int mark(struct record *r, const struct record *s) { r->size = 1; ((struct record *)s)->size = 2; return r->size; }
//@ requires \valid(r); ensures no_loop: \result;
int ends(struct record *r) { return r->previous != r; }
//@ predicate is_list(struct record *r) = r == \null || is_list(r->previous);
//@ requires is_list(r); ensures few: \result < 3;
int count(struct record *r) { int n = 0; for (; r; r = r->previous) n++; return n; }
//@ ensures counted: \result >= 0;
int walk(struct record *r) { int n = 0; for (; r; r = r->previous) n = 1; return n; }
//@ predicate holds(struct record *all, integer n) = \valid(all + (0 .. n - 1));
//@ requires 0 < n && holds(r, n); ensures single: \result == 1;
int length(struct record *r, int n) { return r->size = n; }
",
    );
    let text = sandbox.transcript("explore it.c --function copy --bound 3");
    assert!(text.contains("copy(from + 1, from);"), "{text}");
    assert_eq!(verdict(&sandbox, "--function copy --bound 2", "copies"), "violated");
    for (function, assertion) in
        [("clear", "kept"), ("mark", "apart"), ("ends", "no_loop"), ("count", "few"), ("length", "single")]
    {
        assert_eq!(verdict(&sandbox, &format!("--function {function} --bound 3"), assertion), "violated", "{function}");
    }
    let status = |function| sandbox.retrocheck(&format!("explore it.c --function {function} --bound 2")).status.code();
    assert_eq!(["count", "walk"].map(status), [Some(0), Some(3)]);
}

#[test]
fn a_fault_in_a_division_or_a_library_call_is_found_or_left_open() {
    let sandbox = with(
        r#"#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
//@ requires b != 0;
int divide(int a, int b) { return a % b; }
int format(int n) { char text[11]; return sprintf(text, "%d", n); }
int fits(int n) { char text[12]; fprintf(stderr, "%d\n", n); return sprintf(text, "%d", n) + isdigit(text[0] & 127); }
//@ requires 0 < n && \valid(buffer + (0 .. n - 1));
int unended(char *buffer, int n) { return strlen(buffer); }
//@ requires valid_read_string(s);
int ended(const char *s) { char copy[3]; return strlen(strcpy(copy, s)); }
int fill(void) { char text[4]; return read(0, text, 8); }
//@ requires n == 1 || n == 1 << 30;
int huge(int n) { char text[n]; return text[0] = 1; }
//@ requires \valid(to + (0 .. 1)) && \valid(from + (0 .. 1));
void copy(int *to, int *from) { memcpy(to, from, 2 * sizeof *to); }
int literal(int n) { char *text = "ab"; return n == 7 ? *strcpy(text, "c") : 0; }
"#,
    );
    let status = |function| sandbox.retrocheck(&format!("explore it.c --function {function} --bound 2")).status.code();
    assert_eq!(["divide", "format", "fits", "unended", "ended", "fill"].map(status), [1, 1, 0, 1, 0, 3].map(Some));
    assert_eq!(["huge", "literal", "copy"].map(status), [1, 1, 3].map(Some));
}

#[test]
fn a_function_is_cleared_only_for_every_value_of_its_globals() {
    let sandbox = with(
        r"static int calls, limit = 10, table[2] = {1, 2}, *kept;
int total;
void set(int n, int *p) { limit = n, kept = p; }
//@ ensures \result > 0;
int counted(int n) { calls++; return table[n & 1]; }
//@ ensures \result <= 10;
int capped(int n) { return n < limit ? n : limit; }
//@ requires limit <= 10; ensures \result <= 10;
int required(int n) { return capped(n); }
//@ ensures \result < 10;
int broken(int n) { return capped(n); }
//@ requires \valid(p); ensures *p == 1;
void through(int *p) { *p = 1; if (kept) *kept = 2; }
//@ requires \valid(p); ensures *p == 1;
void beside(int *p) { *p = 1; total = 2; }
",
    );
    let status = |function| sandbox.retrocheck(&format!("explore it.c --function {function} --bound 1")).status.code();
    assert_eq!(
        ["counted", "capped", "required", "broken", "through", "beside"].map(status),
        [0, 3, 0, 1, 3, 3].map(Some)
    );
    let text = sandbox.transcript("explore it.c --function capped --bound 1");
    assert!(text.contains("left out: other values of `limit`"), "{text}");
}

#[test]
fn a_function_is_not_cleared_by_the_luck_of_fresh_inputs() {
    let sandbox = with(
        r"//@ requires \valid(out); ensures \initialized(out);
void forgets(int *out, int n) { if (n) *out = 1; }
//@ requires \valid(out); ensures \initialized(out);
void forgets_flag(_Bool *out, int n) { if (n) *out = 1; }
//@ requires \valid(out); ensures \initialized(out);
void forgets_link(int **out, int n) { if (n) *out = 0; }
//@ requires \valid(out) && \initialized(in); ensures \initialized(out) && \initialized(in);
void fills(int *out, const int *in, int n) { *out = n ? n : *in; }
//@ ensures \result == 0;
int misaligned(const unsigned char *p) { return (unsigned long)p & 3; }
//@ ensures \result == 0;
int aligned(const int *p) { return (unsigned long)p & 3; }
//@ ghost int opened = 0;
//@ ensures opened == 1;
void first(void) { /*@ ghost opened++; */ }
//@ requires opened == 0; ensures opened == 1;
void only_first(void) { /*@ ghost opened++; */ }
",
    );
    let status = |function| sandbox.retrocheck(&format!("explore it.c --function {function} --bound 1")).status.code();
    assert_eq!(["forgets", "forgets_flag", "forgets_link", "misaligned", "first"].map(status), [Some(3); 5]);
    assert_eq!(["fills", "aligned", "only_first"].map(status), [Some(0); 3]);
}

#[test]
fn inputs_that_cannot_be_made_are_not_quietly_pruned() {
    let sandbox = with(
        r"//@ requires 0 <= n && \valid_read(end + (-n .. 0)); ensures \result == 0;
int behind(const int *end, int n) { return n; }
//@ requires 0 < n && \valid_read(a + n - 1); ensures \result > 0;
int last(const int *a, int n) { return n; }
//@ requires key == \null || \valid_read(key + (0 .. 15)); ensures \result == 0;
int optional(const unsigned char *key) { return key != 0; }
struct message { int length; char data[1]; };
//@ requires \valid(m) && \valid(m->data + (0 .. m->length - 1)); ensures \result < 5;
int flexible(struct message *m) { return m->length; }
union either { _Bool flag; unsigned char byte; };
//@ ensures \result < 2;
int punned(union either it) { return it.byte; }
",
    );
    let status = |function| sandbox.retrocheck(&format!("explore it.c --function {function} --bound 2")).status.code();
    assert_eq!(["behind", "last", "optional", "flexible", "punned"].map(status), [3, 0, 3, 3, 3].map(Some));
}

#[test]
fn an_access_that_leaves_a_member_is_not_cleared() {
    let sandbox = with(
        r#"#include <stdio.h>
#include <string.h>
struct user { char name[2]; char note[4]; int id[4]; };
static struct user last;
static char *end(char *text, int n) { return text + n; }
//@ requires \valid(u) && 0 <= i <= 2;
void indexed(struct user *u, int i) { u->name[i] = 0; }
//@ requires \valid(u) && 0 <= i <= 2;
void handed_on(struct user *u, int i) { char *at[1] = {end(u->name, i)}; *at[0] = 0; }
//@ requires valid_read_string(s);
void copied(const char *s) { struct user u; strcpy(u.name, s); }
void first(char c) { sprintf(last.name, "%d", c); }
void second(char c) { sprintf(last.note, "%d", c); }
//@ requires 0 <= i <= 2;
void row(int i) { int matrix[2][2]; matrix[0][i] = 0; }
//@ requires \valid(u) && 0 <= i < 2;
void fits(struct user *u, int i) {
    int matrix[2][2];
    *end(u->name, i) = matrix[1][i] = 0;
    sprintf(u->note, "%d", i);
    memset(u, 0, sizeof *u);
}
"#,
    );
    let status = |function| sandbox.retrocheck(&format!("explore it.c --function {function} --bound 2")).status.code();
    assert_eq!(["indexed", "handed_on", "copied", "first", "second", "row"].map(status), [Some(3); 6]);
    assert_eq!(status("fits"), Some(0));
}

#[test]
fn each_pointer_may_be_as_large_and_as_constant_as_its_requires_allows() {
    let sandbox = with(
        r"#include <string.h>
//@ requires \valid_read(p);
void stores(int *p) { *p = 0; }
//@ requires valid_read_string(s);
void clears(char *s) { memset(s, 0, strlen(s)); }
//@ requires \valid_read(p); ensures \valid(p);
void promises(int *p) {}
//@ requires \valid_read(from) && \valid_read(to); requires \valid(to);
void moves(int *to, int *from) { *to = *from; }
struct context { int state[8]; };
//@ requires \valid(c) && (key == \null || \valid_read(key + (0 .. 15))); ensures \result == 0;
int keyed(struct context *c, const short *key) { return key != 0; }
//@ requires a == \null || \valid(a + 5); ensures \result == 0;
int sixth(int *a) { return a != 0; }
//@ requires \valid(c) && \valid(c->state + (0 .. 7)) && \valid(pair + (0 .. 1));
void within(struct context *c, int *pair) { pair[1] = c->state[7]; }
",
    );
    let status = |function| sandbox.retrocheck(&format!("explore it.c --function {function} --bound 2")).status.code();
    assert_eq!(["stores", "clears", "promises", "keyed", "sixth"].map(status), [Some(3); 5]);
    assert_eq!(["moves", "within"].map(status), [Some(0); 2]);
}

#[test]
fn frames_that_fit_the_stack_one_by_one_may_overflow_it_together() {
    let sandbox = with(
        r"static int down(int n) { char page[500000]; page[0] = 1; return n ? down(n - 1) + page[0] : 0; }
int deep(void) { return down(40); }
int shallow(void) { return down(4) + down(4) + down(4) + down(4); }
void repeated(void) { for (int n = 500000; n < 500040; n++) { char page[n]; page[0] = 1; } }
",
    );
    let status = |function| sandbox.retrocheck(&format!("explore it.c --function {function} --bound 0")).status.code();
    assert_ne!(status("deep"), Some(0));
    assert_eq!(["shallow", "repeated"].map(status), [Some(0); 2]);
}

/// Checks the exit status of each function's exploration.
fn assert_statuses(sandbox: &Sandbox, status: i32, functions: &str) {
    let differs = |function: &&str| {
        sandbox.retrocheck(&format!("explore it.c --function {function} --bound 2")).status.code() != Some(status)
    };
    assert_eq!(Vec::from_iter(functions.split(' ').filter(differs)), [""; 0], "not {status}");
}

#[test]
fn every_pointer_keeps_to_its_member() {
    let sandbox = with(
        r#"#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
struct link { struct link *next; };
struct user { char name[2], note[2]; int x, y; struct link link; };
struct text { int length; char letters[]; };
static struct user first = {"a"}, all[2];
static char rows[2][2];
static void put(char *text, int i) { text[i] = 0; }
static void put_later(int i, ...) { va_list list; va_start(list, i); put(va_arg(list, char *), i); }
int read_by_call(void) { struct user u = {"ab", "c"}; return strlen(u.name); }
int compared(void) { struct user u = {"ab", "c"}; return memcmp(u.name, "abc", 3); }
void found(void) { struct user u = {"a"}; put(strchr(u.name, 'a'), 2); }
void scalar(void) { struct user u; (&u.x)[1] = 0; }
void widened(void) { struct user u; memset(&u.x, 0, 8); }
void global(void) { put(first.name, 2); }
void constant(void) { first.name[3] = 0; }
void whole(void) { memset(first.name, 0, sizeof first); }
void element(void) { put(all[0].name, 2); }
void local(void) { static struct user u; put(u.name, 2); }
void row(void) { char names[2][2]; strcpy(names[0], "ab"); }
void global_row(void) { put(rows[0], 2); }
void copied(void) { struct user u; struct { char *at; long n; } a = {u.name}, b; b = a; put(b.at, 2); }
void variadic(void) { struct user u; put_later(2, u.name); }
int container(void) {
    struct user u = {0}, copy;
    struct user *outer = (struct user *)((char *)&u.link - offsetof(struct user, link));
    copy = *outer;
    return outer->x + copy.y;
}
void reset(void) { memset(&first, 0, sizeof first); memset(all, 0, sizeof all); memset(rows, 0, sizeof rows); }
void walk(void) {
    for (struct user *u = all; u < all + 2; u++) put(u->note, 1), u->y = first.y;
    put(first.name, 1), put(rows[1], 1), rows[0][1] = all[1].name[1];
}
void flexible(void) { struct text *t = malloc(sizeof *t + 3); strcpy(t->letters, "ab"); free(t); }
"#,
    );
    assert_statuses(&sandbox, 3, "read_by_call compared found scalar widened global constant whole element local");
    assert_statuses(&sandbox, 3, "row global_row copied variadic");
    assert_statuses(&sandbox, 0, "container reset walk flexible");
}

#[test]
fn an_overlap_that_takes_a_cast_is_named_where_it_could_matter() {
    let sandbox = with(
        r"#include <stdio.h>
#include <stdlib.h>
struct point { int x, y; };
struct shape { short kind; long area; };
struct node { struct node *next; int key; };
struct list { struct node *head; };
static const struct point origin;
long total;
//@ requires \valid(a) && \valid(b); ensures \result == 1;
int punned(int *a, float *b) { *a = 1; *b = 0; return *a; }
//@ requires \valid(a) && \valid(b); ensures *b == \old(*b);
void promised(int *a, long *b) { *a = 1; }
//@ requires \valid(p) && \valid(s); ensures \result == 0;
int in_place(struct point *p, struct shape *s) { return (void *)p == s; }
//@ requires \valid(a + (0 .. 1)) && \valid(b) && \separated(a, b); ensures a[1] == 1;
void partly(int *a, short *b) { a[1] = 1; *b = 0; }
//@ requires \valid(a) && \valid(b) && (n || \separated(a, b)); ensures *a == 1;
void perhaps(int *a, short *b, int n) { *a = 1; *b = 0; }
//@ requires \valid(l) && \valid(n); ensures l->head == n;
void sentinel(struct list *l, struct node *n) { l->head = n; n->next = 0; }
//@ requires \valid(p); ensures *p == 1;
void global(int *p) { *p = 1; total = 2; }
//@ ensures \result == 0;
int is_origin(const struct point *p) { return p == &origin; }
//@ ensures \result == 0;
int has_failed(void *p) { return p == (void *)-1; }
void frees_anything(void) { char *p; free(p); }
void prints_anywhere(void) { FILE *f; fputc('a', f); }

//@ requires \valid(a) && \valid(b); ensures *a == \old(*b);
void in_order(long *a, int *b) { *a = *b; }
/*@ requires 0 <= n && \valid(a + (0 .. n - 1)) && \valid(b + (0 .. n - 1));
    requires \separated(a + (0 .. n - 1), b + (0 .. n - 1));
    ensures \forall integer i; 0 <= i < n ==> a[i] == b[i]; */
void apart(long *a, int *b, int n) { for (int i = 0; i < n; i++) a[i] = b[i]; }
//@ requires \valid(out) && \valid(p); ensures *out == p->x;
void member(int *out, struct point *p) { *out = p->x; }
//@ requires \valid(p) && \separated(p, &total); ensures *p == 1;
void beside(int *p) { *p = 1; total = 2; fputc('a', stderr); }
",
    );
    assert_statuses(&sandbox, 3, "punned promised in_place partly perhaps sentinel global is_origin has_failed");
    assert_statuses(&sandbox, 3, "frees_anything prints_anywhere");
    assert_statuses(&sandbox, 0, "in_order apart member beside");
    let text = sandbox.transcript("explore it.c --function punned --bound 1");
    assert!(text.contains("left out: inputs in which `a` and `b` overlap by a cast"), "{text}");
}

#[test]
fn constants_fixed_reads_and_streams_are_heeded() {
    let sandbox = with(
        r#"#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
struct big { long a[5]; };
struct flags { int a : 2, b : 3; };
static void set(int *p) { *p = 2; }
static struct big make(int n) { struct big b = {{n}}; b.a[1] = 1; return b; }
static long changes(const struct big b) { return *(long *)&b.a[0] = 1; }
int is_wide(const int *a) { return a[7] == 1; }
int scalar(int n) { const int c = n; *(int *)&c = 2; return c; }
int late(void) { const int c; *(int *)&c = 2; return c; }
int parameter(const int n) { *(int *)&n = 2; return n; }
int by_callee(int n) { const int a[2] = {n, 1}; set((int *)a); return a[0]; }
long copy(int n) { return changes(make(n)); }
//@ requires k ==> a[7] == 0; ensures !k;
void reads(int *a, int k) {}
//@ requires k ==> \forall integer i; 0 <= i < 8 ==> a[i] == 0; ensures !k;
void reads_all(int *a, int k) {}
//@ requires k ==> is_wide(a); ensures !k;
void calls(int *a, int k) {}
//@ requires \valid_read(p) && (k ==> \valid(p));
void writes(int *p, int k) { *p = 0; }
void number(long n) { if (n) fputc('a', (FILE *)n); }
void beside(void) { fputc('a', stderr + 1); }
int foreign(int i) { return (&optind)[i]; }

long initialises(const int n) {
    long total = 0;
    for (int i = 0; i < 2; i++) {
        const int a[20] = {n, i ? n : 1}, most = ({ int b = n; b > i ? b : i; }), *const p = &n;
        const struct flags f = {n, i};
        const struct big b = make(n);
        total += a[1] + most + *p + f.b + b.a[1];
    }
    return total;
}
//@ requires \valid(a + (0 .. n - 1)) && \forall integer i; 0 <= i < n - 2 ==> a[i + 2] >= a[i];
void ascends(int *a, int n) {}
//@ requires \valid_read(p) && (k ==> \valid(p));
void writes_if(int *p, int k) { if (k) *p = 0; }
void prints(int n) { FILE *out = n ? stdout : stderr, **at = &out; puts(""); fputc(optind, *at); fflush(stdout); }
"#,
    );
    assert_statuses(
        &sandbox,
        3,
        "scalar late parameter by_callee copy reads reads_all calls writes number beside foreign",
    );
    assert_statuses(&sandbox, 0, "initialises ascends writes_if prints");
}

#[test]
fn an_object_is_only_what_the_requires_demands() {
    let sandbox = with(
        r"#include <errno.h>
#include <stdlib.h>
#include <string.h>
struct node { struct node *next; };
//@ requires \valid(p);
void frees(int *p) { free(p); }
//@ requires \freeable(p) || k;
void may_free(int *p, int k) { free(realloc(p, 8)); }
//@ requires \valid_read(p) && (\valid(p) || k);
void either(int *p, int k) { *p = 1; }
//@ requires \valid_read(p) && (k ==> \valid(p)); ensures \valid(p);
void implied(int *p, int k) {}
//@ requires \valid(p); ensures \freeable(p);
void block(int *p) {}
//@ requires \valid(p); ensures \offset(p) == 0;
void start(int *p) {}
//@ requires \valid(p); ensures !\valid(p - 1);
void before(int *p) {}
//@ requires \valid(p); ensures *p == \old(*p);
void fails(int *p) { errno = 5; }

//@ predicate has_two(char *p) = \valid_read(p + (0 .. 1));
//@ requires has_two(p);
int by_predicate(char *p) { return strlen(p); }
//@ requires 1 <= n <= 2 && \forall integer i; 0 <= i < n ==> \valid(p + i);
int by_quantifier(char *p, int n) { return strlen(p); }
//@ requires \valid(p) && \valid(p + 2); ensures p[2] == 0;
void last(char *p) {}

//@ requires p == \null || \freeable(p);
void frees_block(int *p) { free(p); }
//@ requires \valid(n);
void frees_node(struct node *n) { free(n); }
//@ requires \valid(p) || p == \null; ensures p != \null ==> \valid(p);
void optional(int *p) { if (p) *p = 1; }
//@ requires \valid(p); ensures \base_addr(\result) == \base_addr(p) && \offset(\result) == \offset(p) + 4;
int *next(int *p) { return p + 1; }
//@ requires \valid(p);
int string(char *p) { return strlen(p); }
",
    );
    assert_statuses(&sandbox, 3, "frees may_free either implied block start before fails by_quantifier");
    assert_statuses(&sandbox, 1, "by_predicate last");
    assert_statuses(&sandbox, 0, "frees_block frees_node optional next string");
}

#[test]
fn variable_arguments_must_be_those_that_were_passed() {
    let sandbox = with(
        r#"#include <stdarg.h>
#include <stdio.h>
static double sum(int integers, int floats, ...) {
    va_list list;
    double total = 0;
    va_start(list, floats);
    while (integers--) total += va_arg(list, int);
    while (floats--) total += va_arg(list, double);
    return total;
}
void few(void) { sum(3, 0, 1, 2); }
void few_on_stack(void) { sum(7, 0, 1, 2, 3, 4, 5, 6); }
void no_float(void) { sum(0, 1, 1); }
void misprints(void) { char text[2]; sprintf(text, "%ld", 0.0); }
void enough(void) { sum(6, 1, 1, 2, 3, 4, 5, 6, 0.5); sum(1, 0, 1, 2); }
"#,
    );
    assert_statuses(&sandbox, 3, "few few_on_stack no_float misprints");
    assert_statuses(&sandbox, 0, "enough");
}

#[test]
fn a_failure_counts_only_if_its_input_certainly_meets_the_requires() {
    let sandbox = with(
        r"static int is_even(int n) { return n % 2 == 0; }
//@ requires is_even(n); ensures n != 1;
void never_compiled(int n) {}
//@ requires \sqrt(n) < 2; ensures n != 100;
void unsupported(int n) {}
//@ requires x * x >= 0; ensures n != 1;
void settled_by_the_test(double x, int n) {}
",
    );
    assert_statuses(&sandbox, 3, "never_compiled unsupported");
    assert_statuses(&sandbox, 1, "settled_by_the_test");
}
