//! What expressions mean, and the messages for those that mean nothing.

use retrocheck_spec::typed::{Connective, Conversion, Expr, Kind, Operator, Quantifier, Relation};

use crate::printer::print;
use crate::project::Project;

const PRELUDE: &str = "#include <errno.h>
#include <float.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#define LIMIT 10
#define SQUARE(n) ((n) * (n))
#define BROKEN (missing_name + 1)
#define JOIN(a, b) a##b
enum colour { RED, GREEN = 5 };
typedef struct node {
    struct node *next;
    union { int whole; unsigned char bytes[4]; };
    unsigned mode : 3;
    int delta : 7;
    short rows[2][3];
} node;
int total;
int f(int x, int y, int n, double d, int *a, node *p, node s) {
    int vla[n];
";

fn project(conditions: &[&str]) -> Project {
    let assertions: String = conditions.iter().map(|condition| format!("    //@ assert {condition};\n")).collect();
    let project = Project::new();
    project.write("f.c", format!("{PRELUDE}{assertions}    return vla[0];\n}}\n"));
    project
}

fn meanings(conditions: &[&str]) -> String {
    let project = project(conditions);
    let build = project.build(&["f.c"]);
    let bound = project.bind("f.c", &[&build]).unwrap_or_else(|mistakes| panic!("{mistakes}")).remove(0);
    assert_eq!(bound.bindings.len(), conditions.len());
    let function = build.units[0].source.functions.last().unwrap();
    let lines = conditions.iter().zip(bound.bindings).map(|(condition, binding)| match binding.unresolved {
        Some(unresolved) => format!("{condition}\n    unknown: {unresolved}\n"),
        None => format!("{condition}\n    {}\n", print(&binding.sites[0].condition, function)),
    });
    lines.collect()
}

#[test]
fn operators() {
    insta::assert_snapshot!(meanings(&[
        "x + y * 2 << 1 < n",
        "x & 1 == 0",
        "x ==> y ==> n <==> !x || y ^^ n && x",
        "0 <= x < y == n",
        "x ? d > 0 : y ? \\true : \\false",
        "(unsigned char)x == -x % 3 && ~x != (x --> y)",
        "(int)d + (float)x > 0x1.8p1 + 0.1f + 1e-2",
        "(bool)x == (x, 'a' + '\\377' + 010 + 0b11 + 1ul)",
        "\"hi\\n\"[x] == *\"é\" && sizeof \"hi\" \"!\" == 4",
        "\\let m = x + 1; \\let t = s; m > t.whole",
        "¬(x ≤ y) ∧ x ≢ 1 ⇒ (named: x ≡ 2 ∨ x ≥ −1)",
    ]));
}

#[test]
fn memory() {
    insta::assert_snapshot!(meanings(&[
        "a[x] == *(a + 1) && 2[a] == *(a - y)",
        "p->next->bytes[1] == s.whole",
        "p->mode == s.delta",
        "p->rows[x][y] == total",
        "p != \\null && p->next == 0 && &s != p && &a[2] - a == 2",
        "(uintptr_t)p % 8 == 0 && *(const char *)a == ((node *)x)->mode",
        "sizeof(node) + sizeof p->rows[0] + sizeof(int *[3]) + sizeof(x + 1L) == sizeof(long double)",
        "vla[x] == GREEN && (x ? s : *p).whole",
    ]));
}

#[test]
fn macros() {
    insta::assert_snapshot!(meanings(&[
        "p != NULL && x < INT_MAX && y < UINT64_MAX && true",
        "errno == ERANGE || x == EOF",
        "offsetof(struct node, rows[1][1]) == SQUARE(LIMIT)",
        "\\forall size_t i; i < LIMIT ==> a[JOIN(i,)] > 0 && \\true",
        "d > DBL_EPSILON",
        "JOIN(_Pra, gma)(\"clang __debug crash\")",
    ]));
}

#[test]
fn quantifiers() {
    insta::assert_snapshot!(meanings(&[
        "\\forall integer i; 0 <= i < n ==> a[i]",
        "\\exists int i; i >= 0 && i < n && a[i]",
        "∀ ℤ i, j; 0 <= i <= j < n ==> a[i] <= a[j]",
        "\\forall integer j; \\forall integer i; 0 <= i < n ==> 0 <= j < a[i] ==> j",
        "\\forall integer i; p != \\null && 0 <= i < p->whole ==> a[i]",
        "\\forall unsigned i; -5 <= i <= x + y ==> i",
        "\\forall unsigned char c; c != x",
        "\\forall unsigned i; i < n && a[i] ==> i < 3",
        "\\forall integer i; i >= 0 ==> i > x && i * x >= 0",
        "\\forall integer i; a[i] && 0 <= i < p->whole ==> i",
        "\\forall real r; 0 <= r <= 1 ==> r * r <= r",
    ]));
}

#[test]
fn valid_acsl_that_is_not_checked() {
    insta::assert_snapshot!(meanings(&[
        "\\sqrt(d) < 2",
        "\\dangling(&p)",
        "s == *p",
        "sizeof vla > 0",
        "(0 .. n) == (0 .. x)",
        "\\at(total, Init) == 0",
        "x == __LINE__",
    ]));
}

#[test]
fn mistakes_come_all_at_once() {
    let project = project(&[
        "totl > 0",
        "p->nxt == lenght",
        "p.whole > 0",
        "*x > 0",
        "d % 2 == 0",
        "a == 5",
        "(uint8t)x == 0",
        "s > 0",
        "SQUARE(1, 2) > 0",
        "x < BROKEN",
        "x < LIMIT +",
        "x = 1",
    ]);
    let build = project.build(&["f.c"]);
    insta::assert_snapshot!(project.bind("f.c", &[&build]).unwrap_err());
}

/// Evaluates a tree without memory. With `wide`, each quantifier ignores its bounds and tries a wide range.
fn evaluate(expr: &Expr, variables: &mut [i64; 2], wide: bool) -> i64 {
    let mut of = |operand: &Expr| evaluate(operand, variables, wide);
    match &expr.kind {
        Kind::Integer(value) => value.try_into().unwrap(),
        Kind::Variable(id) => variables[id.0 as usize],
        Kind::Not(operand) => 1 - of(operand),
        Kind::Negate(operand) => -of(operand),
        Kind::Convert(Conversion::BoolToInteger, operand) => of(operand),
        Kind::Logic(Connective::And, left, right) => of(left) & of(right),
        Kind::Logic(Connective::Implies, left, right) => (1 - of(left)) | of(right),
        Kind::Compare(Relation::Less, left, right) => (of(left) < of(right)).into(),
        Kind::Compare(Relation::LessOrEqual, left, right) => (of(left) <= of(right)).into(),
        Kind::Compare(Relation::Greater, left, right) => (of(left) > of(right)).into(),
        Kind::Compare(Relation::Equal, left, right) => (of(left) == of(right)).into(),
        Kind::Arithmetic(Operator::Add, left, right) => of(left) + of(right),
        Kind::Arithmetic(Operator::Subtract, left, right) => of(left) - of(right),
        Kind::Arithmetic(Operator::Multiply, left, right) => of(left) * of(right),
        Kind::Arithmetic(Operator::Divide, left, right) => of(left) / of(right),
        // Counts the witnesses, so that a bound that cuts off even one shows.
        Kind::Quantified { quantifier: Quantifier::Exists, variable, low, high, body } => {
            let range = if wide { -40..=40 } else { of(low).max(-40)..=of(high).min(40) };
            let witnesses = range.map(|value| {
                variables[variable.id.0 as usize] = value;
                evaluate(body, variables, wide)
            });
            witnesses.sum()
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn bounds_never_cut_off_a_value_that_the_guard_admits() {
    let mut random = fastrand::Rng::with_seed(7);
    let terms =
        ["i", "j", "-i", "i + 2", "3 - j", "2 * i + 1", "j * 3", "i - j", "i + j", "i * i", "j / 2", "-7", "0", "9"];
    let mut fact = || {
        let (left, right) = (random.choice(terms).unwrap(), random.choice(terms).unwrap());
        let negation = random.choice(["", "", "!"]).unwrap();
        format!("{negation}({left} {} {right})", random.choice(["<", "<=", ">", "<", "=="]).unwrap())
    };
    let conditions: Vec<String> = (0..300)
        .map(|_| {
            format!("\\exists integer i, j; {} && {} && {} && -20 <= i < 20 && -20 <= j < 20", fact(), fact(), fact())
        })
        .collect();
    let project = project(&conditions.iter().map(String::as_str).collect::<Vec<_>>());
    let bound = project.bind("f.c", &[&project.build(&["f.c"])]).unwrap().remove(0);
    for (condition, binding) in conditions.iter().zip(bound.bindings) {
        let tree = &binding.sites.first().unwrap_or_else(|| panic!("{condition}: {:?}", binding.unresolved)).condition;
        assert_eq!(evaluate(tree, &mut [0; 2], false), evaluate(tree, &mut [0; 2], true), "{condition}");
    }
}
