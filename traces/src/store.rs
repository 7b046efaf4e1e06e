//! The folder that runs and archives are kept in.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::archive::parse_module;
use crate::recording::{BlockCache, ProcessId, Recording};
use crate::run::Recordings;
use crate::{ModuleId, Run, StoreError, StoredModule, Trace, format, parallel};

#[derive(Debug)]
pub struct Store {
    path: PathBuf,
    cache: Arc<BlockCache>,
}

#[derive(Debug, Default)]
pub struct Listing {
    /// Oldest first.
    pub runs: Vec<Run>,
    /// Files that are damaged, unreadable or of a newer format. Runs in them are missing or incomplete.
    pub problems: Vec<StoreError>,
}

#[derive(Default)]
struct ProcessFiles {
    log: Option<PathBuf>,
    buffers: Vec<(u32, PathBuf)>,
}

impl Store {
    /// An empty folder is a store without runs.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let mut entries = fs::read_dir(path).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => StoreError::Missing(path.to_owned()),
            ErrorKind::NotADirectory => StoreError::NotAStore(path.to_owned()),
            _ => StoreError::unreadable(path)(cause),
        })?;
        let has_ours = [format::RUNS_FOLDER, format::MODULES_FOLDER].iter().any(|name| path.join(name).is_dir());
        if !has_ours && entries.next().is_some() {
            return Err(StoreError::NotAStore(path.to_owned()));
        }
        Ok(Self { path: path.to_owned(), cache: Arc::default() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn runs(&self) -> Result<Listing, StoreError> {
        self.runs_on(parallel::cores())
    }

    /// As [`Self::runs`], with at most so many threads.
    pub fn runs_on(&self, threads: NonZeroUsize) -> Result<Listing, StoreError> {
        let processes = Vec::from_iter(self.process_files()?);
        let (mut recordings, mut problems) = (Recordings::with_capacity(processes.len()), Vec::new());
        let read = |(id, files): &(ProcessId, ProcessFiles)| {
            let mut problems = Vec::new();
            let recording = files.log.as_ref().and_then(|log| {
                let recording = Recording::read(*id, log, &files.buffers, &mut problems);
                recording.map_err(|problem| problems.push(problem)).ok()?
            });
            (recording.map(|recording| (*id, recording)), problems)
        };
        for (recording, its_problems) in parallel::map(&processes, threads, read) {
            recordings.extend(recording);
            problems.extend(its_problems);
        }
        tracing::debug!(processes = recordings.len(), problems = problems.len(), "listed the store");
        Ok(Listing { runs: Run::list(recordings), problems })
    }

    pub fn module(&self, id: &ModuleId) -> Result<StoredModule, StoreError> {
        let path = self.path.join(format::MODULES_FOLDER).join(format!("{id}.{}", format::MODULE_EXTENSION));
        match fs::read(&path) {
            Ok(bytes) => parse_module(&path, id, &bytes),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Err(StoreError::MissingModule(path)),
            Err(cause) => Err(StoreError::unreadable(&path)(cause)),
        }
    }

    /// The trace as it was when the run was listed. Its blocks are read, and checked, as they are asked for.
    pub fn trace(&self, run: &Run) -> Result<Trace, StoreError> {
        run.trace(&self.cache)
    }

    /// Files with other names, such as those of a copy under way, are not ours.
    fn process_files(&self) -> Result<BTreeMap<ProcessId, ProcessFiles>, StoreError> {
        let folder = self.path.join(format::RUNS_FOLDER);
        let mut processes = BTreeMap::<_, ProcessFiles>::new();
        let entries = match fs::read_dir(&folder) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(processes),
            entries => entries.map_err(StoreError::unreadable(&folder))?,
        };
        for entry in entries {
            let entry = entry.map_err(StoreError::unreadable(&folder))?;
            let name = entry.file_name();
            let Some((id, rest)) = name.to_str().and_then(|name| name.split_once('.')) else { continue };
            let Some(id) = ProcessId::parse(id) else { continue };
            if rest == format::LOG_EXTENSION {
                processes.entry(id).or_default().log = Some(entry.path());
            } else if let Some((stream, format::BUFFER_EXTENSION)) = rest.split_once('.')
                && let Ok(stream) = u32::from_str_radix(stream, 16)
            {
                processes.entry(id).or_default().buffers.push((stream, entry.path()));
            }
        }
        Ok(processes)
    }
}
