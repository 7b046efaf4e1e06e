//! What binding has made of each clause in one build, before the clauses are linked.

use rustc_hash::FxHashMap;

use crate::check::Logic;
use crate::diagnostics::{Diagnostics, Problem};
use crate::typed::Function;
use crate::{Block, GhostCode, Site};

/// What became of one clause in one build.
#[derive(Default)]
pub struct Attempt {
    /// Without the guard of `assuming`.
    pub sites: Vec<Site>,
    pub ghost_code: Vec<GhostCode>,
    /// What a `block` names.
    pub blocks: Vec<Block>,
    /// The functions that its formula names as blocks.
    pub functions: FxHashMap<String, Vec<Function>>,
    /// Whether it made sense somewhere.
    pub is_checked: bool,
    pub unresolved: Option<String>,
    pub failures: Vec<Failure>,
}

pub struct Failure {
    pub problem: Problem,
    /// Whether the build's file is token for token today's.
    pub is_same_file: bool,
}

/// The attempts of one build, with what they share.
pub struct BuildAttempts {
    pub attempts: Vec<Attempt>,
    pub logic: Logic,
    pub warnings: Diagnostics,
    /// Those of today's annotated files that it compiled.
    pub built_files: Vec<usize>,
}
