//! Input and output through an array of `struct iovec`.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;
use crate::library::Scatter;

pub(super) fn add(table: &mut Table) {
    let stored = || RESULT.if_positive();
    let scatter = Scatter {
        vectors: arg(1),
        count: arg(2),
        header_bytes: 0,
        stored: stored(),
        touched: stored(),
        may_be_direct: true,
    };
    let reads = || [Scatters(Box::new(scatter.clone()))];
    table.add("readv", "l:ipi", System, Shape, reads());
    table.add("preadv preadv64", "l:ipil", System, Shape, reads());
    table.add("preadv2 preadv64v2", "l:ipili", System, Shape, reads());
    table.add("writev sendmsg", "l:ipi", System, Shape, [sends(1)]);
    table.add("pwritev pwritev64", "l:ipil", System, Shape, [sends(1)]);
    table.add("pwritev2 pwritev64v2", "l:ipili", System, Shape, [sends(1)]);

    table.add("recvmsg", "l:ipi", System, Shape, receives_message());
    table.add("__cmsg_nxthdr", "p:pp", Pure, Inside(1), []);
}

fn receives_message() -> Vec<Effect> {
    let member = |offset| arg(1).plus(offset);
    // A call that failed may have been given no header.
    let received = |quantity: Quantity| RESULT.more_than(-1).then(quantity);
    let data = Scatter {
        vectors: received(member(sizes::MESSAGE_VECTORS).load(8)),
        count: RESULT.more_than(0).then(member(sizes::MESSAGE_VECTOR_COUNT).load(8)),
        header_bytes: sizes::MESSAGE,
        // With `MSG_TRUNC`, the result may count bytes that were never stored.
        stored: arg(2).bits(sizes::MESSAGE_TRUNCATED).is_zero().then(RESULT.if_positive()),
        touched: RESULT.if_positive(),
        may_be_direct: false,
    };
    let (sender, sender_length) = (|| arg(1).load(8), || member(sizes::MESSAGE_NAME_LENGTH));
    let room = arg(1).then(sender_length().load(4)).before();
    let control_length = || member(sizes::MESSAGE_CONTROL_LENGTH);
    vec![
        Scatters(Box::new(data)),
        fills(received(sender()), received(sender().then(room.at_most(sender_length().load(4))))),
        // There is padding after each control message.
        updates(received(member(sizes::MESSAGE_CONTROL).load(8)), received(control_length().load(8))),
        writes(Content::Shape, sender_length(), received(sender().then(4))),
        writes(Content::Shape, control_length(), received(8.into())),
        writes(Content::Shape, member(sizes::MESSAGE_FLAGS), received(4.into())),
    ]
}
