
; The quantities of library rows that take a loop or a variable.

declare hidden ptr @__retrocheck_readable(ptr, i64) #0

define ptr @rc.readable_if(i1 %when, ptr %at, i64 %length) #5 {
  br i1 %when, label %ask, label %done
ask:
  %readable = call ptr @__retrocheck_readable(ptr %at, i64 %length)
  ret ptr %readable
done:
  ret ptr null
}

; `Probe::Scattered`. The input may have overwritten the vectors.
define void @rc.scattered_if(i1 %when, ptr %vectors, i64 %count, i64 %length) #5 {
entry:
  br i1 %when, label %test, label %done
test:
  %index = phi i64 [ 0, %entry ], [ %next, %log ]
  %left = phi i64 [ %length, %entry ], [ %rest, %log ]
  %has_vectors = icmp ult i64 %index, %count
  %has_bytes = icmp ne i64 %left, 0
  %is_due = and i1 %has_vectors, %has_bytes
  %vector = getelementptr { ptr, i64 }, ptr %vectors, i64 %index
  %start_at = call ptr @rc.readable_if(i1 %is_due, ptr %vector, i64 16)
  %goes_on = icmp ne ptr %start_at, null
  %flag = zext i1 %goes_on to i64
  call void @rc.number(i64 %flag)
  br i1 %goes_on, label %log, label %done
log:
  %room_at = getelementptr ptr, ptr %start_at, i64 1
  %start = load ptr, ptr %start_at, align 1
  %room = load i64, ptr %room_at, align 1
  %is_full = icmp ult i64 %room, %left
  %share = select i1 %is_full, i64 %room, i64 %left
  %buffer = call ptr @__retrocheck_readable(ptr %start, i64 %share)
  call void @__retrocheck_bytes(ptr %buffer, i64 %share)
  %next = add i64 %index, 1
  %rest = sub i64 %left, %share
  br label %test
done:
  ret void
}

define i64 @rc.ascending_if(i1 %when, ptr %list, i64 %count) #5 {
entry:
  %there = icmp ne ptr %list, null
  %wanted = and i1 %when, %there
  %most = select i1 %wanted, i64 %count, i64 0
  br label %test
test:
  %index = phi i64 [ 0, %entry ], [ %next, %look ]
  %previous = phi ptr [ null, %entry ], [ %pointer, %look ]
  %within = icmp ult i64 %index, %most
  br i1 %within, label %look, label %done
look:
  %at = getelementptr ptr, ptr %list, i64 %index
  %pointer = load ptr, ptr %at
  %next = add i64 %index, 1
  %rises = icmp ugt ptr %pointer, %previous
  br i1 %rises, label %test, label %done
done:
  %result = phi i64 [ 1, %test ], [ 0, %look ]
  ret i64 %result
}

; What `strtok` last returned to this executable or shared library.
@__retrocheck_token = linkonce hidden global ptr null

define i64 @rc.token_position(ptr %token, ptr %text) #5 {
  %previous = load ptr, ptr @__retrocheck_token
  store ptr %token, ptr @__retrocheck_token
  %goes_on = icmp eq ptr %text, null
  %base = select i1 %goes_on, ptr %previous, ptr %text
  %to = ptrtoint ptr %token to i64
  %from = ptrtoint ptr %base to i64
  %distance = sub i64 %to, %from
  %position = add i64 %distance, 1
  %none = icmp eq ptr %token, null
  %result = select i1 %none, i64 0, i64 %position
  ret i64 %result
}
