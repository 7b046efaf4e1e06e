
; `strnlen` for characters of $BYTES bytes, since a program may have replaced libc's; 0 for null.
define i64 @rc.length$BYTES_if(i1 %when, ptr %text, i64 %limit) #5 {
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
  %at = getelementptr i$BITS, ptr %text, i64 %length
  %character = load i$BITS, ptr %at, align 1
  %next = add i64 %length, 1
  %ends = icmp eq i$BITS %character, 0
  br i1 %ends, label %done, label %test
done:
  ret i64 %length
}
