//! `retrocheck lint`, which has no store.

use crate::support::Sandbox;

const CAPPED: &str = "#include \"rates.h\"\n//@ ensures \\result <= CAP * RATE;\nint fee(void) { return CAP; }\n";

#[test]
fn every_mistake_and_unchecked_clause_is_named_at_once() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "fee.c",
        r"/*@ requires amont > 0;
    terminates \true;
    ensures \result->cents > 0; */
int fee(int amount) {
    //@ assert a: amount > ;
    //@ assert b: \forall integer n; n * n >= 0;
    //@ assert c: amount > 0 assuming <d>;
    //@ assert d: amount > 0 assuming <c>, <nobody>;
    return amount;
}
",
    );
    insta::assert_snapshot!(sandbox.transcript("lint"));
}

#[test]
fn flags_come_from_the_command_line_or_the_compilation_database() {
    let sandbox = Sandbox::new();
    sandbox.write("src/fee.c", CAPPED);
    sandbox.write("the headers/rates.h", "#define RATE 2\n");
    assert_eq!(sandbox.retrocheck("lint src").status.code(), Some(2));
    assert_eq!(sandbox.succeed("lint src -- -DCAP=9 '-Ithe headers'").stdout, b"1 assertion, 0 errors, 0 warnings\n");

    let entry = serde_json::json!([{
        "directory": sandbox.path("build"),
        "file": "../src/fee.c",
        "command": "cc -DCAP=9 '-I../the headers' -c ../src/fee.c -o fee.o",
    }]);
    sandbox.write("build/compile_commands.json", entry.to_string());
    assert_eq!(sandbox.succeed("lint src").stdout, b"1 assertion, 0 errors, 0 warnings\n");
    assert!(!sandbox.path("build/fee.o").exists());
}
