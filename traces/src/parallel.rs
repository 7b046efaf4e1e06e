//! Reads many files at once, on threads that are gone when it returns, so that the caller may fork.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// Each thread's share comes in about this many turns, which evens out items of unlike size.
const TURNS: usize = 32;

pub fn cores() -> NonZeroUsize {
    thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// Keeps the items' order.
pub fn map<T: Sync, R: Send, F: Fn(&T) -> R + Sync>(
    items: &[T],
    threads: NonZeroUsize,
    work: F,
) -> impl Iterator<Item = R> + use<T, R, F> {
    let threads = threads.min(cores()).get();
    let turns: Vec<&[T]> = items.chunks(items.len() / (threads * TURNS) + 1).collect();
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let done = indices.map_while(|index| Some((index, Vec::from_iter(turns.get(index)?.iter().map(&work)))));
        Vec::from_iter(done)
    };
    let mut done = thread::scope(|scope| {
        // A thread that cannot be started leaves its share to the others.
        let start = |_| thread::Builder::new().spawn_scoped(scope, take_turns).ok();
        let others: Vec<_> = (1..threads.min(turns.len())).filter_map(start).collect();
        let mut done = take_turns();
        for other in others {
            done.extend(other.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        }
        done
    });
    done.sort_unstable_by_key(|&(index, _)| index);
    done.into_iter().flat_map(|(_, results)| results)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_comes_back_in_order() {
        for count in [0, 1, 2, 63, 64, 1000] {
            let items = Vec::from_iter(0..count);
            assert!(map(&items, cores(), |item| item * 2).eq((0..count).map(|item| item * 2)));
        }
    }
}
