# Prints a made-up patient register, the same each time: awk -v count=10000 -f patients.awk

# Park and Miller's generator, because rand() differs from one awk to the next.
function below(limit) {
    state = state * 48271 % 2147483647
    return state % limit
}

BEGIN {
    state = 20090101
    print "id,age,months_since_screening,high_risk,opted_out"
    for (patient = 1; patient <= count; patient++) {
        age = 30 + below(56)
        months = below(48)
        high_risk = below(100) < 3
        opted_out = below(100) < 5
        printf "P%06d,%d,%d,%d,%d\n", patient, age, months, high_risk, opted_out
    }
}
