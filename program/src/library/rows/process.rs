//! Processes, signals, threads, jumps and the clock.

use super::Effect::*;
use super::Manner::*;
use super::Returns::*;
use super::{RESULT, Table, arg, fills};

pub(super) fn add(table: &mut Table) {
    table.add("__errno_location", "p:", Quiet, ErrnoLocation, []);
    table.add("__retrocheck_label", "v:p", Pure, Nothing, []);
    table.add("longjmp _longjmp siglongjmp __longjmp_chk", "v:pi", Pure, Nothing, [Jumps]);
    table.add("setcontext swapcontext", "i:p.", System, Shape, [Stops]);
    table.add("fesetround", "i:i", Pure, Shape, [Stops]);
    table.add("fesetenv feupdateenv", "i:p", Pure, Shape, [Stops]);
    table.add("_exit _Exit", "v:i", System, Nothing, []);
    table.add("fork vfork", "i:", System, Sign, []);
    table.add("getpid getppid", "i:", Pure, InputBetween(0, i32::MAX as u64), []);
    table.add("kill", "i:ii", System, Shape, []);
    table.add("raise", "i:i", System, Shape, []);
    table.add("wait", "i:p", System, Sign, [fills(arg(0), RESULT.more_than(0).then(4))]);
    table.add("signal __sysv_signal", "p:ip", Local, Handle, []);
    table.add("time", "l:p", Local, Input, [fills(arg(0), 8)]);
    table.add("read", "l:ipl", System, Shape, [fills(arg(1), RESULT.if_positive())]);
    table.add("write", "l:ipl", System, Shape, []);
    table.add("open open64", "i:pi.", System, Shape, []);
    table.add("close", "i:i", System, Shape, []);
}
