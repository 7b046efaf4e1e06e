# What the examples' scripts share. They run the `retrocheck` that is in PATH.

if ! command -v retrocheck >/dev/null; then
    echo "retrocheck is not in PATH. Install it, or use scripts/demo, which builds it." >&2
    exit 2
fi

# Moves into a copy of the example, which is removed at the end.
enter_scratch_copy() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cp -r "$(dirname "$0")"/. "$scratch"
    cd "$scratch"
    unset RETROCHECK_STORE RETROCHECK_LABEL
}

heading() {
    printf '\n== %s\n' "$1"
}

# Prints a command line, then runs it.
step() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}

# add_assertions FILE TEXT: puts assertions.txt after the line of FILE that holds TEXT.
add_assertions() {
    sed -i "/$2/r assertions.txt" "$1"
    step "grep -n '//@' $1"
}

# check_store STORE: prints the report, and keeps the verdicts in STORE.jsonl. Status 1 means "violated".
check_store() {
    step "retrocheck check --store $1" || (($? == 1))
    retrocheck check --store "$1" --format jsonl >"$1.jsonl" || (($? == 1))
}

# labels STORE ASSERTION VERDICT: the sorted labels of the runs that have that verdict.
labels() {
    sed -n "/\"assertion\":\"$2\".*\"verdict\":\"$3\"/ s/.*\"label\":\"\([^\"]*\)\".*/\1/p" "$1.jsonl" | sort
}

# expect_labels STORE ASSERTION VERDICT: fails unless those runs' labels are the lines of standard input.
expect_labels() {
    sort >expected.txt
    if ! labels "$@" | diff expected.txt - >&2; then
        echo "In $1, the runs where $2 is '$3' (>) are not those that the data gives (<)." >&2
        exit 1
    fi
}
