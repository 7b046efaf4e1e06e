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
        for (body, expected) in [(SUM, "0: return s;"), (&similar, "doubt"), (OTHER, "unreached")] {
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
    assert_eq!(project.outcomes("flat", &[&build]), [["doubt"]]);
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
    assert_eq!(project.outcomes("a.c", &[&without, &renamed, &by_macro]), [["unreached"], ["doubt"], ["doubt"]]);
}

#[test]
fn a_similar_program_that_was_not_given_is_never_taken_for_this_one() {
    let project = Project::new();
    let text = format!("int main{SUM}");
    project.write("a/main.c", &text).write("b/main.c", text.replace("s = 0", "s = 1"));
    let builds = [&project.build(&["a/main.c"]), &project.build(&["b/main.c"])];
    project.write("a/main.c", annotated(&text));
    assert_eq!(project.outcomes("a", &builds), [["0: return s;"], ["doubt"]]);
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
    assert_eq!(project.outcomes("", &builds), [["Entry(SourceFunctionId(0))"], ["doubt"]]);
}
