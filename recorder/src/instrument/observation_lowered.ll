; What the markers of observation.ll become. Each costs one test while the thread neither observes nor takes tickets.

declare hidden preserve_mostcc ptr @__retrocheck_observe(ptr, ptr, i64, i64) nounwind
declare hidden preserve_mostcc ptr @__retrocheck_locate(ptr, ptr) nounwind
declare hidden preserve_mostcc ptr @__retrocheck_handshake(ptr, ptr) nounwind
declare hidden void @__retrocheck_observe_bytes(ptr, ptr, i64) nounwind
declare hidden void @__retrocheck_relaxed() nounwind
declare hidden void @__retrocheck_open(i32) nounwind
declare hidden void @__retrocheck_depart(i64) nounwind

define i1 @rc.is_set(i64 %field) #0 {
  %at = call ptr addrspace(257) @rc.field(i64 %field)
  %flag = load i8, ptr addrspace(257) %at
  %set = icmp ne i8 %flag, 0
  ret i1 %set
}

define i1 @rc.observes() #0 {
  %observing = call i1 @rc.is_set(i64 $OBSERVING_FIELD)
  ret i1 %observing
}

define i1 @rc.is_observing.lowered(ptr %cursor) #0 {
  %observing = call i1 @rc.observes()
  ret i1 %observing
}

; It tests the byte after that flag too.
define i1 @rc.logs_volatile.lowered(ptr %cursor) #0 {
  %at = call ptr addrspace(257) @rc.field(i64 $OBSERVING_FIELD)
  %flags = load i16, ptr addrspace(257) %at
  %set = icmp ne i16 %flags, 0
  ret i1 %set
}

define void @rc.observe.untested(ptr %cursor, ptr %address, i64 %value, i64 %last) #0 {
  %at = load ptr, ptr %cursor
  %next = call preserve_mostcc ptr @__retrocheck_observe(ptr %at, ptr %address, i64 %value, i64 %last)
  store ptr %next, ptr %cursor
  ret void
}

define void @rc.observe.lowered(ptr %cursor, ptr %address, i64 %value, i64 %last) #0 {
  %observing = call i1 @rc.observes()
  br i1 %observing, label %observe, label %done, !prof !0
observe:
  call void @rc.observe.untested(ptr %cursor, ptr %address, i64 %value, i64 %last)
  br label %done
done:
  ret void
}

define void @rc.handshake.lowered(ptr %cursor, ptr %address) #0 {
  %observing = call i1 @rc.observes()
  br i1 %observing, label %observe, label %done, !prof !0
observe:
  %at = load ptr, ptr %cursor
  %next = call preserve_mostcc ptr @__retrocheck_handshake(ptr %at, ptr %address)
  store ptr %next, ptr %cursor
  br label %done
done:
  ret void
}

define void @rc.locate.lowered(ptr %cursor, ptr %address) #0 {
  %observing = call i1 @rc.observes()
  br i1 %observing, label %observe, label %done, !prof !0
observe:
  %at = load ptr, ptr %cursor
  %next = call preserve_mostcc ptr @__retrocheck_locate(ptr %at, ptr %address)
  store ptr %next, ptr %cursor
  br label %done
done:
  ret void
}

define void @rc.observe_bytes.lowered(ptr %cursor, ptr %address, ptr %copy, i64 %length) #0 {
  %observing = call i1 @rc.observes()
  br i1 %observing, label %observe, label %done, !prof !0
observe:
  call void @rc.publish(ptr %cursor)
  call void @__retrocheck_observe_bytes(ptr %address, ptr %copy, i64 %length)
  call void @rc.fetch(ptr %cursor)
  br label %done
done:
  ret void
}

define void @rc.relaxed.lowered(ptr %cursor) #0 {
  %observing = call i1 @rc.observes()
  br i1 %observing, label %observe, label %done, !prof !0
observe:
  call void @__retrocheck_relaxed()
  br label %done
done:
  ret void
}

define void @rc.open.lowered(ptr %cursor, i32 %site) #0 {
  call void @__retrocheck_open(i32 %site)
  ret void
}

define void @rc.depart.lowered(ptr %cursor, i64 %target) #0 {
  %ordered = call i1 @rc.is_set(i64 $ORDERED_FIELD)
  br i1 %ordered, label %depart, label %done, !prof !0
depart:
  call void @rc.publish(ptr %cursor)
  call void @__retrocheck_depart(i64 %target)
  call void @rc.fetch(ptr %cursor)
  br label %done
done:
  ret void
}

define i32 @rc.back_in_order.lowered(ptr %cursor, i32 %site) #0 {
  %outcome = call i32 @rc.back.lowered(ptr %cursor, i32 %site)
  ret i32 %outcome
}
