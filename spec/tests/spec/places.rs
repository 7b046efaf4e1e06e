//! Places and names in functions that have not changed.

use retrocheck_spec::typed::Kind;

use crate::project::Project;

#[test]
fn layout_comments_and_other_functions_do_not_matter() {
    let project = Project::new();
    project.write(
        "old/a.c",
        "int g(void) { return 1; }\nint f(int x) {\nif (x)\nx++;\nelse {\n}\nout:\nreturn x;\n} // f\n",
    );
    let build = project.build(&["old/a.c"]);
    std::fs::remove_file(project.path("old/a.c")).unwrap();
    project.write(
        "new/renamed.c",
        "int f(int x)\r\n{ /*@ assert x; */ /* why */ if (x) /*@ assert x; */ x\\\r\n++; else { /*@ assert x; */ }\r\n\
         /*@ assert x; */ out: /*@ assert x; */ return x; /*@ assert x; */ }\r\nint g(void) { return 2; }",
    );
    let expected = ["0: if (x)", "0: x++;", "0: }", "0: out:", "0: return x;", "0: } // f"];
    assert_eq!(project.outcomes("new", &[&build]), [expected]);
}

#[test]
fn skipped_text_has_no_site_and_a_header_has_many() {
    let project = Project::new();
    project.write("h.h", "static inline int h(int x) {\n//@ assert x;\nreturn x;\n}\n").write(
        "a.c",
        "#include \"h.h\"\n#ifdef ONE\nint f(int x) {\n//@ assert x;\nreturn 1;\n}\n#else\nint f(int x) {\n\
         #ifdef NEVER\n//@ assert x;\n#else\n//@ assert x;\n#endif\n//@ assert x;\n#if 0\n#endif\nreturn 2;\n}\n#endif\n",
    );
    let build = project.build(&["a.c -DONE", "a.c"]);
    let expected = ["0: return 1;", "unreached", "1: return 2;", "1: return 2;", "0: return x; | 1: return x;"];
    assert_eq!(project.outcomes("", &[&build]), [expected]);
}

#[test]
fn macros_are_those_at_the_annotation_in_the_build() {
    let project = Project::new();
    let text = |first| {
        format!("#define N {first}\nvoid f(void) {{\n//@ assert N;\n#undef N\n#define N 2\n//@ assert N;\n}}\n")
    };
    let build = project.write("a.c", text(1)).build(&["a.c"]);
    let bound = project.write("a.c", text(7)).bind("a.c", &[&build]).unwrap().remove(0);
    let values: Vec<_> = bound.bindings.iter().map(|each| each.sites[0].condition.operands()[0].kind.clone()).collect();
    assert_eq!(values, [Kind::Integer(1.into()), Kind::Integer(2.into())]);
    insta::assert_snapshot!(project.show(&bound.warnings));
}

#[test]
fn a_macro_that_another_may_pop_is_unresolved() {
    let project = Project::new();
    project.write(
        "a.c",
        "#define FIXED 1\n#define ALIAS N\n#define DO(x) _Pragma(#x)\n#define RESTORE(x) DO(pop_macro(#x))\n\
         #define N 1\n#pragma push_macro(\"N\")\n#undef N\n#define N 2\nRESTORE(N)\n\
         void f(void) {\n//@ assert N;\n//@ assert ALIAS;\n//@ assert FIXED;\n}\n",
    );
    assert_eq!(project.outcomes("a.c", &[&project.build(&["a.c"])]), [["unresolved", "unresolved", "0: }"]]);
}

#[test]
fn a_function_without_places_is_unresolved() {
    let project = Project::new();
    let mut build = project.write("a.c", "void f(void) { /*@ assert 1; */ }").build(&["a.c"]);
    build.units[0].source.places.clear();
    assert_eq!(project.outcomes("a.c", &[&build]), [["unresolved"]]);
}

#[test]
fn only_a_build_shows_some_mistakes() {
    let project = Project::new();
    project.write(
        "a.c",
        "int f(int x) {\n//@ assert early: later;\nint later = (long) /*@ assert split: x; */ x;\nreturn later;\n}\n\
         #if 0\nvoid g(void) { /*@ assert unbuilt: latter; */ }\n#endif\n",
    );
    insta::assert_snapshot!(project.bind("a.c", &[&project.build(&["a.c"])]).unwrap_err());
}

#[test]
fn a_name_that_depends_on_flags_or_headers_is_unresolved() {
    let project = Project::new();
    project.write("h.h", "").write(
        "a.c",
        "#include \"h.h\"\n#ifdef DEBUG\nint steps;\n#endif\nvoid f(void) {\n//@ assert steps;\n//@ assert ADDED;\n}\n",
    );
    let build = project.build(&["a.c"]);
    assert_eq!(project.write("h.h", "#define ADDED 1\n").outcomes("", &[&build]), [["unresolved", "unresolved"]]);
}
