
; The quantities of library rows that take a loop or a variable.

; `strnlen`, which a program may have replaced; 0 for null.
define i64 @rc.bounded_length_if(i1 %when, ptr %text, i64 %limit) #5 {
entry:
  %there = icmp ne ptr %text, null
  %wanted = and i1 %when, %there
  %most = select i1 %wanted, i64 %limit, i64 0
  br label %test
test:
  %length = phi i64 [ 0, %entry ], [ %next, %look ]
  %within = icmp ult i64 %length, %most
  br i1 %within, label %look, label %done
look:
  %at = getelementptr i8, ptr %text, i64 %length
  %byte = load i8, ptr %at
  %next = add i64 %length, 1
  %ends = icmp eq i8 %byte, 0
  br i1 %ends, label %done, label %test
done:
  ret i64 %length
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
