//! Which function of a build is today's.

use crate::project::Project;

const SUM: &str = "(int n, char **v) {\nint s = 0;\nwhile (n--) s += **v++;\n/*@*/ return s;\n}\n";
const OTHER: &str = "(void) {\nfor (;;) { }\n}\n";

fn annotated(text: &str) -> String {
    text.replace("/*@*/", "/*@ assert s >= 0; */")
}

#[test]
fn each_program_has_its_own_main() {
    for (ours, theirs, given) in [("a.c", "b.c", "a.c"), ("a/main.c", "b/main.c", "")] {
        let similar = SUM.replace("s = 0", "s = 1");
        for (body, expected) in [(SUM, "0: return s;"), (&similar, "unresolved"), (OTHER, "unreached")] {
            let project = Project::new();
            project.write(ours, format!("int main{SUM}")).write(theirs, format!("int main{body}"));
            let builds = [&project.build(&[ours]), &project.build(&[theirs])];
            project.write(ours, annotated(&format!("int main{SUM}")));
            assert_eq!(project.outcomes(given, &builds), [["0: return s;"], [expected]]);
            assert_eq!(project.outcomes(given, &builds[1..]), [[expected]]);
        }
    }
}

#[test]
fn static_functions_of_one_name_are_told_apart_in_another_checkout() {
    let project = Project::new();
    let text = format!("static int sum{SUM}");
    let build =
        project.write("old/a/util.c", &text).write("old/b/util.c", &text).build(&["old/a/util.c", "old/b/util.c"]);
    project.write("new/b/util.c", annotated(&text));
    assert_eq!(project.outcomes("new", &[&build]), [["1: return s;"]]);
    project.write("flat/util.c", annotated(&text));
    assert_eq!(project.outcomes("flat", &[&build]), [["unresolved"]]);
}

#[test]
fn a_function_is_followed_to_another_file() {
    let project = Project::new();
    let build = project.write("a.c", format!("int sum{SUM}int spin{OTHER}")).build(&["a.c"]);
    project.write("a.c", format!("int spin{OTHER}")).write("b.c", annotated(&format!("int sum{SUM}")));
    assert_eq!(project.outcomes("", &[&build]), [["0: return s;"]]);
}

#[test]
fn a_new_function_is_unreached_unless_it_may_have_been_renamed() {
    let project = Project::new();
    let without = project.write("a.c", format!("int spin{OTHER}")).build(&["a.c"]);
    let renamed = project.write("a.c", format!("int spin{OTHER}int add{SUM}")).build(&["a.c"]);
    let by_macro = project.write("a.c", "#define MAKE(f) int f(void) { return 0; }\nMAKE(sum)\n").build(&["a.c"]);
    project.write("a.c", annotated(&format!("int spin{OTHER}int sum{SUM}")));
    assert_eq!(
        project.outcomes("a.c", &[&without, &renamed, &by_macro]),
        [["unreached"], ["unresolved"], ["unresolved"]]
    );
}

#[test]
fn a_function_that_was_taken_out_of_another_is_unresolved() {
    let rest = "for (int i = 0; i < n; i++) { if (v[i] == 0) break; v[i] = v[i] * 2 % 7; } while (n > 9) n /= 2;";
    let main = |step: &str| format!("int total;\nint run(int n, int *v) {{ {rest} {step} return n; }}\n");
    let add = "extern int total;\nvoid add(int s) { /*@*/ if (s > 0) total += s * 3; }\n";
    let inline = "if (n > 0) total += n * 3;";
    let cases = [
        (main(inline), "unresolved"),
        (format!("#define ADD(x) if ((x) > 0) total += (x) * 3\n{}", main("ADD(n);")), "unresolved"),
        (main(""), "unreached"),
    ];
    for (old, expected) in cases {
        for file in ["add.c", "lib/add.c"] {
            let project = Project::new();
            let build = project.write("a.c", &old).build(&["a.c"]);
            project.write("a.c", main("add(n);")).write(file, annotated(add));
            assert_eq!(project.outcomes("", &[&build]), [[expected]], "{file} after {old}");
        }
    }
}

#[test]
fn a_static_function_that_took_the_place_of_its_namesake_is_unresolved() {
    let (sum, spin) = (format!("int sum{SUM}"), format!("int sum{OTHER}"));
    let cases = [
        (&spin, format!("static {sum}"), "", "unresolved"),
        (&sum, sum.clone(), "", "unresolved"),
        (&sum, format!("static {sum}"), "static int sum(void) { return 0; }", "0: return s;"),
    ];
    for (old, today, other, expected) in cases {
        let project = Project::new();
        let build =
            project.write("a.c", format!("static {old}")).write("b.c", format!("static {sum}")).build(&["a.c", "b.c"]);
        project.write("a.c", annotated(&today)).write("b.c", format!("int rest;\n{other}"));
        assert_eq!(project.outcomes("", &[&build]), [[expected]], "{today}");
    }
}

#[test]
fn a_similar_program_that_was_not_given_is_never_taken_for_this_one() {
    let project = Project::new();
    let text = format!("int main{SUM}");
    project.write("a/main.c", &text).write("b/main.c", text.replace("s = 0", "s = 1"));
    let builds = [&project.build(&["a/main.c"]), &project.build(&["b/main.c"])];
    project.write("a/main.c", annotated(&text));
    assert_eq!(project.outcomes("a", &builds), [["0: return s;"], ["unresolved"]]);
}

#[test]
fn a_prototype_is_about_the_definition_that_includes_it() {
    let project = Project::new();
    for (folder, body) in [("a", SUM), ("b", "(int n, char **v) { return 0; }")] {
        project.write(&format!("{folder}/sum.h"), "int sum(int n, char **v);\n");
        project.write(&format!("{folder}/sum.c"), format!("#include \"sum.h\"\nint sum{}", body.replace("/*@*/", "")));
    }
    let builds = [&project.build(&["a/sum.c"]), &project.build(&["b/sum.c"])];
    project.write("a/sum.h", "//@ requires n > 0;\nint sum(int n, char **v);\n");
    assert_eq!(project.outcomes("", &builds), [["Entry(SourceFunctionId(0))"], ["unresolved"]]);
}

#[test]
fn a_similar_program_that_has_gone_is_told_by_its_other_units() {
    for (helper, expected) in [("spin", "0: return s;"), ("serve", "unresolved")] {
        let project = Project::new();
        let text = format!("int main{SUM}");
        project.write("a/tool.c", text.replace("s = 0", "s = 1")).write("a/spin.c", format!("int spin{OTHER}"));
        let build = project.build(&["a/tool.c", "a/spin.c"]);
        std::fs::remove_dir_all(project.path("a")).unwrap();
        project.write("b/tool.c", annotated(&text)).write(&format!("b/{helper}.c"), format!("int {helper}{OTHER}"));
        assert_eq!(project.outcomes("b", &[&build]), [[expected]]);
    }
}

#[test]
fn git_knows_a_staged_copy_of_a_file_that_was_since_mended() {
    for (tracked, expected) in [("src", "0: return s;"), (".", "unresolved")] {
        let project = Project::new();
        let text = format!("int main{SUM}");
        let build = project.write("src/main.c", &text).write("stage/src/main.c", &text).build(&["stage/src/main.c"]);
        for words in ["init", &format!("add {tracked}"), "-c user.name=a -c user.email=a@example.org commit -m one"] {
            let git = std::process::Command::new("git").current_dir(project.path("")).args(words.split(' ')).output();
            assert!(git.unwrap().status.success());
        }
        project.write("src/main.c", annotated(&text.replace("s = 0", "s = 1")));
        assert_eq!(project.outcomes("", &[&build]), [[expected]]);
    }
}

#[test]
fn what_only_cxx_allows_is_unresolved_and_no_mistake() {
    let project = Project::new();
    let build = project.write("a.c", format!("int sum{SUM}")).build(&["a.c"]);
    let class = "class A {\n//@ requires n > 0;\nint get(int n) const {\n//@ assert n > 0;\nreturn n; } };\n";
    for name in ["a.cpp", "a.h"] {
        assert_eq!(project.write(name, class).outcomes(name, &[&build]), [["unresolved", "unresolved"]]);
    }
    std::fs::remove_file(project.path("a.c")).unwrap();
    for (condition, expected) in
        [("s > 0", "0: return s;"), ("s < limits::most", "unresolved"), ("this->size", "unresolved")]
    {
        project.write("a.cpp", format!("int sum{SUM}").replace("/*@*/", &format!("/*@ assert {condition}; */")));
        assert_eq!(project.outcomes("a.cpp", &[&build]), [[expected]]);
    }
}

#[test]
fn a_macro_that_became_a_function_in_capitals_is_unresolved() {
    let (project, user) = (Project::new(), "int f(int n) { return NEXT(n); }\n");
    let build = project.write("a.c", format!("#define NEXT(s) ((s) + 1)\n{user}")).build(&["a.c"]);
    project.write("a.c", annotated(&format!("static int NEXT(int s) {{ /*@*/ return s + 1; }}\n{user}")));
    assert_eq!(project.outcomes("a.c", &[&build]), [["unresolved"]]);
}

#[test]
fn a_function_that_was_renamed_and_rewritten_is_unresolved() {
    let old = "int fee(int n) { if (n > 10) return 3; return 0; }\nint (*rule)(int) = fee;\n";
    let late = "//@ ensures \\result == 4;\nint late(int days)";
    let (body, user) = ("{ return 3 * (days >= 11); }\n", "int late(int), (*rule)(int) = late;\n");
    let wrapper = "int fee(int n) { return late(n); }\nint (*rule)(int) = fee;\n";
    let cases = [
        (format!("{late}{body}{user}"), String::new(), ""),
        (format!("{late}{body}{wrapper}"), String::new(), ""),
        (user.to_owned(), format!("{late}{body}"), ""),
        (user.to_owned(), format!("{late}{body}"), "b.c"),
        (wrapper.to_owned(), format!("{late}{body}"), "b.c"),
    ];
    for (first, second, given) in cases {
        let project = Project::new();
        let build = project.write("a.c", old).build(&["a.c"]);
        assert_eq!(
            project.write("a.c", &first).write("b.c", second).outcomes(given, &[&build]),
            [["unresolved"]],
            "{first}"
        );
    }
    let project = Project::new();
    let builds = [old, &format!("int late(int days){body}")].map(|text| project.write("a.c", text).build(&["a.c"]));
    project.write("a.acsl", format!("{late};\n"));
    assert_eq!(project.outcomes("a.acsl", &[&builds[0], &builds[1]])[0], ["unresolved"]);
}

#[test]
fn a_program_that_has_gone_is_not_known_by_its_names_alone() {
    let user = "int sum();\nint main(void) { return sum(0, 0); }\n";
    for (main, expected) in [(user, "Entry(SourceFunctionId(0))"), ("int main(void) { for (;;) { } }", "unresolved")] {
        let project = Project::new();
        project.write("a/util.c", format!("int sum{SUM}")).write("a/main.c", user);
        let build = project.build(&["a/util.c", "a/main.c"]);
        std::fs::remove_dir_all(project.path("a")).unwrap();
        let body = "{ if (!v[1]) return -1; switch (v[1][0]) { case 'a': return 2; case 'b': return 3; } return 4; }";
        project.write("b/util.c", format!("//@ requires n > 0;\nint sum(int n, char **v) {body}"));
        assert_eq!(project.write("b/main.c", main).outcomes("b/util.c", &[&build]), [[expected]]);
    }
}

#[test]
fn a_function_that_had_a_stand_in_is_unresolved() {
    let (project, next) = (Project::new(), "int next(int n) { return n + 1; }\n");
    project.write("b.c", "int next(int k) { while (k & 1) k ^= 3; return k; }");
    let [alone, by_macro] = ["", "#define next(n) ((n) + 1)\n"]
        .map(|other| project.write("a.c", format!("#ifdef NEW\n{next}#endif\n{other}int g;")).build(&["a.c"]));
    let by_namesake = project.write("a.c", format!("#ifdef NEW\n{next}#endif\nint g;")).build(&["a.c", "b.c"]);
    project.write("a.c", format!("//@ requires n > 0;\n{next}int g;")).write("b.c", "");
    assert_eq!(
        project.outcomes("", &[&alone, &by_macro, &by_namesake]),
        [["unreached"], ["unresolved"], ["unresolved"]]
    );
}

/// A folder's files, each a name and a text.
type Files<'a> = &'a [(&'a str, &'a str)];

/// What becomes of today's first assertion in a build of `old`, whose folder `gone` has since been deleted.
fn after_deletion(old: Files, gone: &str, today: Files) -> String {
    let project = Project::new();
    old.iter().for_each(|(name, text)| _ = project.write(name, text));
    let build = project.build(&Vec::from_iter(old.iter().map(|(name, _)| *name)));
    _ = std::fs::remove_dir_all(project.path(gone)).or_else(|_| std::fs::remove_file(project.path(gone)));
    today.iter().for_each(|(name, text)| _ = project.write(name, annotated(text)));
    project.outcomes("", &[&build])[0][0].clone()
}

#[test]
fn a_program_that_has_gone_is_known_by_its_name_and_not_by_resemblance() {
    let (old, today) = (format!("int limit = 99;\nint main{SUM}"), format!("int limit = 10;\nint main{SUM}"));
    for (from, to, expected) in [
        ("client/main.c", "server/main.c", "unresolved"),
        ("client/src/main.c", "server/src/main.c", "unresolved"),
        ("client/client.c", "server/server.c", "unresolved"),
        ("main.c", "server/main.c", "unresolved"),
        ("old/fares.c", "new/fares.c", "0: return s;"),
        ("ci/fares-1.2/src/main.c", "fares/main.c", "0: return s;"),
        ("fares.c", "tickets.c", "0: return s;"),
    ] {
        assert_eq!(after_deletion(&[(from, &old)], from, &[(to, &today)]), expected, "{from}");
    }
    let reordered = format!("int main(int, char **);\nint main{SUM}int limit = 99;\n");
    assert_eq!(after_deletion(&[("a/main.c", &old)], "a", &[("b/main.c", &reordered)]), "0: return s;");
}

#[test]
fn the_other_files_of_a_program_that_has_gone_go_with_its_main() {
    let (old, today) = (format!("int sum{SUM}"), format!("int limit;\nint sum{SUM}"));
    for (main, expected) in [("int main(void) { return 0; }", "0: return s;"), ("int main(void) { }", "unresolved")] {
        let old = [("a/util.c", &*old), ("a/main.c", "int main(void) { return 0; }")];
        assert_eq!(after_deletion(&old, "a", &[("b/util.c", &today), ("b/main.c", main)]), expected);
    }
}

#[test]
fn the_same_main_among_other_files_may_be_another_program() {
    let main = format!("int main{SUM}");
    for (limit, expected) in [("int limit = 99;", "0: return s;"), ("int limit = 10;", "unresolved")] {
        let old = [("a/main.c", &*main), ("a/limit.c", "int limit = 99;")];
        assert_eq!(after_deletion(&old, "nothing", &[("b/main.c", &main), ("b/limit.c", limit)]), expected);
    }
}

#[test]
fn a_function_that_was_rewritten_elsewhere_is_not_unreached() {
    let (main, sum) = (format!("int main{SUM}"), format!("int sum{SUM}"));
    assert_eq!(after_deletion(&[("a.c", &format!("int main{OTHER}"))], "a.c", &[("main.c", &main)]), "unresolved");
    let staged = [("stage/a.c", "int sum(int n, char **v) { for (;;) { } }")];
    assert_eq!(after_deletion(&staged, "nothing", &[("src/a.c", &sum)]), "unresolved");
}

#[test]
fn clauses_outside_functions_stay_with_their_program() {
    let old = "int n; int g(int k) { return k; }\nint main(void) { return g(n); }";
    let (invariant, user) = ("//@ global invariant low: n < 9;\n", "#include \"b.h\"\nint n; int main(void) { }");
    let cases: [Files; 3] = [
        &[("b/data.c", &format!("int n;\n{invariant}"))],
        &[("b/b.h", &format!("extern int n;\n{invariant}")), ("b/main.c", user)],
        &[("b/b.h", "//@ requires k > 0;\nint g(int k);\n"), ("b/main.c", user)],
    ];
    for today in cases {
        let project = Project::new();
        let build = project.write("a/main.c", old).build(&["a/main.c"]);
        today.iter().for_each(|(name, text)| _ = project.write(name, text));
        assert_eq!(project.outcomes("b", &[&build]), [["unresolved"]], "{today:?}");
    }
}

#[test]
fn a_static_prototype_means_the_static_function() {
    let project = Project::new();
    project
        .write("a.c", "int f(int n) { return n; }")
        .write("b.c", "int g(void) { }\nstatic int f(int n) { return 0; }");
    let build = project.build(&["a.c", "b.c"]);
    project.write("a.acsl", "//@ requires n > 0;\nstatic int f(int n);\n");
    for given in ["a.acsl", ""] {
        assert_eq!(project.outcomes(given, &[&build]), [["Entry(SourceFunctionId(1))"]]);
    }
}
