//! The random part of the viewer's address. Other users of the machine can reach loopback too.

use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

const DIGITS: usize = 32;

pub fn fresh() -> Result<String> {
    Ok(format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?))
}

/// The same whenever this user serves on the port, so that bookmarks outlast a restart.
pub fn lasting(port: u16) -> Result<String> {
    let path = xdg::BaseDirectories::with_prefix("retrocheck").place_state_file(format!("view-{port}"))?;
    let is_private =
        path.metadata().is_ok_and(|it| it.uid() == nix::unistd::geteuid().as_raw() && it.mode() & 0o77 == 0);
    let is_secret = |text: &String| text.len() == DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if let Some(secret) = fs::read_to_string(&path).ok().filter(|text| is_private && is_secret(text)) {
        return Ok(secret);
    }
    // Only its owner may read a temporary file.
    let (secret, mut file) = (fresh()?, NamedTempFile::new_in(path.parent().context("there is no folder for it")?)?);
    file.write_all(secret.as_bytes())?;
    file.persist(&path)?;
    Ok(secret)
}
