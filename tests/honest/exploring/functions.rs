//! Families of random functions, each with C that calls one on valid inputs and returns 1 if its `ensures` fails.

use fastrand::Rng;

use crate::choices::pick;

pub struct Function {
    /// Of `f`, with its contract.
    pub definition: String,
    pub bound: u32,
    pub enumeration: String,
}

type Generate = fn(&mut Rng) -> Function;

pub const FAMILIES: [(&str, Generate); 5] =
    [("numbers", numbers), ("arrays", arrays), ("strings", strings), ("links", links), ("globals", globals)];

fn statements(random: &mut Rng, most: usize, mut statement: impl FnMut(&mut Rng) -> String) -> String {
    String::from_iter((0..random.usize(1..=most)).map(|_| format!("    {}\n", statement(random))))
}

fn numbers(random: &mut Rng) -> Function {
    let all = ["INT_MIN", "-1000", "-1", "0", "1", "9", "10", "255", "99999", "INT_MAX"];
    let [first, second] = [(); 2].map(|()| random.choose_multiple(all, 4));
    let among =
        |name: &str, values: &[&str]| Vec::from_iter(values.iter().map(|it| format!("{name} == {it}"))).join(" || ");
    let body = statements(random, 2, |random| {
        let (x, size) = (pick(random, &["a", "b"]), random.u32(2..16));
        let format = pick(random, &["%d", "%u", "%x", "<%3d>", "%+d", "%.3o", "%hhd%%", "%c", "%.0d"]);
        let guard = pick(random, &["", "if (b != 0) ", "if (b != 0) ", "if (b > 0) ", "if (a >= 0 && b) "]);
        match random.u8(..8) {
            0 | 1 => format!("{guard}r += a {} b;", pick(random, &["/", "%"])),
            2 => format!("{guard}r += div(a, b).rem;"),
            3 | 4 => format!("{{ char text[{size}]; r += sprintf(text, \"{format}\", {x}); }}"),
            5 => format!("{{ char text[{size}]; r += snprintf(text, {}, \"{format}\", {x}); }}", random.u32(..12)),
            6 => format!("{{ char text[{size}]; {guard}memset(text, 0, {x} & 15); }}"),
            _ => format!("{{ int table[{size}] = {{0}}; {guard}r += table[{x} & 15]; }}"),
        }
    });
    let (forbidden, requires) = (random.u32(..24), format!("({}) && ({})", among("a", &first), among("b", &second)));
    Function {
        definition: format!(
            "//@ requires {requires}; ensures \\result != {forbidden};\nint f(int a, int b) {{\n    int r = 0;\n{body}    return r;\n}}\n"
        ),
        bound: 0,
        enumeration: format!(
            "int a[] = {{{}}}, b[] = {{{}}};\nfor (int i = 0; i < 16; i++) if (f(a[i / 4], b[i % 4]) == {forbidden}) return 1;",
            first.join(", "),
            second.join(", ")
        ),
    }
}

fn arrays(random: &mut Rng) -> Function {
    let cell = |random: &mut Rng| pick(random, &["p[0]", "p[1]", "q[0]", "q[1]"]);
    let (kept, source) = (cell(random), cell(random));
    let other = pick(random, &["int", "unsigned"]);
    let body = statements(random, 2, |random| match random.u8(..5) {
        0 => format!("memmove({}, sizeof(int));", pick(random, &["p, q", "q + 1, p", "p + 1, p"])),
        _ => format!("{} = {};", cell(random), cell(random)),
    });
    // Unless the arrays overlap, this makes the `ensures` true more often than not.
    let body = if random.bool() {
        format!("{body}    {kept} = {source};\n")
    } else {
        format!("    {kept} = {source};\n{body}")
    };
    let is_apart = random.u8(..4) == 0;
    let apart = if is_apart { " && \\separated(p + (0 .. 1), q + (0 .. 1))" } else { "" };
    let differ = if random.bool() { " && (void *)p != (void *)q" } else { "" };
    Function {
        definition: format!(
            "/*@ requires \\valid(p + (0 .. 1)) && \\valid(q + (0 .. 1)){apart}{differ};
    ensures (int){kept} == (int)\\old({source}); */\nvoid f(int *p, {other} *q) {{\n{body}}}\n"
        ),
        bound: random.u32(2..4),
        enumeration: format!(
            "for (int i = 0; i < 2; i++) for (int j = 0; j < 2; j++) for (int shared = 0; shared < {}; shared++) {{
    int one[3] = {{1, 2, 3}}, two[3] = {{4, 5, 6}}, *p = one + i, *q = (shared ? one : two) + j, old = {source};
    if (!(1{differ})) continue;
    f(p, (void *)q);
    if ({kept} != old) return 1;
}}",
            if is_apart { 1 } else { 2 }
        ),
    }
}

fn strings(random: &mut Rng) -> Function {
    let body = statements(random, 2, |random| {
        let (x, count) = (pick(random, &["s", "t"]), random.u32(..5));
        match random.u8(..10) {
            0 => format!("strcpy(text, {x});"),
            1 => format!("strcat(text, {x});"),
            2 => format!("strncpy(text, {x}, {count});"),
            3 => format!("strncat(text, {x}, {count});"),
            4 => format!("sprintf(text, \"{}\", s, t);", pick(random, &["%s", "%s%s", "%.1s-%s", "%2s"])),
            5 => format!("memcpy(text, {x}, {});", pick(random, &["1", "2", "strlen(s)", "strlen(t) + 1"])),
            6 => format!("r += strlen(strcpy({}, t));", pick(random, &["malloc(strlen(t))", "malloc(strlen(t) + 1)"])),
            7 => format!("if (*s) {{ r -= strlen(t); {} = 0; r += strlen(t); }}", pick(random, &["s[0]", "s[1]"])),
            8 => format!("memset(text, 'x', {count}); {}(text);", pick(random, &["puts", "strlen", "atoi"])),
            _ => format!("stpcpy(text, {x});"),
        }
    });
    let (size, claim) = (random.u32(2..7), pick(random, &[">= 0", ">= 0", "<= 2"]));
    Function {
        definition: format!(
            "//@ requires s != \\null && t != \\null; ensures \\result {claim};
int f(char *s, char *t) {{\n    char text[{size}] = \"\";\n    int r = 0;\n{body}    return r;\n}}\n"
        ),
        bound: 2,
        enumeration: format!(
            "for (int i = 0; i < 3; i++) for (int j = 0; j < 3; j++) {{
    char *shared = strdup(\"ab\");
    if (!(f(strdup(\"ab\" + i), strdup(\"ab\" + j)) {claim}) || !(f(shared + i, shared + j) {claim})) return 1;
}}"
        ),
    }
}

fn links(random: &mut Rng) -> Function {
    let names = random.choose_multiple(["next", "left", "previous_version", "parent", "owner", "up", "back"], 2);
    let link = |random: &mut Rng| names[random.usize(..2)];
    let body = statements(random, 3, |random| match random.u8(..7) {
        0 => format!("if (at->{0}) at = at->{0}, r++;", link(random)),
        1 => format!("if (at->{0} && at->{0} != n) r++;", link(random)),
        2 => format!("if (at->{} && at->{} == at->{}) r++;", names[0], names[0], names[1]),
        3 => format!("if (at->{0}) at->value = 0, at->{0}->value = 1, r += at->value;", link(random)),
        4 => format!("if (at->{0}) at->{0}->value = 0, *out = 1, r += at->{0}->value;", link(random)),
        5 => "*out = 0, at->value = 1, r += *out;".to_owned(),
        _ => format!("if (at->{0} && at->{0}->{1}) r++;", link(random), link(random)),
    });
    let (most, [first, second]) = (random.u32(..2), [names[0], names[1]]);
    Function {
        definition: format!(
            "struct node {{ int value; struct node *{first}, *{second}; }};
//@ requires \\valid(n) && \\valid(out); ensures \\result <= {most};
int f({}) {{\n    struct node *at = n;\n    int r = 0;\n{body}    return r;\n}}\n#define CALL(n, out) f({})\n",
            if most == 0 { "struct node *n, int *out" } else { "int *out, struct node *n" },
            if most == 0 { "n, out" } else { "out, n" },
        ),
        bound: 2,
        enumeration: format!(
            "for (int i = 0; i < 243; i++) {{
    struct node a, b, *to[] = {{0, &a, &b}};
    int alone, *out[] = {{&alone, &a.value, &b.value}};
    a = (struct node){{0, to[i % 3], to[i / 3 % 3]}}, b = (struct node){{0, to[i / 9 % 3], to[i / 27 % 3]}};
    if (CALL(&a, out[i / 81]) > {most}) return 1;
}}"
        ),
    }
}

fn globals(random: &mut Rng) -> Function {
    let body = statements(random, 3, |random| {
        let cells = ["*p", "state", "table[0]", "table[state & 1]", "r"];
        let (target, source) = (pick(random, &cells), pick(random, &cells));
        match random.u8(..5) {
            0 => format!("{target} = {};", random.u8(..3)),
            1 => format!("if (chosen) *chosen = {};", random.u8(..3)),
            2 => format!("r += {source} == 2;"),
            _ => format!("{target} = {source};"),
        }
    });
    let (storage, claim) = (pick(random, &["", "static "]), pick(random, &["\\result != 1", "*p != 2"]));
    // Only a variable that has an address can be pointed to.
    let (targets, in_c) = (if storage.is_empty() { 3 } else { 1 }, claim.replace("\\result", "result"));
    Function {
        definition: format!(
            "{storage}int state, table[2], *chosen;
void set(int a, int b, int *c) {{ state = a, table[0] = table[1] = b, chosen = c; }}
//@ requires \\valid(p) && *p == 0; ensures {claim};\nint f(int *p) {{\n    int r = 0;\n{body}    return r;\n}}\n"
        ),
        bound: 1,
        enumeration: format!(
            "for (int i = 0; i < 18 * {targets}; i++) {{
    int alone, *p = (int *[]){{&alone, &state, table}}[i / 18];
    set(i % 3, i / 3 % 3, i / 9 % 2 ? p : 0), *p = 0;
    int result = f(p);
    if (!({in_c})) return 1;
}}"
        ),
    }
}
