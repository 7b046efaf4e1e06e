//! Reading the little-endian 64-bit words that every header in a store is made of.

use std::io::{self, Read};

/// Takes `N` words off the front of `bytes`.
pub(crate) fn take_words<const N: usize>(bytes: &mut &[u8]) -> Option<[u64; N]> {
    read_words(&mut bytes.split_off(..N * 8)?).ok()
}

pub(crate) fn read_words<const N: usize>(reader: &mut impl Read) -> io::Result<[u64; N]> {
    let mut words = [[0; 8]; N];
    reader.read_exact(words.as_flattened_mut())?;
    Ok(words.map(u64::from_le_bytes))
}
