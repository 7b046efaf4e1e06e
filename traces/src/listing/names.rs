//! Which files a store has, by their names alone.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::copy::LogLocation;
use crate::id::{ProcessId, hexadecimal};
use crate::{Missing, StoreError, files, format};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    WholeLog,
    OpenLog,
    Buffer(u32),
}

pub struct Names {
    pub runs_folder: Arc<Path>,
    /// The files in the folder of runs, in order.
    pub loose: Vec<(ProcessId, Role)>,
    /// Every reading of each count of missing runs.
    pub missing: Vec<Missing>,
    pub packs: Vec<Arc<Path>>,
    /// Packs that were never finished.
    pub parts: Vec<PathBuf>,
    pub foreign: Vec<PathBuf>,
}

impl Names {
    pub fn in_store(store: &Path) -> Result<Self, StoreError> {
        let (runs_folder, packs_folder) = (store.join(format::RUNS_FOLDER), store.join(format::PACKS_FOLDER));
        let (mut loose, mut packs, mut parts, mut foreign) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut missing = Vec::new();
        files::for_each_name(&runs_folder, |name| {
            let parts = split(&name);
            if let Some(file) = parts.and_then(|(process, rest)| Some((process, Role::parse(rest)?))) {
                loose.push(file);
            } else if let Some(count) = parts.and_then(|(family, rest)| Missing::parse(family, rest)) {
                missing.push(count);
            } else {
                foreign.push(runs_folder.join(name));
            }
        })?;
        files::for_each_name(&packs_folder, |name| {
            let path = packs_folder.join(name);
            match path.extension().and_then(OsStr::to_str) {
                Some(format::PACK_EXTENSION) => packs.push(path.into()),
                Some(format::PART_EXTENSION) => parts.push(path),
                _ => foreign.push(path),
            }
        })?;
        loose.sort_unstable();
        packs.sort_unstable();
        foreign.sort_unstable();
        Ok(Self { runs_folder: runs_folder.into(), loose, missing, packs, parts, foreign })
    }

    /// The logs that are not in packs.
    pub fn logs(&self) -> impl Iterator<Item = (ProcessId, LogLocation)> {
        self.loose.iter().enumerate().filter_map(|(index, &(process, role))| {
            let own = self.loose[index..].iter().take_while(|(other, _)| *other == process);
            let buffers =
                own.filter_map(|(_, role)| if let Role::Buffer(stream) = role { Some(*stream) } else { None });
            match role {
                Role::WholeLog => Some((process, LogLocation::Whole(self.runs_folder.clone()))),
                Role::OpenLog => Some((process, LogLocation::Open(self.runs_folder.clone(), buffers.collect()))),
                Role::Buffer(_) => None,
            }
        })
    }
}

/// The id that a name starts with, and what follows its dot.
fn split(name: &OsStr) -> Option<(ProcessId, &str)> {
    let (process, rest) = name.to_str()?.split_once('.')?;
    Some((ProcessId::parse(process)?, rest))
}

impl Role {
    fn parse(rest: &str) -> Option<Self> {
        Some(match rest {
            format::LOG_EXTENSION => Self::WholeLog,
            format::OPEN_LOG_EXTENSION => Self::OpenLog,
            _ => Self::Buffer(hexadecimal(rest.strip_suffix(format::BUFFER_EXTENSION)?.strip_suffix('.')?, 8)? as u32),
        })
    }
}
