//! Functions that were edited after the build.

use crate::project::Project;

/// Where `@` in today's body lands in the old one, in which `|` is a line break.
#[track_caller]
fn follows(old: &str, today: &str, condition: &str, expected: &str) {
    let project = Project::new();
    let file = |body: &str| {
        format!("int g, a(void), b(void), c(void);\nint f(int x, int y) {{\n{}\n}}\n", body.replace(" | ", "\n"))
    };
    let build = project.write("f.c", file(old)).build(&["f.c"]);
    project.write("f.c", file(&today.replace('@', &format!("/*@ assert {condition}; */"))));
    assert_eq!(project.outcomes("f.c", &[&build])[0][0].trim_start_matches("0: "), expected, "{today}");
}

#[test]
fn a_mend_next_to_the_place_keeps_it() {
    follows("y = x < 70; | return y;", "y = x <= 70; @ return y;", "y", "return y;");
    follows("a(); | y = x < 70; | return y;", "a(); @ y = b(); return y;", "y", "y = x < 70;");
    follows("a(); | c();", "a(); if (!x) return 0; @ c();", "x", "c();");
    follows("a(); | g++;", "a(); @ g += 2;", "g", "g++;");
    follows("void p(int); p(x); | c();", "void p(int); q(x, 9); @ c();", "g", "c();");
    follows("if (!x) return a(); | c();", "if (!x || y < 0 || y > g + 9) return 1; @ c();", "x", "c();");
    follows("y = 9 / x; | c();", "if (x) y = 9 / x; @ c();", "x", "c();");
    follows("if (x > 1) { | a(); | b(); | }", "if (x >= 1) { a(); @ b(); }", "x", "b();");
    follows("while (x) { | a(); | } // loop", "c(); while (x) { b(); a(); @ }", "x", "} // loop");
}

#[test]
fn braces_are_only_layout() {
    follows("if (x) | a(); | c();", "if (x) { @ a(); } c();", "x", "a();");
    follows("if (x) | a(); | c();", "if (x) { a(); } @ c();", "x", "c();");
    follows("if (x) { | a(); | } | c();", "if (x) a(); @ c();", "x", "c();");
    follows("if (x) | a(); | c();", "if (x) { a(); @ } c();", "x", "end of a();");
    follows("while (x) | if (y) a(); | c();", "while (x) { if (y) a(); @ } c();", "x", "end of if (y) a();");
    follows("do | a(); | while (x);", "do { a(); @ } while (x);", "x", "end of a();");
    follows("if (x) | a(); | else b();", "if (x) { a(); @ } else b();", "x", "end of a();");
}

#[test]
fn a_new_else_is_where_the_test_failed() {
    follows("if (x) a();", "if (x) a(); else { @ }", "x", "else of if (x) a();");
    follows("if (x) { a(); } | c();", "if (x) { a(); } else { @ b(); } c();", "x", "else of if (x) { a(); }");
    follows("if (x) | if (y) a();", "if (x) { if (y) a(); } else { @ }", "x", "else of if (x)");
    follows("if (x) | if (y) a();", "if (x) if (y) a(); else { @ }", "x", "else of if (y) a();");
    follows("if (x) a(); | c();", "if (x) a(); else { b(); @ } c();", "x", "unresolved");
    follows("if (x) a(); | b(); | c();", "if (x) a(); else { @ b(); } c();", "x", "unresolved");
    follows("if (x) a(); | c();", "if (x) a(); else if (y) { @ } c();", "x", "unresolved");
}

#[test]
fn an_uncertain_place_is_unresolved() {
    follows("a(); | b(); | c();", "a(); @ c();", "x", "unresolved");
    follows("x++; | x++;", "x++; @ x++; x++;", "x", "unresolved");
    follows("a(); | b(); | c();", "b(); c(); @ a();", "x", "unresolved");
    follows("a(); | c();", "a(); x = 1; @ y = 2; c();", "x", "unresolved");
    follows("a(); | b();", "if (x) { a(); @ b(); }", "x", "unresolved");
    follows("if (x) { a(); } else { b(); }", "if (!x) { @ b(); } else { a(); }", "x", "unresolved");
    follows(
        "if (y) a(); else if (x == 3) { b(); }",
        "if (y) a(); else if (x == 2) { @ b(); } else if (x == 3) { b(); }",
        "x",
        "unresolved",
    );
    follows(
        "switch (x) { case 1: a(); break; }",
        "switch (x) { case 1: a(); break; case 2: b(); @ }",
        "x",
        "unresolved",
    );
    follows("a(); | c();", "a(); | #ifdef DEBUG | @ | #endif | c();", "x", "unresolved");
}

#[test]
fn a_test_that_became_an_early_exit_is_unresolved() {
    follows("if (x > 0) { a(); b(); }", "if (x <= 0) return 0; @ a(); b();", "x", "unresolved");
    follows("if (x > 0) { a(); b(); }", "if (x <= 0) return 0; a(); b(); @", "x", "unresolved");
    follows("while (y--) { if (x) { a(); } }", "while (y--) { if (!x) continue; c(); @ }", "x", "unresolved");
    follows("if (x) { return a(); } return 0;", "if (!x) return 0; @ return a();", "x", "unresolved");
    follows("if (x) a(); else b(); return g;", "if (x) { a(); return g; } b(); @ return g;", "x", "unresolved");
    follows("if (x) { c(); return 0; } a(); c();", "if (x) goto out; a(); out: c(); @", "x", "unresolved");
    follows("if (x < 0) return 1; | c();", "if (x <= 0) return 2; @ c();", "x", "c();");
    follows("if (y) a(); | c();", "if (y) b(); if (!x) return 0; @ c();", "x", "c();");
}

#[test]
fn a_call_or_a_write_that_crossed_the_place_is_unresolved() {
    follows("c(); return a();", "c(); int r = a(); @ return r;", "g", "unresolved");
    follows("c(); return g = x;", "c(); g = x; @ return g;", "g", "unresolved");
    follows("int v[1]; return v[0] = x;", "int v[1]; v[0] = x; @ return v[0];", "v[0]", "unresolved");
    follows("if ((y = a()) > 0) c();", "y = a(); @ if (y > 0) c();", "y", "unresolved");
    follows("while (x--) { a(); b(); }", "while (x) { @ x--; a(); b(); }", "x", "unresolved");
    follows("a(); | return y;", "a(); y = a(); @ return y;", "y", "return y;");
}

#[test]
fn a_renumbered_case_is_unresolved() {
    let old = "switch (x) { case 1: { g = a(); } break; case 2: { | g = b(); | } break; }";
    let shifted = "switch (x) { case 1: { c(); } break; case 2: { @ g = a(); } break; case 3: { g = b(); } break; }";
    follows(old, shifted, "g", "unresolved");
    follows(old, "switch (x) { case 1: { g = a(); } break; case 2: { @ g = a(); } break; }", "g", "g = b();");
}

#[test]
fn a_name_that_is_new_or_means_something_else_is_unresolved() {
    follows("a(); | c();", "int z = 1; a(); @ c();", "z", "unresolved");
    follows("a(); | c();", "int g = 1; a(); @ c();", "g", "unresolved");
    follows("a(); | c();", "int g = 1; a(); @ c();", "x", "c();");
    follows("int z = 0; | a(); | c();", "int *z = 0; a(); @ c();", "*z", "unresolved");
}

#[test]
fn a_name_that_one_build_has_is_no_mistake_in_another() {
    let project = Project::new();
    let text = "void f(void) {\n//@ assert FLAG;\n}\n";
    project.write("a.c", text);
    let (with, without) = (project.build(&["a.c -DFLAG"]), project.build(&["a.c"]));
    assert_eq!(project.outcomes("a.c", &[&with, &without]), [["0: }"], ["unresolved"]]);
    assert!(project.bind("a.c", &[&without]).unwrap_err().contains("`FLAG` is not declared here"));
}

#[test]
fn a_variable_that_holds_something_else_is_unresolved() {
    follows("int z = 0; | a(); | c();", "int *z = 0; a(); @ c();", "z != 0", "unresolved");
    follows("char z[4]; | a(); | c();", "char *z = 0; a(); @ c();", "z[0]", "c();");
    let sum = |head: &str, term: &str| format!("for (int i = {head}; i++) {{ g += {term}; a(); b(); | @c(); | }}");
    let old = sum("0; i < x", "i").replace('@', "");
    follows(&old, &sum("1; i <= x", "i - 1"), "i", "unresolved");
    follows(&old, &sum("1; i <= x", "i"), "i", "c();");
    follows(&sum("0; i < x", "y").replace('@', ""), &sum("1; i <= x", "y"), "i", "unresolved");
    let old = "int t = x; a(); t = y * 3; g += t; b(); | c();";
    follows(old, "int t = x; a(); int u = y * 3; g += u; b(); @ c();", "t", "unresolved");
    follows("x = a(); g += x; | c();", "int u = a(); if (u < 0) return 0; x = u; g += x; @ c();", "x", "c();");
}

#[test]
fn a_parameter_whose_name_passed_to_another_position_is_unresolved() {
    let project = Project::new();
    let build = project.write("f.c", "int f(int n, int len) {\nreturn len < n;\n}\n").build(&["f.c"]);
    project.write("f.c", "//@ requires n > 0;\nint f(int cap, int n, int z) {\nreturn z ? 0 : n + 1 <= cap;\n}\n");
    assert_eq!(project.outcomes("f.c", &[&build]), [["unresolved"]]);
}

#[test]
fn a_step_or_a_test_that_left_the_head_is_unresolved() {
    let old = "for (; x < y; x++) { | a(); b(); c(); a(); | }";
    follows(old, "while (x < y) { a(); b(); c(); a(); x++; @ }", "x", "unresolved");
    follows(old, "while (x < y) { @ a(); b(); c(); a(); x++; }", "x", "a(); b(); c(); a();");
    let work = "a(); b(); c(); g = g * 2 + x; x -= y; g ^= y;";
    follows(&format!("while (x) {{ {work} }}"), &format!("for (;;) {{ @ if (!x) break; {work} }}"), "x", "unresolved");
    follows(&format!("if (x && y) {{ {work} }}"), &format!("if (x) {{ @ if (y) {{ {work} }} }}"), "x", "unresolved");
}

#[test]
fn a_case_that_was_split_or_merged_is_unresolved() {
    let within = |cases: &str| format!("switch (x) {{ {cases} }}");
    for (old, today, expected) in [
        ("case 1: case 2: a(); break;", "case 1: g = 1; break; case 2: @ a(); break;", "unresolved"),
        ("case 1: a(); break; case 2: a(); c();", "case 1: case 2: a(); @ if (x == 2) c();", "unresolved"),
        ("case 1: b(); case 2: a(); c();", "case 1: b(); a(); c(); break; case 2: a(); @ c();", "unresolved"),
        ("default: b(); c();", "case 2: b(); c(); break; default: b(); @ c();", "unresolved"),
        ("case 1: b(); case 2: | a(); | break;", "case 1: b(); break; case 2: @ a(); break;", "a();"),
        ("default: | b(); | break;", "case 2: a(); break; default: @ b(); break;", "b();"),
        ("case 2: | a(); | break;", "case 3: case 2: @ a(); break; case 4: b();", "a();"),
    ] {
        follows(&within(old), &within(today), "x", expected);
    }
}

#[test]
fn a_test_or_a_loop_that_was_split_or_merged_is_unresolved() {
    follows("if (x || y) { a(); c(); }", "if (x) { a(); @ c(); } else if (y) { a(); c(); }", "x", "unresolved");
    follows("if (x || y) { a(); c(); }", "if (x) { a(); @ c(); } if (y) g = 7;", "x", "unresolved");
    follows("if (x && y) a(); else c();", "if (x) { if (y) a(); else c(); } else { c(); @ }", "x", "unresolved");
    follows(
        "if (x || y) return 1; c();",
        "if (x) return 1; @ if (y) { while (g) b(); return 2; } c();",
        "y",
        "unresolved",
    );
    let (work, repeated) =
        ("a(); b(); g += x * 3; g ^= 9;", |body: &str| format!("for (int i = 0; i < 3; i++) {{ {body} }}"));
    let whole = repeated(&format!("{work} y++;"));
    follows(&whole, &format!("{} @ {}", repeated(work), repeated("y++;")), "y", "unresolved");
    follows(&whole, &format!("{} {}", repeated("y++;"), repeated(&format!("@ {work}"))), "y", "unresolved");
    follows("if (x) { | a(); | c(); | }", "if (x && y) { a(); @ c(); }", "y", "c();");
}

#[test]
fn a_return_that_now_leads_on_to_the_place_is_unresolved() {
    let search = |exit: &str| format!("while (x--) if (x == y) {{ g = x; {exit}; }}");
    follows(
        &format!("{} return g;", search("return x")),
        &format!("{} @ return g;", search("break")),
        "g",
        "unresolved",
    );
    follows(
        &format!("{} return g;", search("break")),
        &format!("{} @ return g;", search("return x")),
        "g",
        "unresolved",
    );
    follows("if (x) { a(); return g; } else b(); return g;", "if (x) a(); else b(); @ return g;", "x", "unresolved");
    follows("a(); | return 0;", "if (!x) return 0; a(); @ return 0;", "x", "return 0;");
    follows("if (x) return 1; | a(); | out: c();", "if (x) goto out; @ a(); out: c();", "x", "a();");
}

#[test]
fn a_write_that_is_finished_on_the_other_side_is_unresolved() {
    follows("g = x > 1 ? 5 : 6; c();", "g = 6; @ if (x > 1) g = 5; c();", "g", "unresolved");
    let project = Project::new();
    let text = |inner: &str, outer: &str| {
        format!(
            "int g;\nvoid c(void);\nvoid step(int x) {{ g += x; {inner} }}\nvoid f(int x) {{ step(x); {outer} c(); }}\n"
        )
    };
    let build = project.write("f.c", text("g++;", "")).build(&["f.c"]);
    project.write("f.c", text("", "/*@ assert g; */ g++;"));
    assert_eq!(project.outcomes("f.c", &[&build]), [["unresolved"]]);
}

#[test]
fn a_variable_that_traded_work_with_another_is_unresolved() {
    let (direct, copied) = ("while (x > 0) { a(); x--; }", "int left = x; while (left > 0) { a(); left--; }");
    follows(&format!("{direct} b(); c();"), &format!("{copied} b(); @ c();"), "x", "unresolved");
    follows(&format!("{copied} b(); c();"), &format!("{direct} b(); @ c();"), "x", "unresolved");
    let loops = |second: &str| {
        format!(
            "int i, j; for (i = 0; i < 2; i++) g += i; for (j = 9; j; j--) b(); {}",
            "for (_ = 0; _ < y; _++) a(); b();".replace('_', second)
        )
    };
    follows(&format!("{} c();", loops("j")), &format!("{} @ c();", loops("i")), "i", "unresolved");
    follows("x++; a(); | c();", "y++; a(); @ c();", "y", "c();");
}

#[test]
fn globals_that_swapped_most_of_their_uses_are_unresolved() {
    // The macro's argument looks like a use that `sum` has kept.
    let source = |[first, second]: [&str; 2], annotation: &str| {
        format!(
            "#define LOCAL(name) int name = 1\nint sum = 0;\nint to = 0;\nint f(int x) {{\n{first} = x * 2;\n\
             x += {first} / 3;\n{second} -= x;\n{annotation}\nx++;\nLOCAL(sum);\nreturn x;\n}}\n"
        )
    };
    let project = Project::new();
    let build = project.write("f.c", source(["to", "sum"], "")).build(&["f.c"]);
    project.write("f.c", source(["sum", "to"], "//@ assert sum % 2 == 0;"));
    assert_eq!(project.outcomes("f.c", &[&build]), [["unresolved"]]);
}

#[test]
fn a_step_that_entered_the_test_or_arms_that_changed_sides_are_unresolved() {
    let work = "a(); b(); c(); g = g * 2 + y;";
    follows(&format!("while (x > 0) {{ {work} x--; }}"), &format!("while (x-- > 0) {{ @ {work} }}"), "x", "unresolved");
    follows(&format!("while (x--) {{ {work} }}"), &format!("for (; x; x--) {{ @ {work} }}"), "x", "unresolved");
    let old = format!("if (x) {{ {work} }} else {{ {work} g += 0; }}");
    follows(&old, &format!("if (!x) {{ @ {work} }} else {{ {work} }}"), "x", "unresolved");
}

#[test]
fn a_name_that_is_hidden_in_any_way_is_unresolved() {
    for hiding in [
        "#define NAME g\nlong z = 1, NAME = 1;",
        "#define MORE , g = 1\nint z = 1 MORE;",
        "#define unused __attribute__((unused))\nint g unused = 1;",
        "#ifndef NO\n#define NEW(it) int it = 1\n#else\n#define NEW(it)\n#endif\nNEW(g);",
        "#define NEW(it) int it = 1\n#define ALIAS NEW\nALIAS(g);",
        "#define g y\n",
        "#include \"locals.h\"\n",
        "struct { enum { g } kind; } z;",
    ] {
        follows("a(); | c();", &format!("{hiding} a(); @ c();"), "g", "unresolved");
    }
    follows("int g = 1; { a(); c(); }", "int g = 1; { extern int g; a(); @ c(); }", "g", "unresolved");
    follows("a(); | c();", "#define ONE 1\nint z = ONE + g; a(); @ c();", "g", "c();");
}

#[test]
fn a_global_that_was_merged_with_another_or_split_is_unresolved() {
    let text = |second: &str, claim: &str| {
        let rest = "_ = x + 1; g -= _;".replace('_', second);
        let all = if second == "k" { "g, k" } else { "g, k, m" };
        format!("int {all};\nvoid c(void);\nvoid f(int x) {{ k = x; g += k; g ^= k; g |= k; {rest} c(); {claim} }}\n")
    };
    for [old, today] in [["m", "k"], ["k", "m"]] {
        let project = Project::new();
        let build = project.write("f.c", text(old, "")).build(&["f.c"]);
        assert_eq!(project.write("f.c", text(today, "/*@ assert k; */")).outcomes("f.c", &[&build]), [["unresolved"]]);
    }
}

#[test]
fn a_static_variable_that_gave_way_to_another_files_is_unresolved() {
    let project = Project::new();
    let text = |head: &str, claim: &str| format!("{head}\nvoid f(void) {{ {claim} }}\n");
    let build = project.write("a.c", text("static int n;", "")).write("b.c", "int n = 2;\n").build(&["a.c", "b.c"]);
    for (head, expected) in [("extern int n;", "unresolved"), ("static int n, more;", "0: }")] {
        assert_eq!(project.write("a.c", text(head, "/*@ assert n; */")).outcomes("", &[&build]), [[expected]]);
    }
}
