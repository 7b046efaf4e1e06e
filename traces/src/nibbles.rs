//! Halves a block whose bytes are mostly small, as path ids are. zstd then has half as many to encode, and its codes see
//! them in pairs. It is compiled into the runtime too, so it uses nothing of `std`.
//!
//! Each byte becomes a nibble, the first of two in the low half. One of [`ESCAPE`] or more becomes that, and is itself
//! listed after all the nibbles.

use core::arch::x86_64::{
    __m128i, _mm_and_si128, _mm_cmpeq_epi8, _mm_min_epu8, _mm_movemask_epi8, _mm_or_si128, _mm_packus_epi16,
    _mm_set1_epi8, _mm_set1_epi16, _mm_srli_epi16,
};
use core::mem::transmute;

/// What a record's body begins with if the zstd frame after it holds nibbles.
pub const MAGIC: [u8; 4] = *b"NIBL";

const ESCAPE: u8 = 15;
/// So many bytes are packed at once. Those that are left over at the end of a block are listed last.
const RUN: usize = 64;
/// At most one byte in so many may be listed.
const ESCAPE_SHARE: usize = 8;

/// Gives how much of `packed` it has filled, or `None` if the block has too many large bytes or `packed` too little room.
pub fn pack(block: &[u8], packed: &mut [u8]) -> Option<usize> {
    let (runs, rest) = block.as_chunks::<RUN>();
    let (nibbles, listed) = packed.split_at_mut_checked(runs.len() * RUN / 2)?;
    let (listed, mut count) = (listed.get_mut(..block.len() / ESCAPE_SHARE)?, 0);
    for (run, nibbles) in runs.iter().zip(nibbles.as_chunks_mut().0) {
        let mut escapes;
        (*nibbles, escapes) = pack_run(run);
        while escapes != 0 {
            *listed.get_mut(count)? = run[escapes.trailing_zeros() as usize];
            (count, escapes) = (count + 1, escapes & (escapes - 1));
        }
    }
    listed.get_mut(count..count + rest.len())?.copy_from_slice(rest);
    Some(nibbles.len() + count + rest.len())
}

/// Gives the nibbles, and a bit for each byte that must be listed.
#[inline(always)]
fn pack_run(run: &[u8; RUN]) -> ([u8; RUN / 2], u64) {
    // SAFETY: every x86-64 processor has SSE2, and any bytes are a valid vector.
    unsafe {
        let escape = _mm_set1_epi8(ESCAPE as i8);
        let small = transmute::<[u8; RUN], [__m128i; 4]>(*run).map(|bytes| _mm_min_epu8(bytes, escape));
        let bits = small.map(|it| u64::from(_mm_movemask_epi8(_mm_cmpeq_epi8(it, escape)) as u16));
        let [a, b, c, d] = small.map(|it| _mm_and_si128(_mm_or_si128(it, _mm_srli_epi16(it, 4)), _mm_set1_epi16(0xff)));
        let nibbles = transmute::<[__m128i; 2], [u8; RUN / 2]>([_mm_packus_epi16(a, b), _mm_packus_epi16(c, d)]);
        (nibbles, bits.iter().rev().fold(0, |higher, bits| higher << 16 | bits))
    }
}

/// Fills a block. `None` if that is not what so many bytes are packed into.
pub fn unpack(packed: &[u8], block: &mut [u8]) -> Option<()> {
    let (runs, rest) = block.split_at_mut(block.len() / RUN * RUN);
    let (nibbles, listed) = packed.split_at_checked(runs.len() / 2)?;
    let mut listed = listed.iter();
    for (byte, nibble) in runs.iter_mut().zip(nibbles.iter().flat_map(|pair| [pair & 15, pair >> 4])) {
        *byte = if nibble == ESCAPE { *listed.next()? } else { nibble };
    }
    (listed.len() == rest.len()).then(|| rest.copy_from_slice(listed.as_slice()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_comes_back_whole_and_only_at_its_own_length() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 2000..2200 {
            let block =
                Vec::from_iter((0..length).map(|_| if random.u8(..20) == 0 { random.u8(..) } else { random.u8(..15) }));
            let (mut packed, mut unpacked) = (vec![0; length], vec![0; length]);
            let size = pack(&block, &mut packed).unwrap();
            assert_eq!((unpack(&packed[..size], &mut unpacked), &unpacked), (Some(()), &block));
            assert_eq!(unpack(&packed[..size - 1], &mut unpacked), None);
        }
        assert_eq!(pack(&[200; 2000], &mut [0; 2000]), None);
    }
}
