//! One module for each format of report.

pub mod jsonl;
pub mod table;
pub mod text;
pub mod verification;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// JSON Lines, for programs
    Jsonl,
}
