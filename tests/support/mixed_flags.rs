//! Random mixes of compiler flags, for generators.

/// Of each group, a mix has at most one. None changes what a correct program computes.
const GROUPS: [&[&str]; 13] = [
    &["-g", "-ggdb3", "-gline-tables-only"],
    &["-fPIC", "-fno-pic -no-pie", "-fPIC -fvisibility=hidden"],
    &["-march=native", "-mtune=native"],
    &["-D_FORTIFY_SOURCE=2", "-D_FORTIFY_SOURCE=3"],
    &["-fstack-protector-strong", "-fstack-protector-all", "-fstack-clash-protection -fcf-protection"],
    &["-fwrapv", "-fno-strict-aliasing", "-fno-delete-null-pointer-checks"],
    &["-fno-inline", "-funroll-loops", "-fno-vectorize", "-fno-jump-tables"],
    &["-fno-builtin", "-fno-math-errno"],
    &["-fno-omit-frame-pointer", "-mno-red-zone"],
    &["-ffunction-sections -fdata-sections -Wl,--gc-sections", "-fcommon", "-fmerge-all-constants"],
    &["-ftrivial-auto-var-init=pattern", "-ftrivial-auto-var-init=zero"],
    &["-fexceptions", "-ffinite-loops"],
    &["-flto", "-fno-plt", "-static"],
];

/// A level of optimisation, and flags from about a third of the groups.
pub fn mixed_flags(random: &mut fastrand::Rng) -> Vec<String> {
    let mut flags = Vec::from_iter(random.choice(["-O0", "-O1", "-O2", "-O2", "-O2", "-O3", "-Os", "-Oz", "-Og"]));
    for group in GROUPS {
        if random.u8(..3) == 0 {
            flags.extend(random.choice(group));
        }
    }
    flags.into_iter().flat_map(str::split_whitespace).map(str::to_owned).collect()
}
