//! Finding annotations, which needs no build.

use crate::project::Project;

#[test]
fn names_and_comment_forms() {
    let project = Project::new();
    let text = "\u{feff}//@{\r\n/*@{*/ /*@null@*/ /*@-nullret@*/ /*@ unused @*/ //@todo tidy up\r\n//@@@@@@\r\n\
        const char *s = \"//@ assert in_string: 0;\"; // //@ assert in_comment: 0;\r\n\
        int main(void) {\r\n\
        \t//@ assert 1;\r\n\
        \t//@ assert first: tag: 1 <\r\n\t//@    2; // why\r\n\t//@ assert 3;\r\n\
        \t/*@ assert a: \\forall integer i;\r\n\t  @   i;\r\n\t  @ assert b: '@' == 64;\r\n\t  @*/\r\n\
        }\r\n//@}\r\n";
    project.write("my fïle.c", [text.as_bytes(), b"/* caf\xe9 */"].concat());
    let spec = retrocheck_spec::read(&[project.path("my fïle.c")]).unwrap();
    let found: Vec<_> =
        spec.assertions().iter().map(|each| (each.name.as_str(), each.line, each.text.as_str())).collect();
    let expected = [
        ("main.assert", 6, "1"),
        ("first", 7, "1 < 2"),
        ("main.assert#2", 9, "3"),
        ("a", 10, "\\forall integer i; i"),
        ("b", 12, "'@' == 64"),
    ];
    assert_eq!(found, expected);
    assert!(spec.warnings().is_empty());
}

#[test]
fn folders_are_walked_and_a_file_counts_once() {
    let project = Project::new();
    for (file, name) in [("a.c", "a"), ("deep/b.h", "b"), (".git/c.c", "c"), ("d.txt", "d")] {
        project.write(file, format!("void f(void) {{ /*@ assert {name}: 1; */ }}"));
    }
    let spec = retrocheck_spec::read(&[project.path(""), project.path("deep/../a.c")]).unwrap();
    assert_eq!(spec.assertions().iter().map(|each| &each.name).collect::<Vec<_>>(), ["a", "b"]);
    let missing = retrocheck_spec::read(&[project.path("gone.c")]).unwrap_err();
    assert_eq!(project.show(&missing), "error: cannot read gone.c: No such file or directory (os error 2)\n");
}

#[test]
fn other_clauses_are_named_and_stop_nothing() {
    let project = Project::new();
    project.write(
        "a.c",
        "/*@ axiomatic A {
      logic integer count{L}(int *a) reads a[0 .. 2];
      predicate small(integer x) = x < 3;
      axiom x: \\forall int *a; count(a) >= 0;
    }
    inductive even{L}(integer n) { case zero{L}: even(0); }
    lemma trivial: 1 < 2;
    type colour = Red | Green; */
/*@ terminates *a >= 0;
    assigns *a \\from *a;
    exits \\false; */
void f(int *a) {
    //@ assert axiomatic: count(a) > 0;
    //@ assert inductive: even(*a);
    //@ assert typed: *a == Red;
    //@ assert defined: small(*a);
    //@ loop pragma UNROLL 2;
    while (*a) --*a;
}
",
    );
    insta::assert_snapshot!(project.show(project.read("a.c").warnings()));
    let expected = ["Return(SourceFunctionId(0))", "unresolved", "unresolved", "unresolved", "0: while (*a) --*a;"];
    assert_eq!(project.outcomes("a.c", &[&project.build(&["a.c"])]), [expected]);
}

#[test]
fn mistakes_in_syntax_and_position() {
    let project = Project::new();
    project.write(
        "a.c",
        "//@ assert outside: 1;
int f(int x) {
    //@ asert x > 0;
    //@ assert unfinished: x > 0
    //@ assert twice: x;
    //@ assert twice: (x > 1;
    //@ assert x++ > 0;
    //@ assert 0 < x > 1;
    //@ assert \\foral integer i; i;
    //@ assert 09 > 1e99999;
    //@ assert x == '\\q';
    //@ assert x # include \"\x1b[2J\";
    int y = x + /*@ assert inside: x; */ 1;
    if (x) y++;
    //@ assert before_else: x;
    else y--;
#define CHECK /*@ assert in_macro: x; */
    return y;
}
",
    );
    insta::assert_snapshot!(project.show(&retrocheck_spec::read(&[project.path("a.c")]).unwrap_err()));
}
