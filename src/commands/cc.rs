//! `retrocheck cc` and `retrocheck c++`: the compilers' stand-ins.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Arg, ArgAction, ValueHint};

pub use retrocheck_recorder::Language;

/// For help, completions and manual pages only. The recorder parses these among clang's own.
pub fn described_arguments() -> [Arg; 6] {
    let option = |name, value, help| Arg::new(name).long(name).value_name(value).help(help);
    [
        option(
            "record",
            "LEVEL",
            "`path` has decisions and shapes, and `inputs` also the values that came from outside",
        )
        .value_parser(["path", "inputs"])
        .default_value("path"),
        option("record-fn", "NAME", "Make each outermost call of this function a run. May be repeated")
            .action(ArgAction::Append),
        option("private", "NAME", "Never store input that arrives while this function runs. May be repeated")
            .action(ArgAction::Append),
        option("store", "DIR", "Where the program puts its runs unless RETROCHECK_STORE is set")
            .value_hint(ValueHint::DirPath)
            .default_value(".retrocheck"),
        Arg::new("ARGUMENT")
            .help("Every other argument goes to clang. C++ sources are compiled and linked, but not recorded")
            .value_hint(ValueHint::AnyPath)
            .num_args(1..),
        // Here `-v` is clang's, so this hides the global option.
        Arg::new("verbose").short('v').action(ArgAction::Count).hide(true),
    ]
}

#[derive(clap::Args)]
pub struct Options {
    #[arg(skip)]
    pub arguments: Vec<OsString>,
}

pub fn run(language: Language, options: Options) -> Result<ExitCode> {
    Ok(retrocheck_recorder::cc(language, options.arguments)?)
}
