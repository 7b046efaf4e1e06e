//! XXH64, from zstd.

unsafe extern "C" {
    fn ZSTD_XXH64(bytes: *const u8, length: usize, seed: u64) -> u64;
}

pub fn checksum(bytes: &[u8], seed: u64) -> u64 {
    // SAFETY: it reads the slice.
    unsafe { ZSTD_XXH64(bytes.as_ptr(), bytes.len(), seed) }
}

/// 128 bits that follow from `words`.
pub fn id_of(words: &[u64]) -> [u64; 2] {
    [0, 1].map(|seed| checksum(super::bytes_of(words), seed))
}
