//! `<pthread.h>`, `<threads.h>` and `<semaphore.h>`.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;

pub(super) fn add(table: &mut Table) {
    threads(table);
    locks(table);
}

fn threads(table: &mut Table) {
    // The thread's id is stored before it is known whether the thread can start.
    let starts = |routine| [Calls(routine), Keeps(routine + 1), initialises(arg(0), on_success(8)), updates(arg(0), 8)];
    table.add("pthread_create", "i:pppp", Synchronising, Shape, starts(2));
    table.add("thrd_create", "i:ppp", Synchronising, Shape, starts(1));
    table.add("pthread_join", "i:lp", Synchronising, Shape, [fills(arg(1), on_success(8))]);
    table.add("thrd_join", "i:lp", Synchronising, Shape, [initialises(arg(1), on_success(4)), updates(arg(1), 4)]);
    table.add("pthread_exit", "v:p", Synchronising, Nothing, [Keeps(0), Jumps]);
    table.add("thrd_exit", "v:i", Synchronising, Nothing, [Jumps]);
    table.add("pthread_detach thrd_detach", "i:l", Local, Shape, []);
    table.add("pthread_self thrd_current", "l:", Pure, Input, []);
    table.add("pthread_equal thrd_equal", "i:ll", Pure, Shape, []);
    table.add("pthread_setname_np", "i:lp", Local, Shape, []);
    table.add("pthread_getname_np", "i:lpl", Local, Shape, works_in(1, arg(2)));
    table.add("pthread_setcancelstate pthread_setcanceltype", "i:ip", System, Shape, [fills(arg(1), on_success(4))]);
    table.add("thrd_yield", "v:", System, Nothing, []);
    table.add("thrd_sleep", "i:pp", System, Shape, [updates(arg(1), RESULT.then(sizes::TIMESPEC))]);
    table.add("pthread_once", "i:pp", Synchronising, Shape, [Calls(1), uses(0, 4)]);
    table.add("call_once", "v:pp", Synchronising, Nothing, [Calls(1), uses(0, 4)]);

    table.add("pthread_key_create tss_create", "i:pp", Local, Shape, [fills(arg(0), on_success(4))]);
    table.add("pthread_key_delete", "i:i", Local, Shape, []);
    table.add("tss_delete", "v:i", Local, Nothing, []);
    table.add("pthread_setspecific tss_set", "i:ip", Local, Shape, [Keeps(1)]);
    table.add("pthread_getspecific tss_get", "p:i", Pure, Foreign, []);
}

fn locks(table: &mut Table) {
    for (names, signature, size) in [
        ("pthread_attr_init", "i:p", sizes::THREAD_ATTRIBUTES),
        ("pthread_mutexattr_init pthread_condattr_init", "i:p", 4),
        ("pthread_mutex_init", "i:pp", sizes::MUTEX),
        ("mtx_init", "i:pi", sizes::MUTEX),
        ("pthread_cond_init", "i:pp", sizes::CONDITION),
        ("cnd_init", "i:p", sizes::CONDITION),
        ("pthread_rwlock_init", "i:pp", sizes::RWLOCK),
        ("pthread_spin_init", "i:pi", 4),
    ] {
        table.add(names, signature, Local, Shape, [initialises(arg(0), on_success(size)), uses(0, size)]);
    }
    for (names, signature, size) in [
        ("pthread_attr_destroy", "i:p", sizes::THREAD_ATTRIBUTES),
        ("pthread_attr_setdetachstate pthread_attr_setscope", "i:pi", sizes::THREAD_ATTRIBUTES),
        ("pthread_attr_setstacksize pthread_attr_setguardsize", "i:pl", sizes::THREAD_ATTRIBUTES),
        ("pthread_mutexattr_destroy pthread_condattr_destroy", "i:p", 4),
        ("pthread_mutexattr_settype pthread_mutexattr_setpshared pthread_condattr_setclock", "i:pi", 4),
        ("pthread_mutex_destroy", "i:p", sizes::MUTEX),
        ("pthread_rwlock_destroy", "i:p", sizes::RWLOCK),
        ("pthread_barrier_init", "i:ppi", sizes::BARRIER),
        ("pthread_spin_destroy", "i:p", 4),
        ("sem_init", "i:pii", sizes::SEMAPHORE),
        ("sem_destroy", "i:p", sizes::SEMAPHORE),
    ] {
        table.add(names, signature, Local, Shape, [uses(0, size)]);
    }
    let tells = |size| [fills(arg(1), on_success(size))];
    table.add("pthread_attr_getstacksize pthread_attr_getguardsize", "i:pp", Local, Shape, tells(8));
    table.add("pthread_attr_getdetachstate pthread_mutexattr_gettype", "i:pp", Local, Shape, tells(4));
    table.add("mtx_destroy", "v:p", Local, Nothing, [uses(0, sizes::MUTEX)]);
    table.add("cnd_destroy", "v:p", Synchronising, Nothing, [uses(0, sizes::CONDITION)]);

    for (names, signature, size) in [
        ("pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock", "i:p", sizes::MUTEX),
        ("mtx_lock mtx_trylock mtx_unlock", "i:p", sizes::MUTEX),
        ("pthread_mutex_timedlock mtx_timedlock", "i:pp", sizes::MUTEX),
        ("pthread_cond_signal pthread_cond_broadcast pthread_cond_destroy", "i:p", sizes::CONDITION),
        ("cnd_signal cnd_broadcast", "i:p", sizes::CONDITION),
        ("pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock", "i:p", sizes::RWLOCK),
        ("pthread_rwlock_tryrdlock pthread_rwlock_trywrlock", "i:p", sizes::RWLOCK),
        ("pthread_rwlock_timedrdlock pthread_rwlock_timedwrlock", "i:pp", sizes::RWLOCK),
        ("pthread_barrier_wait pthread_barrier_destroy", "i:p", sizes::BARRIER),
        ("pthread_spin_lock pthread_spin_trylock pthread_spin_unlock", "i:p", 4),
        ("sem_wait sem_trywait sem_post", "i:p", sizes::SEMAPHORE),
        ("sem_timedwait", "i:pp", sizes::SEMAPHORE),
    ] {
        table.add(names, signature, Synchronising, Shape, [uses(0, size)]);
    }
    let waits = || [uses(0, sizes::CONDITION), uses(1, sizes::MUTEX)];
    table.add("pthread_cond_wait cnd_wait", "i:pp", Synchronising, Shape, waits());
    table.add("pthread_cond_timedwait cnd_timedwait", "i:ppp", Synchronising, Shape, waits());
    table.add("sem_getvalue", "i:pp", Synchronising, Shape, [fills(arg(1), on_success(4))]);
    table.add("sem_open", "p:pi.", System, Handle, []);
    table.add("sem_close sem_unlink", "i:p", System, Shape, []);
}
