// GNU vectors and SSE intrinsics.
// RUN => arithmetic=holds moves=holds reductions=holds reals=holds plain_sse=holds masks_and_shifts=holds no_model=~holds/holds
// RUN 7 -3 => arithmetic=holds moves=holds reductions=holds reals=~holds/holds plain_sse=holds masks_and_shifts=holds no_model=~holds/holds
#include <emmintrin.h>
#include <stdlib.h>

typedef int ints __attribute__((vector_size(16)));
typedef float floats __attribute__((vector_size(16)));
typedef short shorts __attribute__((vector_size(8)));
typedef long longs __attribute__((vector_size(64)));
typedef int three __attribute__((ext_vector_type(3)));
typedef _Bool flags __attribute__((ext_vector_type(8)));

typedef union { ints ints; floats floats; __m128i sse; int at[4]; float real[4]; long halves[2]; } lanes;

static shorts doubled(shorts it) { return it + it; }
static longs reversed(longs it) { return __builtin_shufflevector(it, it, 7, 6, 5, 4, 3, 2, 1, 0); }

static void compute(int a, int b) {
    ints v = {a, b, 100, -100};
    lanes mixed = {(v * a + 1) / (v | 1) ^ v << 2}, less = {v < 0}, set = {v};
    set.ints[a & 3] = v[b & 3];
    /*@ assert arithmetic: mixed.at[0] == 27 && mixed.at[1] == -14 && mixed.at[2] == 406 && mixed.at[3] == -393
          && less.halves[0] == -4294967296 && set.at[3] == -3; */

    long packed = (long)doubled(__builtin_convertvector(v, shorts)), last = reversed((longs){a, b})[6];
    three swizzled = ((three){a, b, 1}).zxy;
    flags signs = __builtin_convertvector(__builtin_shufflevector(v, -v, 0, 1, 2, 3, 4, 5, 6, 7) < 0, flags);
    int middle = swizzled.y, mask = *(unsigned char *)&signs, flag = signs[1];
    //@ assert moves: packed == -56294132054097906 && last == -3 && middle == 7 && mask == 90 && flag == 1;

    int sum = __builtin_reduce_add(v), product = __builtin_reduce_mul(v), bits = __builtin_reduce_xor(v);
    int least = __builtin_reduce_min(v), most = __builtin_reduce_max(__builtin_elementwise_abs(v * b));
    //@ assert reductions: sum == 4 && product == 210000 && bits == 2 && least == -100 && most == 300;

    lanes quarters = {.floats = __builtin_convertvector(v, floats) / 4};
    lanes roots = {.floats = _mm_sqrt_ps(_mm_max_ps(quarters.floats, _mm_set1_ps(4)))};
    int rounded = _mm_cvtss_si32(quarters.floats);
    //@ assert reals: quarters.real[0] == 1.75 && quarters.real[1] == -0.75;

    char text[16] = {1, a, 3, a};
    __m128i bytes = _mm_loadu_si128((const __m128i *)text);
    lanes saturated = {.sse = _mm_adds_epu8(bytes, _mm_set1_epi8(b))}, woven = {.sse = _mm_unpacklo_epi8(bytes, bytes)};
    lanes wide = {.sse = _mm_mul_epu32(_mm_shuffle_epi32((__m128i)v, 0x11), _mm_srli_si128(bytes, 1))};
    /*@ assert plain_sse: saturated.at[0] == -2 && woven.halves[0] == 506376794640154881
          && wide.halves[0] == 1973653435250411; */

    int found = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(7)));
    lanes shifted = {.sse = _mm_slli_epi32((__m128i)v, 3)}, emptied = {.sse = _mm_srli_epi64((__m128i)v, b)};
    lanes filled = {.sse = _mm_srai_epi16((__m128i)v, a + 9)};
    int negative = _mm_movemask_ps((__m128)v);
    /*@ assert masks_and_shifts: found == 10 && shifted.at[1] == -24 && emptied.halves[0] == 0
          && filled.halves[0] == -4294967296 && negative == 10; */

    lanes narrow = {.sse = _mm_packs_epi32((__m128i)v, bytes)};
    /*@ assert no_model: narrow.halves[0] == -28147063879565305 && roots.real[1] == 2.0 && roots.real[2] == 5.0
          && rounded == 2; */
}

int main(int argc, char **argv) {
    if (argc == 1) return compute(7, -3), 0;
    int a = atoi(argv[1]), b = atoi(argv[2]);
    compute(a, b);
    // Only now does the path learn the operands.
    if (a != 7 || b != -3) return 1;
    return 0;
}
