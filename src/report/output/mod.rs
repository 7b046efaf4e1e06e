//! What all reports share: where they go, the syntax of each format, and the note on runs that they did not see.

pub mod csv;
pub mod destination;
pub mod html;
pub mod jsonl;
pub mod junit;
pub mod omissions;
pub mod sarif;
pub mod table;
