//! The output of bison and flex, whose `#line` directives point at the grammar.

use crate::fixture::objects;
use crate::support::{Sandbox, without_annotations};

const PARSER: &str = r#"%{
int yylex(void), total;
void yyerror(const char *message) {}
%}
%token NUMBER
%%
sum: NUMBER { total = $1; }
   | sum '+' NUMBER {
       int term = $3;
       //@ assert small_term: term < 100;
       total += term;
     };
%%
void *yy_scan_string(const char *);
int main(int argc, char **argv) { yy_scan_string(argv[1]); return yyparse(); }
"#;

const SCANNER: &str = r#"%option noyywrap
%{
#include "parser.h"
%}
%%
[0-9]+ {
    yylval = atoi(yytext);
    //@ assert short_number: yyleng < 3;
    return NUMBER;
}
. return *yytext;
"#;

const GENERATE: &str = "bison -d -o out/parser.c parser.y; flex -o out/scanner.c scanner.l";

/// Recorded before the grammars had annotations, which the generated files still lack.
fn recorded() -> Sandbox {
    let (sandbox, grammars) = (Sandbox::new(), [("parser.y", PARSER), ("scanner.l", SCANNER)]);
    grammars.iter().for_each(|(name, text)| sandbox.write(name, without_annotations(text.as_bytes())));
    sandbox.shell(&format!("mkdir out; {GENERATE}"));
    sandbox.succeed("cc --record=inputs out/parser.c out/scanner.c -o sum");
    ["1+2", "1+200"].iter().for_each(|input| sandbox.record(input, &format!("sum {input}")));
    grammars.iter().for_each(|(name, text)| sandbox.write(name, text));
    sandbox
}

#[test]
fn an_assertion_in_an_action_is_shown_at_the_grammars_line() {
    let sandbox = recorded();
    sandbox.shell(GENERATE);
    let output = sandbox.retrocheck("check --format jsonl");
    let show = |row: &serde_json::Value| format!("{}:{} {} {}", row["file"], row["line"], row["label"], row["verdict"]);
    let mut rows = Vec::from_iter(objects(&output.stdout).iter().map(|row| show(row).replace('"', "")));
    rows.sort();
    let expected =
        ["parser.y:10 1+2 holds", "parser.y:10 1+200 violated", "scanner.l:8 1+2 holds", "scanner.l:8 1+200 violated"];
    assert_eq!(rows, expected);
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}

#[test]
fn an_annotation_that_the_generated_file_lacks_is_named() {
    let sandbox = recorded();
    sandbox.shell("flex -o out/scanner.c scanner.l");
    let report = sandbox.transcript("check");
    assert!(report.contains("not checked") && report.contains("parser.y:10"), "{report}");
    assert_eq!(report.matches("warning").count(), 1, "{report}");
}
