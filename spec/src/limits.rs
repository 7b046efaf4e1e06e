//! The limits that `docs/annotations.md` and `docs/old-builds.md` state.

use std::time::Duration;

pub const MAX_FILE_BYTES: u64 = 64 << 20;
/// Hidden files, and those behind links, that are looked at for annotations which the search misses.
pub const MAX_SKIPPED_FILES: usize = 100_000;
/// The tokens of one assertion, before and after its macros are expanded.
pub const MAX_TOKENS: usize = 50_000;
/// Brackets and operators inside one another. A run of `&&` or of `||` is one level.
pub const MAX_NESTING: usize = 200;
/// The depth of the typed tree, in which each read and conversion counts too.
pub const MAX_OPERATIONS: usize = 400;
/// Quantified variables in one assertion.
pub const MAX_QUANTIFIED_VARIABLES: usize = 32;
/// Nodes that the type checker may copy for chained comparisons and the bounds of quantifiers.
pub const MAX_COPIED_NODES: usize = 200_000;
/// Names, brackets and prefixes in the formula after `with`.
pub const MAX_FORMULA_PARTS: usize = 200;
/// Past this many unknown names, no more are compared with all the known ones.
pub const MAX_SUGGESTIONS: usize = 100;
/// Structs and arrays inside one another, in a value that is compared or tested as a whole.
pub const MAX_TYPE_NESTING: usize = 32;
pub const MAX_GHOST_BYTES: u64 = 16 << 20;
pub const MAX_NUMBER_LENGTH: usize = 1_000;
pub const MAX_EXPONENT: u32 = 20_000;
/// Statements inside one another, in a function that was edited.
pub const MAX_STATEMENT_NESTING: usize = 256;
/// The product of the numbers of statements in two versions of a block.
pub const MAX_STATEMENT_PAIRS: usize = 16_000_000;
pub const MAX_EXPANSION_TIME: Duration = Duration::from_secs(10);
pub const MAX_EXPANSION_BYTES: u64 = 16 << 20;
