//! Archived values as bytes: bincode 2 in its standard configuration.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The most that a length in the input can make [`decode`] allocate.
const MAX_DECODED_BYTES: usize = 1 << 31;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DecodeError(pub(super) String);

/// # Panics
/// If `T` refuses to be serialised, as a `PathBuf` that is not UTF-8 does.
pub fn encode<T: Serialize>(value: &T) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard()).expect("archived types can be serialised")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    match bincode::serde::decode_from_slice(bytes, bincode::config::standard().with_limit::<MAX_DECODED_BYTES>()) {
        Ok((value, used)) if used == bytes.len() => Ok(value),
        Ok(_) => Err(DecodeError("bytes are left over".into())),
        Err(error) => Err(DecodeError(error.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decode_refuses_false_lengths() {
        assert!(decode::<String>(&encode(&u64::MAX)).is_err());
        assert!(decode::<Vec<u64>>(&encode(&1_000_000_u64)).is_err());
        assert!(decode::<u8>(&[1, 2]).is_err());
    }
}
