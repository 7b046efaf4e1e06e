//! Names that mean something else today than in the build.

use crate::project::Project;

const CHECKED: &str = "0: return n;";

/// Of an assertion at `@` in today's `src/a.c`. The header is outside the folder that is given.
fn outcome(old: &str, today: &str, header: &str, condition: &str) -> String {
    let project = Project::new();
    let build = project.write("src/a.c", old).build(&["src/a.c"]);
    project.write("src/a.c", today.replace('@', &format!("/*@ assert {condition}; */"))).write("inc/new.h", header);
    project.outcomes("src", &[&build])[0][0].clone()
}

#[test]
fn a_macro_whose_header_was_not_given_may_hide_any_outer_name() {
    let file = |top: &str, new: &str| format!("{top}\nint total;\nint f(int n) {{ {new} n++; @\nreturn n;\n}}\n");
    let (old, own) = (file("", "").replace('@', ""), "#include \"new.h\"");
    let cases = [
        (own, "STATE();", "total", "unresolved"),
        (own, "STATE;", "total", "unresolved"),
        (own, "int NAME(1) = 0;", "total", "unresolved"),
        ("#include <new.h>", "state(n);", "total", "unresolved"),
        ("#include <new.h>\n#define BEGIN state()", "BEGIN;", "total", "unresolved"),
        (own, "STATE();", "n", CHECKED),
        (own, "if (n) STATE();", "total", CHECKED),
        (own, "{ STATE(); }", "total", CHECKED),
        ("#include <new.h>\nvoid note(int);", "note(1);", "total", CHECKED),
        ("#include <assert.h>", "assert(n > 0);", "total", CHECKED),
    ];
    for (top, new, condition, expected) in cases {
        assert_eq!(outcome(&old, &file(top, new), "#define STATE() int total", condition), expected, "{new}");
    }
}

#[test]
fn a_macro_may_have_come_to_declare_a_name_in_a_header_that_was_not_given() {
    let code = "#include <PATH>\nint total;\nint f(int n) { ENTER(); n++; @\nreturn n;\n}\n";
    for (body, expected) in [("int total = 0", "unresolved"), ("total++", CHECKED)] {
        let project = Project::new();
        let code = code.replace("PATH", &project.path("inc/new.h").to_string_lossy());
        project.write("inc/new.h", "#define ENTER() total--\n").write("src/a.c", code.replace('@', ""));
        let build = project.build(&["src/a.c"]);
        project.write("inc/new.h", format!("#define ENTER() {body}\n"));
        project.write("src/a.c", code.replace('@', "/*@ assert total; */"));
        assert_eq!(project.outcomes("src", &[&build]), [[expected]]);
    }
}

#[test]
fn a_declaration_under_another_condition_may_hide_a_global() {
    for (global, local, expected) in [("int total;", "#ifdef OWN", "unresolved"), ("", "#ifndef OWN", CHECKED)] {
        let file = |own: &str| format!("{global}\nint f(int n) {{\n{own}\nn++; total += n; @\nreturn n;\n}}\n");
        let old = file(&format!("{local}\nint total = 0;\n#endif")).replace('@', "");
        assert_eq!(outcome(&old, &file("int total = 0;"), "", "total"), expected);
    }
}

#[test]
fn a_variable_that_took_the_name_of_a_constant_is_unresolved() {
    let local = "int f(int n) { int NAME = n * 2; n += NAME; n++; @\nreturn n;\n}\n";
    let global = "int NAME;\nvoid g(int k) { NAME += k; }\nint f(int n) { n++; @\nreturn n;\n}\n";
    for code in [local, global] {
        for constant in ["#define len 8\n", "enum { len = 8 };\n", "int len(void);\n"] {
            let old = constant.to_owned() + &code.replace("NAME", "used").replace('@', "");
            let expected = if code == local && !constant.starts_with('#') { CHECKED } else { "unresolved" };
            assert_eq!(outcome(&old, &code.replace("NAME", "len"), "", "len"), expected, "{old}");
        }
    }
}

#[test]
fn the_value_of_a_let_names_the_programs_variable() {
    let old = "int g;\nint f(int n) { int total = 1; n += total; n++;\nreturn n;\n}\n";
    let today = "int g;\nint f(int n) { int total = 1, g = 2; n += total; n++; @\nreturn n;\n}\n";
    assert_eq!(outcome(old, today, "", "\\let g = g + 1; g > 0"), "unresolved");
}

#[test]
fn a_declarator_in_brackets_hides_a_global() {
    let file = |new: &str| format!("typedef int T;\nint total;\nint f(int n) {{ {new} n++; @\nreturn n;\n}}\n");
    for new in ["T (*total) = 0;", "T (*total);"] {
        assert_eq!(outcome(&file("").replace('@', ""), &file(new), "", "total"), "unresolved");
    }
}

#[test]
fn a_macro_whose_header_cannot_be_found_may_hide_a_global() {
    let code = "#include <m.h>\nint total;\nint f(int n) { ENTER(); n++; @\nreturn n;\n}\n";
    let project = Project::new();
    project.write("far/m.h", "#define ENTER() total--\n").write("src/a.c", code.replace('@', ""));
    let build = project.build(&[&format!("src/a.c -I{}", project.path("far").display())]);
    project.write("src/a.c", code.replace('@', "/*@ assert total; assert n; */"));
    assert_eq!(project.outcomes("src", &[&build]), [[CHECKED, CHECKED]]);
    project.write("far/m.h", "#define ENTER() STATE\n#define STATE int total\n");
    assert_eq!(project.outcomes("src", &[&build]), [["unresolved", CHECKED]]);
    std::fs::remove_dir_all(project.path("far")).unwrap();
    assert_eq!(project.outcomes("src", &[&build]), [["unresolved", CHECKED]]);
    project.write("include/m.h", "#define ENTER() total--\n");
    assert_eq!(project.outcomes("src", &[&build]), [[CHECKED, CHECKED]]);
}

#[test]
fn a_new_directive_may_bring_a_declaration_into_force() {
    let choice = "#ifdef OWN\n#define ENTER int total = 0\n#else\n#define ENTER total++\n#endif";
    let cases = [
        (choice, "#define OWN", "ENTER;", "unresolved"),
        (choice, "#define OTHER", "ENTER;", CHECKED),
        ("#define ENTER total++", "#undef ENTER\n#define ENTER int total", "ENTER;", "unresolved"),
        ("", "#define OWN", "\n#ifdef OWN\nint total = 0;\n#endif\n", "unresolved"),
    ];
    for (top, new, start, expected) in cases {
        let file = |new: &str| {
            let [first, second] = if new.starts_with("#undef") { [top, new] } else { [new, top] };
            format!("{first}\n{second}\nint total;\nint f(int n) {{ {start} n++; @\nreturn n;\n}}\n")
        };
        assert_eq!(outcome(&file("").replace('@', ""), &file(new), "", "total"), expected, "{new}");
    }
}

#[test]
fn a_variable_that_was_split_or_merged_is_unresolved() {
    let file = |body: &str| format!("int g(int);\nint f(int n) {{ int t = n; g(t); {body} g(0); @\nreturn n;\n}}\n");
    let (one, two) = (file("t++; g(t + 1);"), file("int u = t + 1; g(1 + u);"));
    assert_eq!(outcome(&one.replace('@', ""), &two, "", "t"), "unresolved");
    assert_eq!(outcome(&two.replace('@', ""), &one, "", "t"), "unresolved");
}

#[test]
fn a_member_that_is_now_a_macro_for_another_is_unresolved() {
    let file = |new: &str| format!("struct {{ int a, b; }} s;\n{new}\nint f(int n) {{ n++; @\nreturn n;\n}}\n");
    assert_eq!(outcome(&file("").replace('@', ""), &file("#define a b"), "", "s.a"), "unresolved");
}
