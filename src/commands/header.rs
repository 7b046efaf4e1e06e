//! `retrocheck header`: prints `retrocheck.h`.

use anyhow::Result;

use crate::status::Status;
use crate::terminal;

pub fn run() -> Result<Status> {
    terminal::to_stdout(|out| out.write_all(retrocheck_recorder::HEADER.as_bytes()))?;
    Ok(Status::Success)
}
