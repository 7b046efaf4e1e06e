CFLAGS = -O2 -Wall

screening: screening.o letters.o
screening.o: letters.h
letters.o: letters.h retrocheck.h

# In a plain build, this header makes retrocheck_label() do nothing.
retrocheck.h:
	retrocheck header > $@
