
; The signed integer of $BYTES bytes at an address; 0 for null.
define i64 @rc.load$BYTES_if(i1 %when, ptr %at) #5 {
entry:
  %there = icmp ne ptr %at, null
  %wanted = and i1 %when, %there
  br i1 %wanted, label %load, label %done
load:
  %narrow = load i$BITS, ptr %at, align 1
  %wide = sext i$BITS %narrow to i128
  %value = trunc i128 %wide to i64
  br label %done
done:
  %result = phi i64 [ %value, %load ], [ 0, %entry ]
  ret i64 %result
}
