//! The command line. Each subcommand's own options are in its module.

use std::ffi::OsString;

use clap::{ArgAction, Parser, Subcommand};

use crate::commands::{
    cc, check, completions, explore, lint, manual, merge, mutate, pack, prune, review, runs, show, strip, suggest,
    verify, view,
};

/// Record a C program's runs, add an assertion later, and learn which runs broke it.
#[derive(Parser)]
#[command(name = "retrocheck", version)]
pub struct Cli {
    /// Log to standard error; twice for more. RETROCHECK_LOG=debug does the same
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 100)]
    pub verbose: u8,

    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Stand in for the C compiler, and build a program that records its runs
    #[command(args = cc::described_arguments(), disable_help_flag = true)]
    Cc(cc::Options),
    /// Stand in for the C++ compiler, so that the C code of a mixed program is recorded
    #[command(name = "c++", args = cc::described_arguments(), disable_help_flag = true)]
    Cxx(cc::Options),
    /// Check annotations on every stored run
    #[command(
        after_help = "Exit status: 0, 1 if any verdict is `violated`, 2 on an error, 3 if runs are missing or an assertion is `unknown` in every run that may have reached it. An assertion that is tagged `warning` or `note` never gives 1."
    )]
    Check(check::Options),
    /// Explain one run's verdicts: the failing visits, their values, and the decisions that force them
    #[command(after_help = "Exit status: as for `check`.")]
    Show(show::Options),
    /// Serve a page on this machine that shows a whole run beside its source
    View(view::Options),
    /// Judge real runs one by one, and write down why they are right as annotations
    Review(review::Options),
    /// Propose annotations that the stored runs keep, and list rules that only a few runs break
    Suggest(suggest::Options),
    /// Measure how many small changes to the code the assertions would catch
    #[command(after_help = "Exit status: 0, 1 if fewer are caught than --fail-under asks, 2 on an error.")]
    Mutate(mutate::Options),
    /// Test a function on every input up to a size, with no runs
    #[command(after_help = "Exit status: as for `check`, and 3 if the bound was not exhausted or a verdict is open.")]
    Explore(explore::Options),
    /// Parse and type-check annotations, with no runs
    #[command(after_help = "Exit status: 0, or 2 if there is a mistake.")]
    Lint(lint::Options),
    /// Replay every stored run with no assertions, and list where replay stopped or forgot something
    #[command(
        after_help = "Exit status: 0 if each run is intact and replays to its end, 1 if not, 2 on an error, 3 if runs are missing."
    )]
    Verify(verify::Options),
    /// List the runs in the store, oldest first
    Runs(runs::Options),
    /// Join the shards of a check into one report
    #[command(after_help = "Exit status: as for `check`. A missing, repeated or incomplete shard is an error.")]
    Merge(merge::Options),
    /// Fold the store's small files into large ones
    Pack(pack::Options),
    /// Drop runs for good, by age, label or total size
    #[command(after_help = "A run is dropped if it meets all the options that choose runs. The cache goes too.")]
    Prune(prune::Options),
    /// Move the archive, and so the source, out of a binary and into the store
    Strip(strip::Options),
    /// Print retrocheck.h, so that a program that calls retrocheck_label() also builds with a plain compiler
    Header,
    /// Print a script with which a shell completes subcommands and options
    #[command(after_help = "For bash: source <(retrocheck completions bash)")]
    Completions(completions::Options),
    /// Write the manual pages into a folder
    Manual(manual::Options),
}

impl Cli {
    /// Exits with status 2 on a mistake. A compiler's arguments never meet our parser, to which `-v` and `--` mean
    /// something.
    pub fn from_arguments(mut arguments: Vec<OsString>) -> Self {
        // No option before the subcommand takes a value.
        let subcommand = (1..arguments.len()).find(|&index| !arguments[index].as_encoded_bytes().starts_with(b"-"));
        let for_compiler = match subcommand {
            Some(index) if arguments[index] == "cc" || arguments[index] == "c++" => arguments.split_off(index + 1),
            _ => Vec::new(),
        };
        let mut cli = Self::parse_from(arguments);
        if let Command::Cc(options) | Command::Cxx(options) = &mut cli.command {
            options.arguments = for_compiler;
        }
        cli
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Cli {
        Cli::from_arguments(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn all_that_follows_cc_is_the_compilers() {
        let cli = parse("retrocheck -v cc -v --help -- cc --version");
        let Command::Cc(options) = cli.command else { panic!("not cc") };
        assert_eq!(cli.verbose, 1);
        assert_eq!(options.arguments, ["-v", "--help", "--", "cc", "--version"]);
    }

    #[test]
    fn a_folder_named_cc_is_not_the_subcommand() {
        let cli = parse("retrocheck check cc -v");
        assert!(matches!(cli.command, Command::Check(_)));
        assert_eq!(cli.verbose, 1);
    }
}
