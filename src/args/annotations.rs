//! The options that say which annotations a command is about.

use std::path::PathBuf;

use glob::Pattern;
use retrocheck_batch::sources::{Annotations, AssertionFilter};

#[derive(clap::Args)]
pub struct AnnotationArgs {
    /// Source files and folders that hold the annotations
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Check only the assertions with one of these names or tags; `*` and `?` are wildcards
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    only: Vec<Pattern>,

    /// Leave out the assertions with one of these names or tags
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    skip: Vec<Pattern>,

    /// Check C's own assert(...) statements too, as if -DNDEBUG had not removed them
    #[arg(long)]
    c_asserts: bool,
}

impl AnnotationArgs {
    pub fn get(&self) -> Annotations {
        let filter = AssertionFilter { only: self.only.clone(), skip: self.skip.clone() };
        Annotations { paths: self.paths.clone(), filter, c_asserts: self.c_asserts }
    }
}
