//! `retrocheck cc` and `retrocheck c++`: the compilers' stand-ins.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
pub use retrocheck_recorder::Language;

/// The recorder parses these options among clang's, so clap does not know them.
pub const HELP: &str = "\
Stand in for the C compiler, and build a program that records its runs

Usage: retrocheck cc [--record=path|inputs] [--record-fn=NAME]... [--private=NAME]... [--store=DIR] <clang arguments>
       retrocheck c++ [the same options] <clang++ arguments>

Options:
  --record=path     Record decisions and shapes, but no input values (the default)
  --record=inputs   Also record the values that came from outside
  --record-fn=NAME  Make each outermost call of this function a run, and not each process
  --private=NAME    Never store input that arrives while this function runs
  --store=DIR       Where the program puts its runs unless RETROCHECK_STORE is set [default: .retrocheck]

Every other argument goes to clang. C++ sources are compiled and linked, but not recorded.";

#[derive(clap::Args)]
pub struct Options {
    #[arg(skip)]
    pub arguments: Vec<OsString>,
}

pub fn run(language: Language, options: Options) -> Result<ExitCode> {
    Ok(retrocheck_recorder::cc(language, options.arguments)?)
}
