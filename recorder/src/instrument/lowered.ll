; What the markers become. Each takes the function's own copy of the cursor, which ends up in a register.
; The thread's state is read and written as volatile, because a signal handler looks at it.

@__retrocheck_state_offset = external hidden global i64
@rc.unit = external hidden global i8

declare hidden preserve_mostcc ptr @__retrocheck_flush(ptr) cold nounwind
declare hidden void @__retrocheck_number(i64) nounwind
declare hidden i32 @__retrocheck_returned(i32) nounwind
declare hidden void @__retrocheck_enter(ptr, ptr, i32) nounwind
declare hidden void @__retrocheck_leave(ptr) nounwind
declare hidden void @__retrocheck_setjmp(ptr) nounwind
declare hidden void @__retrocheck_landed(ptr, i32) nounwind
declare hidden void @__retrocheck_unwound() nounwind

; Address space 257 is relative to %fs.
define ptr addrspace(257) @rc.field(i64 %field) #0 {
  %offset = add i64 %field, $STATE_OFFSET
  %at = inttoptr i64 %offset to ptr addrspace(257)
  ret ptr addrspace(257) %at
}

define void @rc.set_callee(i64 %callee) #0 {
  %field = call ptr addrspace(257) @rc.field(i64 $CALLEE_FIELD)
  fence syncscope("singlethread") seq_cst
  store volatile i64 %callee, ptr addrspace(257) %field
  fence syncscope("singlethread") seq_cst
  ret void
}

define void @rc.fetch(ptr %cursor) #0 {
  %field = call ptr addrspace(257) @rc.field(i64 $CURSOR_FIELD)
  %at = load ptr, ptr addrspace(257) %field
  store ptr %at, ptr %cursor
  ret void
}

define void @rc.publish(ptr %cursor) #0 {
  %field = call ptr addrspace(257) @rc.field(i64 $CURSOR_FIELD)
  %at = load ptr, ptr %cursor
  store ptr %at, ptr addrspace(257) %field
  ret void
}

define void @rc.advance(ptr %cursor, i64 %bytes) #0 {
  %at = load ptr, ptr %cursor
  %next = getelementptr i8, ptr %at, i64 %bytes
  store ptr %next, ptr %cursor
  %address = ptrtoint ptr %next to i64
  %room = and i64 %address, $ROOM_BITS
  %full = icmp eq i64 %room, 0
  br i1 %full, label %flush, label %done, !prof !0
flush:
  %fresh = call preserve_mostcc ptr @__retrocheck_flush(ptr %next)
  store ptr %fresh, ptr %cursor
  br label %done
done:
  ret void
}

define void @rc.put(ptr %cursor, i8 %byte) #0 {
  %at = load ptr, ptr %cursor
  store i8 %byte, ptr %at
  call void @rc.advance(ptr %cursor, i64 1)
  ret void
}

; Stores a number of 1 to 56 bits as a whole word, and gives how many of its bytes count.
define preserve_mostcc i64 @rc.spread(ptr %at, i64 %number) noinline nounwind {
  %low28 = and i64 %number, u0xfffffff
  %high28 = xor i64 %number, %low28
  %raised28 = shl i64 %high28, 4
  %halves = or i64 %low28, %raised28
  %low14 = and i64 %halves, u0x3fff00003fff
  %high14 = xor i64 %halves, %low14
  %raised14 = shl i64 %high14, 2
  %quarters = or i64 %low14, %raised14
  %high7 = and i64 %quarters, u0x3f803f803f803f80
  %groups = add i64 %quarters, %high7
  %zeros = call i64 @llvm.ctlz.i64(i64 %groups, i1 true)
  %unflagged = or i64 %zeros, 7
  %flags = lshr i64 u0x4040404040404040, %unflagged
  %flagged = or i64 %groups, %flags
  store i64 %flagged, ptr %at, align 1
  %spare = lshr i64 %zeros, 3
  %length = sub i64 8, %spare
  ret i64 %length
}

define void @rc.long_number(ptr %cursor, i64 %number) #0 {
  call void @rc.publish(ptr %cursor)
  call void @__retrocheck_number(i64 %number)
  call void @rc.fetch(ptr %cursor)
  ret void
}

define void @rc.id.lowered(ptr %cursor, i64 %id) #0 {
  %byte = trunc i64 %id to i8
  call void @rc.put(ptr %cursor, i8 %byte)
  ret void
}

define void @rc.id.untested(ptr %cursor, i64 %id) #0 {
  %byte = trunc i64 %id to i8
  %at = load ptr, ptr %cursor
  store i8 %byte, ptr %at
  %next = getelementptr i8, ptr %at, i64 1
  store ptr %next, ptr %cursor
  ret void
}

define void @rc.long_id.lowered(ptr %cursor, i64 %id) #0 {
  %short = icmp ult i64 %id, $LONG_ID
  br i1 %short, label %inline, label %runtime, !prof !1
inline:
  call void @rc.id.lowered(ptr %cursor, i64 %id)
  ret void
runtime:
  call void @rc.put(ptr %cursor, i8 $LONG_ID)
  %rest = sub i64 %id, $LONG_ID
  call void @rc.long_number(ptr %cursor, i64 %rest)
  ret void
}

; Numbers of one and of two bytes often come mixed, so no branch tells them apart.
define void @rc.number.lowered(ptr %cursor, i64 %number) #0 {
  %at = load ptr, ptr %cursor
  %short = icmp ult i64 %number, 16384
  br i1 %short, label %inline, label %long, !prof !1
long:
  %fits_word = icmp ult i64 %number, u0x100000000000000
  br i1 %fits_word, label %word, label %runtime, !prof !1
word:
  %spread_length = call preserve_mostcc i64 @rc.spread(ptr %at, i64 %number)
  call void @rc.advance(ptr %cursor, i64 %spread_length)
  ret void
inline:
  %is_double = icmp ugt i64 %number, 127
  %more = zext i1 %is_double to i64
  %flag = shl i64 %more, 7
  %high = and i64 %number, 16256
  %spread = add i64 %number, %high
  %flagged = or i64 %spread, %flag
  %bytes = trunc i64 %flagged to i16
  store i16 %bytes, ptr %at, align 1
  %length = add i64 %more, 1
  call void @rc.advance(ptr %cursor, i64 %length)
  ret void
runtime:
  call void @rc.long_number(ptr %cursor, i64 %number)
  ret void
}

; Another thread may raise the flag at any time.
define i1 @rc.holds_secrets.lowered(ptr %cursor) #0 {
  %field = call ptr addrspace(257) @rc.field(i64 $PRIVACY_FIELD)
  %privacy = load ptr, ptr addrspace(257) %field
  %flags = load volatile i64, ptr %privacy
  %flag = and i64 %flags, $HOLDS_SECRETS
  %raised = icmp ne i64 %flag, 0
  ret i1 %raised
}

define void @rc.withhold(ptr %cursor) #0 {
  %at = load ptr, ptr %cursor
  store i16 $WITHHELD, ptr %at, align 1
  call void @rc.advance(ptr %cursor, i64 2)
  ret void
}

define void @rc.input.lowered(ptr %cursor, i64 %number) #0 {
  %private = call i1 @rc.holds_secrets.lowered(ptr %cursor)
  br i1 %private, label %withhold, label %log, !prof !0
withhold:
  call void @rc.withhold(ptr %cursor)
  ret void
log:
  call void @rc.number.lowered(ptr %cursor, i64 %number)
  ret void
}

define void @rc.address.lowered(ptr %cursor, i64 %address, i64 %slot) #0 {
  %private = call i1 @rc.holds_secrets.lowered(ptr %cursor)
  br i1 %private, label %withhold, label %log, !prof !0
withhold:
  call void @rc.withhold(ptr %cursor)
  ret void
log:
  %field = call ptr addrspace(257) @rc.field(i64 $ADDRESSES_FIELD)
  %slots = load ptr, ptr addrspace(257) %field
  %own = getelementptr i64, ptr %slots, i64 %slot
  %last = load i64, ptr %own
  store i64 %address, ptr %own
  %change = xor i64 %address, %last
  call void @rc.number.lowered(ptr %cursor, i64 %change)
  ret void
}

; The top bit of %flags says that recorded code goes on.
define void @rc.store_commit(ptr %cursor, i64 %flags) #0 {
  %at = load ptr, ptr %cursor
  %multiple = call ptr @llvm.ptrmask(ptr %at, i64 -$BUFFER_SIZE)
  %buffer = getelementptr i8, ptr %multiple, i64 $BUFFER_OFFSET
  %commit = getelementptr i8, ptr %at, i64 %flags
  store atomic volatile ptr %commit, ptr %buffer syncscope("singlethread") release, align 8
  ret void
}

define void @rc.commit.lowered(ptr %cursor) #0 {
  call void @rc.store_commit(ptr %cursor, i64 u0x8000000000000000)
  fence syncscope("singlethread") seq_cst
  ret void
}

define void @rc.out.lowered(ptr %cursor, i64 %target) #0 {
  call void @rc.publish(ptr %cursor)
  call void @rc.store_commit(ptr %cursor, i64 0)
  %stack = call ptr @llvm.stacksave.p0()
  %field = call ptr addrspace(257) @rc.field(i64 $CALL_STACK_FIELD)
  store volatile ptr %stack, ptr addrspace(257) %field
  call void @rc.set_callee(i64 %target)
  ret void
}

; Gives which of its probes the site is to log.
define i32 @rc.back.lowered(ptr %cursor, i32 %site) #0 {
entry:
  %field = call ptr addrspace(257) @rc.field(i64 $CALLEE_FIELD)
  %callee = load volatile i64, ptr addrspace(257) %field
  %unrecorded = icmp ne i64 %callee, $CALLEE_RECORDED
  br i1 %unrecorded, label %note, label %done
note:
  %noted = call i32 @__retrocheck_returned(i32 %site)
  br label %done
done:
  %outcome = phi i32 [ $BACK_RECORDED, %entry ], [ %noted, %note ]
  call void @rc.fetch(ptr %cursor)
  ret i32 %outcome
}

; True if this function was not the target of the call under way.
define i1 @rc.enter.lowered(ptr %cursor, i64 %address, i64 %other_name, ptr %frame, i32 %function) #0 {
  ; Until the module has begun to record, this reads a word of glibc's that is no function's address.
  %offset = load i64, ptr @__retrocheck_state_offset
  %state = inttoptr i64 %offset to ptr addrspace(257)
  %field = getelementptr i8, ptr addrspace(257) %state, i64 $CALLEE_FIELD
  %callee = load volatile i64, ptr addrspace(257) %field
  %by_address = icmp eq i64 %callee, %address
  %by_name = icmp eq i64 %callee, %other_name
  %direct = or i1 %by_address, %by_name
  br i1 %direct, label %announce, label %called_back
announce:
  call void @rc.set_callee(i64 $CALLEE_RECORDED)
  call void @rc.fetch(ptr %cursor)
  %first = load i32, ptr @rc.unit
  %number = add i32 %first, %function
  %shifted = shl i32 %number, 2
  %event = or i32 %shifted, $EVENT_DIRECT
  %at = load ptr, ptr %cursor
  store i32 %event, ptr %at, align 1
  ; The keeper sees by this store that the thread is no longer outside, so nothing of the function may come first.
  fence syncscope("singlethread") seq_cst
  call void @rc.advance(ptr %cursor, i64 4)
  ret i1 false
called_back:
  call void @__retrocheck_enter(ptr %frame, ptr @rc.unit, i32 %function)
  call void @rc.fetch(ptr %cursor)
  ret i1 true
}

define void @rc.leave.lowered(ptr %cursor, i1 %called_back, ptr %frame) #0 {
  call void @rc.publish(ptr %cursor)
  br i1 %called_back, label %restore, label %done
restore:
  call void @__retrocheck_leave(ptr %frame)
  br label %done
done:
  ret void
}

define void @rc.setjmp.lowered(ptr %cursor, ptr %frame) #0 {
  call void @rc.publish(ptr %cursor)
  call void @__retrocheck_setjmp(ptr %frame)
  call void @rc.fetch(ptr %cursor)
  call void @rc.out.lowered(ptr %cursor, i64 $CALLEE_NONE)
  ret void
}

define void @rc.landed.lowered(ptr %cursor, ptr %frame, i32 %result) #0 {
  call void @__retrocheck_landed(ptr %frame, i32 %result)
  call void @rc.fetch(ptr %cursor)
  ret void
}

define void @rc.unwound.lowered(ptr %cursor) #0 {
  call void @__retrocheck_unwound()
  call void @rc.fetch(ptr %cursor)
  ret void
}

; Keeps a variable in memory.
define void @rc.pin.lowered(ptr %cursor, ptr %variable) #0 {
  call void asm sideeffect "", "r"(ptr %variable)
  ret void
}

; The optimiser had to take it to read and write all memory.
define void @rc.barrier.lowered(ptr %cursor) #0 {
  ret void
}

attributes #0 = { alwaysinline nounwind null_pointer_is_valid }

!0 = !{!"branch_weights", i32 1, i32 100000}
!1 = !{!"branch_weights", i32 100, i32 1}
