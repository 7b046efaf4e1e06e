//! What a listing found in a small log, so that the next need only see that the file is the same.

use std::fs::{File, Metadata};
use std::num::NonZeroU128;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::SystemTime;

use nix::fcntl::AtFlags;
use nix::sys::stat::fstatat;
use serde::{Deserialize, Serialize};

use super::ScannedLog;
use crate::format::LOG_EXTENSION;
use crate::id::ProcessId;
use crate::{ModuleId, Run, RunKind};

/// Tells whether a file is as it was, since every write to it moves its change time.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    inode: u64,
    pub(super) size: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        Self { inode: file.ino(), size: file.size(), changed: (file.ctime(), file.ctime_nsec()) }
    }

    /// Asking the folder saves the kernel from walking the whole path for each of thousands of files.
    pub fn of_log(folder: &File, process: ProcessId) -> Option<Self> {
        let file = fstatat(folder, &*format!("{process}.{LOG_EXTENSION}"), AtFlags::empty()).ok()?;
        Some(Self { inode: file.st_ino, size: file.st_size as u64, changed: (file.st_ctime, file.st_ctime_nsec) })
    }
}

/// The runs that a listing found in one file. Nothing in it is checked again, so it must come from this binary's own
/// listing of this store.
#[derive(Serialize, Deserialize)]
pub struct Memo {
    pub(super) process: ProcessId,
    pub(super) origin: ProcessId,
    pub(super) stamp: Stamp,
    pub(super) program: Arc<str>,
    pub(super) modules: Arc<[ModuleId]>,
    pub(super) runs: Box<[RunMemo]>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RunMemo {
    pub kind: RunKind,
    pub label: Arc<str>,
    pub seq: u64,
    pub started: SystemTime,
    pub complete: bool,
    pub one_in: u64,
    pub stored_bytes: u64,
    pub fingerprint: Option<NonZeroU128>,
}

impl Memo {
    pub(super) fn of(found: &ScannedLog) -> Option<Self> {
        let (stamp, first) = (**found.stamp.as_ref()?, found.runs.first()?);
        let runs = found.runs.iter().map(|run| {
            let Run { kind, seq, started, complete, one_in, stored_bytes, fingerprint, .. } = *run;
            RunMemo { kind, label: run.label.clone(), seq, started, complete, one_in, stored_bytes, fingerprint }
        });
        let (program, modules) = (first.program.clone(), first.modules.clone());
        Some(Self {
            process: found.copy.process,
            origin: found.copy.origin,
            stamp,
            program,
            modules,
            runs: runs.collect(),
        })
    }
}
