//! Seeded property tests against plain evaluation, and tests of the cases that must stay cheap.

mod answers;
mod products;
mod program;
mod scale;
mod terms;

/// The seeds to try. `RETROCHECK_TEST_EFFORT` multiplies their number.
fn seeds(count: u64) -> std::ops::Range<u64> {
    let effort = std::env::var("RETROCHECK_TEST_EFFORT").ok().and_then(|text| text.parse().ok());
    0..count * effort.unwrap_or(1)
}
