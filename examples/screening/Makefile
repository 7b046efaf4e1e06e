CFLAGS = -O2 -Wall

screening: screening.o letters.o
screening.o letters.o: letters.h
