//! Dividing the solver's time among a run's assertions, so that a hard one does not cost the others their verdicts.

use std::time::Duration;

use retrocheck_solver::Limits;

/// Has each of the `pending` tasks tried with an even share of the time. Those that use theirs up are tried again with
/// what the others have left, for as long as that doubles it. `attempt` gives how long it took.
pub(super) fn divide<E>(
    limits: Limits,
    mut pending: Vec<usize>,
    mut attempt: impl FnMut(usize, Duration) -> Result<Duration, E>,
) -> Result<(), E> {
    let (mut left, mut last_share) = (limits.verdicts, Duration::ZERO);
    while let Some(share) = left.checked_div(pending.len() as u32).map(|even| even.min(limits.run)) {
        if share < last_share * 2 {
            break;
        }
        for task in std::mem::take(&mut pending) {
            let spent = attempt(task, share)?;
            left = left.saturating_sub(spent);
            // Z3 may give up a little early.
            pending.extend((spent >= share - share / 8 && !share.is_zero()).then_some(task));
        }
        last_share = share;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of the tasks that need so many seconds get them, and how many seconds all take together.
    fn finished(needs: &[u64]) -> (Vec<bool>, u64) {
        let (mut finished, mut total) = (vec![false; needs.len()], Duration::ZERO);
        let attempt = |task: usize, share: Duration| {
            let spent = Duration::from_secs(needs[task]).min(share);
            (finished[task], total) = (spent < share, total + spent);
            Ok::<_, ()>(spent)
        };
        divide(Limits::default(), (0..needs.len()).collect(), attempt).unwrap();
        (finished, total.as_secs())
    }

    #[test]
    fn a_hard_task_leaves_the_others_their_time() {
        assert_eq!(finished(&[999, 15, 15]), (vec![false, true, true], 50));
        let many = [&[999, 15][..], &[0; 400]].concat();
        assert_eq!(finished(&many).0.iter().filter(|&&it| it).count(), 401);
    }

    #[test]
    fn all_together_keep_to_the_limit() {
        assert!(finished(&[999; 50]).1 <= Limits::default().verdicts.as_secs());
    }
}
