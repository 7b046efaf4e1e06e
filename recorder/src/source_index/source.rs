//! A C input, and how clang is made to compile changed copies of its files under their own names.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::clang::Clang;
use crate::error::{IoContext, RecorderError};
use crate::scratch::Scratch;

pub struct Source {
    pub path: PathBuf,
    /// What was read from a pipe, which cannot be read again.
    pub piped: Option<Vec<u8>>,
    pub is_preprocessed: bool,
    /// The arguments that decide how it is read and compiled.
    pub flags: Vec<OsString>,
}

/// New contents for a file, by the name that clang found it under.
pub type Copy = (PathBuf, Vec<u8>);

impl Source {
    pub fn language(&self) -> &'static str {
        if self.is_preprocessed { "cpp-output" } else { "c" }
    }

    /// Makes this the input of `clang`, which then reads `copies` in place of their files.
    pub fn feed<'a>(
        &self,
        mut clang: Clang<'a>,
        copies: &[Copy],
        scratch: &Scratch,
    ) -> Result<Clang<'a>, RecorderError> {
        let mut piped = self.piped.as_ref();
        for (path, contents) in copies {
            if piped.is_some() && *path == self.path {
                piped = Some(contents);
                continue;
            }
            let mut pair = OsString::from(without_semicolon(path, scratch)?);
            pair.push(";");
            pair.push(scratch.write("copy", contents)?);
            clang = clang.frontend_args(["-remap-file".into(), pair]);
        }
        Ok(match piped {
            Some(contents) => clang.piped_input(&scratch.write("stdin", contents)?),
            None => clang.arg(&self.path),
        })
    }
}

/// `-remap-file` splits at the first `;`. Clang knows a file by its inode, so a link to it does as well.
fn without_semicolon(path: &Path, scratch: &Scratch) -> Result<PathBuf, RecorderError> {
    if !path.as_os_str().as_bytes().contains(&b';') {
        return Ok(path.to_owned());
    }
    let link = scratch.path("link");
    let linked = std::path::absolute(path).and_then(|target| std::os::unix::fs::symlink(target, &link));
    linked.doing(|| format!("make a link to {path:?}"))?;
    Ok(link)
}
