//! Sockets, addresses and waiting for descriptors.

use super::EffectClass::*;
use super::Returns::*;
use super::*;
use crate::library::Formula;

/// The call is told how much room there is, and answers how much it had to say, which may be more.
fn answers(buffer: u8, length: u8) -> Vec<Effect> {
    let room = arg(buffer).then(arg(length).load(4)).before().if_positive();
    let answered = || RESULT.more_than(-1).then(arg(buffer));
    vec![
        fills(arg(buffer), answered().then(room.at_most(arg(length).load(4)))),
        writes(Content::Shape, arg(length), answered().then(4)),
    ]
}

/// With `MSG_TRUNC`, the result may count bytes that were never stored.
fn receives(flags: u8) -> Vec<Effect> {
    let truncates = || arg(flags).bits(sizes::MESSAGE_TRUNCATED);
    let stored = || truncates().is_zero().then(RESULT.if_positive());
    vec![
        bounds(stored(), 0, arg(2)),
        havocs(arg(1), truncates().then(RESULT.if_positive().at_most(arg(2)))),
        fills(arg(1), stored()),
    ]
}

/// The message has been stored by the time that the kernel finds fault with the room for its sender.
fn receives_from(flags: u8) -> Vec<Effect> {
    let (sender, length) = (flags + 1, flags + 2);
    let is_faulty = arg(length).is_zero().plus(arg(length).load(4).less_than(0));
    let stored = RESULT.less_than(0).then(arg(sender)).then(is_faulty).then(arg(2));
    [vec![havocs(arg(1), stored)], receives(flags), answers(sender, length)].concat()
}

fn selects() -> Vec<Effect> {
    // The kernel stops at the process's last descriptor, so a set may be smaller than the count says.
    let bytes = || RESULT.more_than(-1).then(arg(0).plus(63).over(64).times(8));
    let sets = (1..=3).flat_map(|set| [havocs(arg(set), bytes()), fills(arg(set), bytes().at_most(sizes::FD_SET))]);
    sets.collect()
}

pub(super) fn add(table: &mut Table) {
    table.statuses(
        System,
        &[
            ("socket", "i:iii"),
            ("bind connect", "i:ipi"),
            ("listen shutdown eventfd", "i:ii"),
            ("setsockopt", "i:iiipi"),
            ("epoll_create epoll_create1", "i:i"),
        ],
    );
    // The descriptors are stored before the sockets are made.
    table.add("socketpair", "i:iiip", System, Shape, [havocs(arg(3), RESULT.then(8)), descriptors(3)]);
    table.add("accept", "i:ipp", System, Shape, answers(1, 2));
    // These say how much room they need even when they are given no buffer.
    table.add("getsockname getpeername", "i:ipp", System, Shape, [vec![havocs(arg(2), 4)], answers(1, 2)].concat());
    table.add("accept4", "i:ippi", System, Shape, answers(1, 2));
    // Some options say how much room they need, by failing or when they are given no buffer.
    // The length of a filter counts instructions, not bytes.
    let is_filter = arg(1).equals(sizes::SOCKET_LEVEL).then(arg(2).equals(sizes::GET_FILTER));
    let unusual = vec![havocs(arg(4), 4), havocs(arg(3), is_filter.then(ALL))];
    table.add("getsockopt", "i:iiipp", System, Shape, [unusual, answers(3, 4)].concat());

    table.add("send", "l:ipli", System, Shape, [counts_up_to(2), sends(1)]);
    table.add("sendto", "l:iplipi", System, Shape, [counts_up_to(2), sends(1)]);
    table.add("recv", "l:ipli", System, Shape, receives(3));
    table.add("__recv_chk", "l:iplli", System, Shape, receives(4));
    table.add("recvfrom", "l:iplipp", System, Shape, receives_from(3));
    table.add("__recvfrom_chk", "l:ipllipp", System, Shape, receives_from(4));

    table.add("select", "i:ipppp", System, Shape, [selects(), vec![updates(arg(4), sizes::TIMEVAL)]].concat());
    table.add("pselect", "i:ippppp", System, Shape, selects());
    table.add("__fdelt_chk", "l:l", Pure, Shape, []);
    let entries = || arg(1).times(sizes::POLLFD);
    let polls = [
        havocs(arg(0), RESULT.less_than(0).then(entries())),
        writes(Content::Events, arg(0), RESULT.more_than(-1).then(entries())),
    ];
    table.add("poll", "i:pli", System, Shape, polls.clone());
    table.checked("__poll_chk", "i:plil", "poll");
    table.add("ppoll", "i:plpp", System, Shape, polls);
    table.add("epoll_ctl", "i:iiip", System, Shape, [sends(3)]);
    let events = || [fills(arg(1), RESULT.if_positive().times(sizes::EPOLL_EVENT))];
    table.add("epoll_wait", "i:ipii", System, Shape, events());
    table.add("epoll_pwait", "i:ipiip", System, Shape, events());

    table.add("htons ntohs", "s:s", Pure, Computed(Formula::SwapBytes), []);
    table.add("htonl ntohl", "i:i", Pure, Computed(Formula::SwapBytes), []);
    table.add("inet_addr", "i:p", Local, InputOrFailure, []);
    table.add("inet_aton", "i:pp", Local, Shape, [fills(arg(1), RESULT.then(4))]);
    table.add("inet_ntoa", "p:i", Local, borrowed("inet_ntoa"), [returns_text()]);
    let address_bytes = Quantity::from(16).minus(arg(0).equals(sizes::INET).then(12));
    table.add("inet_pton", "i:ipp", Local, Shape, [fills(arg(2), RESULT.equals(1).then(address_bytes))]);
    table.add("inet_ntop", "p:ippi", Local, ArgumentOrNull(2), [returns_text()]);

    table.add(
        "getaddrinfo",
        "i:pppp",
        System,
        Shape,
        [reuses("getaddrinfo"), initialises(arg(3), on_success(8)), updates(arg(3), 8)],
    );
    table.add("freeaddrinfo", "v:p", Local, Nothing, [reuses("getaddrinfo")]);
    table.add("gai_strerror", "p:i", Local, borrowed("gai_strerror"), [returns_text()]);
    // It may set `h_errno`, which the program reaches by a pointer of libc's.
    let names = [works_in(2, arg(3).if_positive()), works_in(4, arg(5).if_positive()), vec![reuses("h_errno")]];
    table.add("getnameinfo", "i:pipipii", System, Shape, names.concat());
    for (names, signature, pool, size) in [
        ("gethostbyname", "p:p", "hostent", sizes::HOSTENT),
        ("getservbyname", "p:pp", "servent", sizes::SERVENT),
        ("getservbyport", "p:ip", "servent", sizes::SERVENT),
        ("getprotobyname", "p:p", "protoent", sizes::PROTOENT),
        ("getprotobynumber", "p:i", "protoent", sizes::PROTOENT),
    ] {
        table.add(names, signature, System, borrowed(pool), [fills(RESULT, unless_null(size))]);
    }
}
