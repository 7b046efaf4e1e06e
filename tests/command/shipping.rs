//! Programs that go to others: without their source, and without their secrets in the traces.

use std::fs;

use insta::assert_snapshot;

use crate::fixture::FARES;
use crate::support::{CLANG, Sandbox, without_annotations};

#[test]
fn a_stripped_programs_traces_check_once_they_are_back() {
    for flags in ["", "-static", "-no-pie -s -Wl,--gc-sections"] {
        let sandbox = Sandbox::new();
        sandbox.write("empty.c", "typedef int nothing;");
        sandbox.compile("fares", FARES, &format!("--record=inputs empty.c empty.c {flags}"));
        sandbox.shell("cp fares whole");
        sandbox.succeed("strip fares --store vendor");
        let binary = fs::read(sandbox.path("fares")).unwrap();
        assert!(!binary.windows(8).any(|bytes| bytes == b"RETROUNI" || bytes == b"RETROSHA"), "{flags}");

        sandbox.record("customer", "fares 6");
        assert!(!sandbox.path(".retrocheck/modules").exists());
        assert_eq!(sandbox.verdicts("children_free"), ["customer=unknown"]);
        sandbox.shell("cp -r vendor/. .retrocheck");
        assert_eq!(sandbox.verdicts("children_free"), ["customer=violated"]);
        sandbox.shell("RETROCHECK_STORE=own ./whole; diff -r own/modules vendor/modules");
    }
}

#[test]
fn a_library_is_stripped_through_its_link() {
    let sandbox = Sandbox::new();
    let library = FARES.replace("int main", "int run");
    sandbox.write("fares.c", without_annotations(library.as_bytes()));
    sandbox.write("main.c", "int run(int, char **); int main(int count, char **words) { return run(count, words); }");
    sandbox.succeed("cc --record=inputs -shared -fPIC fares.c -o libfares.so.1");
    sandbox.shell("ln -s libfares.so.1 libfares.so");
    sandbox.succeed("cc --record=inputs main.c -L. -lfares -Wl,-rpath,$ORIGIN -o fares");
    sandbox.succeed("cc -c main.c");
    sandbox.shell(&format!("{CLANG} main.c fares.c -o plain"));
    let lines =
        ["strip libfares.so fares", "strip fares", "strip main.o", "strip main.c", "strip plain", "strip absent"];
    assert_snapshot!(lines.map(|line| sandbox.transcript(line)).join("\n\n"));
    assert!(sandbox.path("libfares.so").is_symlink());

    sandbox.record("", "fares 6");
    sandbox.write("fares.c", library);
    assert_eq!(sandbox.verdicts("children_free"), ["=violated"]);
}

#[test]
fn what_a_private_function_reads_is_in_no_file() {
    let sandbox = Sandbox::new();
    let reader = "#include <stdio.h>\nchar *line(char *to) { return fgets(to, 40, stdin); }";
    sandbox.write("reader.c", reader);
    sandbox.succeed("cc --record=inputs -c reader.c");
    let source = "char *line(char *);
        static int log_in(void) { char password[40]; return line(password) != 0; }
        int main(void) { char user[40], order[40]; return !(line(user) && log_in() && line(order)); }";
    sandbox.compile("shop", source, "--record=inputs --private=log_in reader.o");
    sandbox.shell(r"printf 'the-user\nthe-password\nthe-order\n' | ./shop");
    assert_eq!(sandbox.shell("grep -aoh 'the-[a-z]*' .retrocheck/runs/*"), "the-user\nthe-order");
    sandbox.succeed("verify");

    let misspelt = sandbox.transcript("cc --private=login shop.c reader.o -o shop");
    assert!(misspelt.contains(r#"no function named "login" was compiled with --private"#), "{misspelt}");
}
