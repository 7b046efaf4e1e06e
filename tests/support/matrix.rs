//! The flags that real builds have. Each test takes one row, so the suite covers them all at no extra cost.

/// What `dpkg-buildflags` gives on Debian.
const HARDENED: &str = "-g -O2 -fstack-protector-strong -fstack-clash-protection -fcf-protection -D_FORTIFY_SOURCE=2 \
                        -Wl,-z,relro,-z,now";

const ROWS: [&str; 9] =
    ["-O2", "-g -O2", "-g -O0", "-O1 -ggdb3", "-O3 -march=native", "-Os -g", "-O2 -fPIC", "-O0 -fPIC", HARDENED];

/// `MATRIX_TURN=N` moves every test on by that many rows.
pub fn flags(number: u64) -> Vec<String> {
    let turn = std::env::var("MATRIX_TURN").ok().and_then(|turn| turn.parse().ok()).unwrap_or(0);
    let row = ROWS[(number.wrapping_add(turn) % ROWS.len() as u64) as usize];
    row.split_whitespace().map(str::to_owned).collect()
}
