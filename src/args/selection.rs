//! The options that say which runs a command is about.

use retrocheck_batch::selection::{LabelPattern, Period, Selection};

#[derive(clap::Args)]
pub struct SelectionArgs {
    /// Runs that started at or after this: 2026-03-02, "2026-03-02 09:14", or an age such as 36h or 90d
    #[arg(long, value_name = "TIME", value_parser = Period::parse)]
    since: Option<Period>,

    /// Runs that started up to and including this day, minute or second
    #[arg(long, value_name = "TIME", value_parser = Period::parse)]
    until: Option<Period>,

    /// Runs with this label; `*` stands for any text. May be repeated
    #[arg(long, value_name = "TEXT", value_parser = LabelPattern::parse)]
    label: Vec<LabelPattern>,

    /// Runs of the build whose id or git commit starts so
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = parse_prefix)]
    build: Vec<String>,

    /// The run whose id starts so
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = parse_prefix)]
    run: Vec<String>,
}

impl SelectionArgs {
    pub fn get(&self) -> Selection {
        let Self { since, until, label, build, run } = self;
        Selection {
            since: since.clone(),
            until: until.clone(),
            label: label.clone(),
            build: build.clone(),
            run: run.clone(),
        }
    }
}

fn parse_prefix(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|prefix| !prefix.is_empty()).ok_or("an id cannot be empty")
}
