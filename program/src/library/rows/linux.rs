//! What only Linux has: descriptors for timers and events, copies inside the kernel, and facts about the machine.

use super::EffectClass::*;
use super::Returns::*;
use super::*;

pub(super) fn add(table: &mut Table) {
    table.statuses(
        System,
        &[
            ("inotify_init", "i:"),
            ("inotify_init1", "i:i"),
            ("timerfd_create inotify_rm_watch", "i:ii"),
            ("inotify_add_watch signalfd", "i:ipi"),
            ("eventfd_write", "i:il"),
            ("close_range", "i:iii"),
            ("fallocate fallocate64", "i:iill"),
            ("sync_file_range", "i:illi"),
            ("readahead", "l:ill"),
            ("tee", "l:iili"),
            ("sched_setaffinity", "i:ilp"),
            ("pthread_setaffinity_np", "i:llp"),
        ],
    );
    table.add("timerfd_settime", "i:iipp", System, Shape, [fills(arg(3), on_success(sizes::ITIMER))]);
    table.add("timerfd_gettime", "i:ip", System, Shape, [fills(arg(1), on_success(sizes::ITIMER))]);
    // A short read is a failure.
    table.add("eventfd_read", "i:ip", System, Shape, [initialises(arg(1), on_success(8)), updates(arg(1), 8)]);

    let advances = |index| writes(Content::Shape, arg(index), RESULT.more_than(0).then(8));
    table.add("sendfile sendfile64", "l:iipl", System, Shape, [counts_up_to(3), advances(2)]);
    table.add("splice copy_file_range", "l:ipipli", System, Shape, [counts_up_to(4), advances(1), advances(3)]);

    // glibc clears what the kernel leaves of the set.
    let processors = || [fills(arg(2), on_success(arg(1)))];
    table.add("sched_getaffinity", "i:ilp", Local, Shape, processors());
    table.add("pthread_getaffinity_np", "i:llp", Local, Shape, processors());
    table.add("__sched_cpucount", "i:lp", Pure, Shape, []);
    table.add("get_nprocs get_nprocs_conf", "i:", Local, Shape, []);
    table.add("sched_getcpu", "i:", Local, InputOrFailure, []);
    table.add("sysinfo", "i:p", Local, Shape, [fills(arg(0), on_success(sizes::SYSINFO))]);
    table.add("getloadavg", "i:pi", Local, Shape, [fills(arg(0), RESULT.if_positive().times(8))]);
}
