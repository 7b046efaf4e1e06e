//! Reads many files at once, on threads that are gone when it returns, so that the caller may fork.

use std::num::NonZeroUsize;
use std::thread;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

pub fn cores() -> NonZeroUsize {
    thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// Keeps the items' order.
pub fn map<T: Sync, R: Send, F: Fn(&T) -> R + Sync>(
    items: &[T],
    threads: NonZeroUsize,
    work: F,
) -> impl Iterator<Item = R> + use<T, R, F> {
    let threads = threads.min(cores()).get().min(items.len());
    let in_pool = || with_threads(threads, || items.par_iter().map(&work).collect());
    // Where no thread can be started, the caller's own does all the work.
    let results: Vec<R> = (threads > 1).then(in_pool).flatten().unwrap_or_else(|| items.iter().map(&work).collect());
    results.into_iter()
}

/// Runs `task` in a pool of its own, and joins the threads. Rayon's global pool never ends, and a scoped one does not
/// wait for its threads' destructors.
fn with_threads<R: Send>(count: usize, task: impl FnOnce() -> R + Send) -> Option<R> {
    let mut started = Vec::new();
    let pool = ThreadPoolBuilder::new().num_threads(count).spawn_handler(|worker| {
        started.push(thread::Builder::new().spawn(|| worker.run())?);
        Ok(())
    });
    let result = pool.build().ok().map(|pool| pool.install(task));
    started.into_iter().for_each(|thread| thread.join().expect("the pool passes a task's panic to its caller"));
    result
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::sync::Arc;

    use super::*;

    #[test]
    fn every_item_comes_back_in_order() {
        for count in [0, 1, 2, 63, 64, 1000] {
            let items = Vec::from_iter(0..count);
            assert!(map(&items, cores(), |item| item * 2).eq((0..count).map(|item| item * 2)));
        }
    }

    #[test]
    fn no_thread_is_left_when_it_returns() {
        thread_local!(static HELD: RefCell<Option<Arc<()>>> = const { RefCell::new(None) });
        for _ in 0..50 {
            let token = Arc::new(());
            with_threads(3, || rayon::broadcast(|_| HELD.set(Some(token.clone())))).unwrap();
            assert_eq!(Arc::strong_count(&token), 1);
        }
    }
}
