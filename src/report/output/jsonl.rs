//! JSON Lines.

use std::io::{self, Write};

use serde::Serialize;

pub fn write_line(out: &mut dyn Write, row: &impl Serialize) -> io::Result<()> {
    // Serde writes each quote and comma apart, which is slow through `dyn Write`.
    let mut line = Vec::with_capacity(512);
    serde_json::to_writer(&mut line, row)?;
    line.push(b'\n');
    out.write_all(&line)
}
