// Encodes a Ut Video frame and finds its CRC-32 in six launches, with the same bytes as the CPU's encoder.
// A slice is a flat run of pixels, cut into tiles. Each tile keeps its own histograms, so once the codes are known
// its place in the frame follows from them, and all tiles are packed at once.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

constexpr int THREADS = 256, WARPS = THREADS / 32;
constexpr int PLANES = 4, SYMBOLS = 256, MAX_CODE_BITS = 16, NO_CODE = 255;
constexpr int TILE = 16 * THREADS;
// Tiles add their counts to one of several totals, so that they do not all queue at the same addresses.
constexpr int TOTALS = 8;
constexpr u32 MEDIAN_TRAILER = 3 << 8, ALL_LANES = 0xffffffff;
enum { WORDS, CRC, BLOCKS_DONE };

// Symbol 0 is never counted: it is what the others leave over, and flat areas would make every thread count it at once.
struct Frame {
  const u8 *top;
  long long step, bgra, width, height, slices, tilesPerSlice;
  u32 *symbols;     // [tile][plane][TILE / 4]
  u16 *tileCounts;  // [tile][plane][symbol]
  u32 *totals;      // [TOTALS][plane][symbol]; zero between frames
  u32 *codes;       // [plane][symbol]: the code above 8 bits of length
  u32 *tileBits;    // [plane][tile]: where the tile starts in its slice
  u32 *sliceWords;  // [plane][slice]: first the slice's size, then its place in the frame
  u32 *tally;       // the frame's words, then the CRC so far and the blocks that it is of, both zero between frames
  u32 *output;
  u32 *result;      // the frame's bytes and its CRC
};

struct Tile {
  int slice, firstRow;
  int first;   // pixel of the slice
  int pixels;  // 0 in the spare tile of a short slice
  bool last;
};

__device__ Tile findTile(const Frame &p, int slice, int inSlice) {
  u32 height = p.height, slices = p.slices;
  int firstRow = height * slice / slices, rows = height * (slice + 1) / slices - firstRow;
  int first = inSlice * TILE, rest = rows * (int)p.width - first;
  return {slice, firstRow, first, max(0, min(TILE, rest)), rest <= TILE};
}

__device__ Tile findTile(const Frame &p, u32 tile) {
  u32 tilesPerSlice = p.tilesPerSlice;
  return findTile(p, tile / tilesPerSlice, tile % tilesPerSlice);
}

__device__ u32 warpRunningSum(u32 value) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    u32 before = __shfl_up_sync(ALL_LANES, value, distance);
    if (threadIdx.x % 32 >= distance) value += before;
  }
  return value;
}

// The sum of `value` over the threads before this one. A barrier must come between two calls with the same `sums`.
__device__ u32 sumBefore(u32 value, u32 *sums, u32 &total) {
  u32 running = warpRunningSum(value), before = running - value;
  if (threadIdx.x % 32 == 31) sums[threadIdx.x / 32] = running;
  __syncthreads();
  total = 0;
#pragma unroll
  for (int warp = 0; warp < WARPS; warp++) {
    if (warp < threadIdx.x / 32) before += sums[warp];
    total += sums[warp];
  }
  return before;
}

// Loads pixels i - 1 to i + 3 of a slice, where pixel i is at (x, y). Those outside the slice are left as they are.
template <bool QUADS>
__device__ void loadFive(const Frame &p, const u8 *slice, int x, int y, int rows, u32 (&pixels)[5]) {
  int width = p.width;
  if (QUADS) {
    if (y < 0) return;
    const u8 *at = slice + y * p.step + 4 * x;
    uint4 four = *(const uint4 *)at;
    pixels[1] = four.x, pixels[2] = four.y, pixels[3] = four.z, pixels[4] = four.w;
    if (x > 0 || y > 0) pixels[0] = *(const u32 *)(x > 0 ? at - 4 : at - p.step + 4 * (width - 1));
    return;
  }
  bool aligned = ((u64)p.top | p.step) % 4 == 0;
  if (--x < 0) x = width - 1, y--;
#pragma unroll
  for (int j = 0; j < 5; j++) {
    if (y >= 0 && y < rows) {
      const u8 *at = slice + y * p.step + 4 * x;
      pixels[j] = aligned ? *(const u32 *)at : at[0] | at[1] << 8 | at[2] << 16 | (u32)at[3] << 24;
    }
    if (++x == width) x = 0, y++;
  }
}

// One byte of each of the four pixels in a word. `order` names the bytes to take first and second, as __byte_perm does.
__device__ void splitPair(u32 a, u32 b, u32 c, u32 d, u32 order, u32 &first, u32 &second) {
  u32 low = __byte_perm(a, b, order), high = __byte_perm(c, d, order);
  first = __byte_perm(low, high, 0x5410);
  second = __byte_perm(low, high, 0x7632);
}

// For each plane, the samples of pixels 1 to 4 and those to their left.
__device__ void toPlanes(const u32 (&pixels)[5], bool bgra, u32 (&samples)[PLANES], u32 (&left)[PLANES]) {
  splitPair(pixels[1], pixels[2], pixels[3], pixels[4], bgra ? 0x4051 : 0x6251, samples[0], samples[1]);
  splitPair(pixels[1], pixels[2], pixels[3], pixels[4], bgra ? 0x7362 : 0x7340, samples[2], samples[3]);
  samples[1] = __vsub4(samples[1], samples[0]) ^ 0x80808080;
  samples[2] = __vsub4(samples[2], samples[0]) ^ 0x80808080;
  u32 first = __byte_perm(pixels[0], 0, bgra ? 0x3201 : 0x3021);
  first = __vsub4(first, __byte_perm(first, 0, 0x4004)) ^ 0x00808000;
#pragma unroll
  for (int plane = 0; plane < PLANES; plane++) left[plane] = __byte_perm(first, samples[plane], 0x6540 + plane);
}

// The symbols of pixels i to i + 3. The median gives the format's special guesses too: the left sample where the top
// and the diagonal are equal, as in row 0, and the top one where the left and the diagonal are.
template <bool QUADS>
__device__ void predictFour(const Frame &p, const u8 *slice, int i, int rows, u32 (&symbols)[PLANES]) {
  // Every plane of this grey is 128, the guess for a slice's first pixel.
  constexpr u32 GREY = 0x80808080;
  int width = p.width, y = (u32)i / (u32)width, x = i - y * width;
  u32 row[5] = {GREY, GREY, GREY, GREY, GREY}, above[5] = {GREY, GREY, GREY, GREY, GREY};
  loadFive<QUADS>(p, slice, x, y, rows, row);
  loadFive<QUADS>(p, slice, x, y - 1, rows, above);
  u32 samples[PLANES], left[PLANES], top[PLANES], diagonal[PLANES];
  toPlanes(row, p.bgra, samples, left);
  toPlanes(above, p.bgra, top, diagonal);
  u32 secondRowStart = (u32)(width - i) < 4 ? 0xffu << 8 * (width - i) : 0;
#pragma unroll
  for (int plane = 0; plane < PLANES; plane++) {
    u32 l = left[plane], t = top[plane], d = (diagonal[plane] & ~secondRowStart) | (l & secondRowStart);
    u32 gradient = __vsub4(__vadd4(l, t), d), low = __vminu4(l, t), high = l ^ t ^ low;
    symbols[plane] = __vsub4(samples[plane], __vmaxu4(low, __vminu4(high, gradient)));
  }
}

template <bool QUADS>
__device__ void predictTile(const Frame &p) {
  __shared__ u32 counts[PLANES][SYMBOLS];
  Tile tile = findTile(p, blockIdx.x);
  int t = threadIdx.x, rows = (u32)p.height * (tile.slice + 1) / (u32)p.slices - tile.firstRow;
  const u8 *slice = p.top + tile.firstRow * p.step;
  for (int plane = 0; plane < PLANES; plane++) counts[plane][t] = 0;
  __syncthreads();

  for (int quad = t; 4 * quad < tile.pixels; quad += THREADS) {
    u32 symbols[PLANES];
    predictFour<QUADS>(p, slice, tile.first + 4 * quad, rows, symbols);
    int rest = tile.pixels - 4 * quad;
#pragma unroll
    for (int plane = 0; plane < PLANES; plane++) {
      u32 four = QUADS || rest >= 4 ? symbols[plane] : symbols[plane] & ((1u << 8 * rest) - 1);
      p.symbols[((u64)blockIdx.x * PLANES + plane) * (TILE / 4) + quad] = four;
      if (four == 0) continue;
#pragma unroll
      for (int shift = 0; shift < 32; shift += 8) {
        u32 symbol = four >> shift & 0xff;
        if (symbol != 0) atomicAdd(&counts[plane][symbol], 1u);
      }
    }
  }
  __syncthreads();

  for (int plane = 0; plane < PLANES; plane++) {
    u32 count = counts[plane][t];
    p.tileCounts[(blockIdx.x * PLANES + plane) * SYMBOLS + t] = count;
    if (count != 0) atomicAdd(&p.totals[(blockIdx.x % TOTALS * PLANES + plane) * SYMBOLS + t], count);
  }
}

// A block a tile. The first needs the width to be a multiple of 4 and every row to start at a multiple of 16 bytes.
extern "C" __global__ void __launch_bounds__(THREADS) utvideo_predict_quads(Frame p) { predictTile<true>(p); }
extern "C" __global__ void __launch_bounds__(THREADS) utvideo_predict(Frame p) { predictTile<false>(p); }

// How many of 256 sorted values are below `limit`.
__device__ int countBelow(const u32 *sorted, u32 limit) {
  int count = 0;
#pragma unroll
  for (int step = SYMBOLS / 2; step > 0; step /= 2) count += sorted[count + step - 1] < limit ? step : 0;
  return count + (sorted[count] < limit);
}

// Package-merge, as `codeLengths` on the CPU does it. Returns the code length of the thread's place in `weights`.
__device__ int lengthByRank(const u32 *weights, int used) {
  __shared__ u32 packages[SYMBOLS], merged[2 * SYMBOLS];
  __shared__ u16 places[MAX_CODE_BITS][SYMBOLS];
  int t = threadIdx.x, packageCount = 0;
  for (int level = 0; level < MAX_CODE_BITS; level++) {
    u32 package = t < packageCount ? merged[2 * t] + merged[2 * t + 1] : 0xffffffff;
    packages[t] = package;
    __syncthreads();
    int place = t + countBelow(packages, weights[t]), packagePlace = t + countBelow(weights, package + 1);
    places[level][t] = place;
    if (t < used) merged[place] = weights[t];
    if (t < packageCount) merged[packagePlace] = package;
    packageCount = (used + packageCount) / 2;
    __syncthreads();
  }
  int length = 0;
  for (int level = MAX_CODE_BITS - 1, wanted = 2 * used - 2; level >= 0; level--) {
    bool taken = t < used && places[level][t] < wanted;
    length += taken;
    wanted = 2 * (wanted - __syncthreads_count(taken));
  }
  return length;
}

// A block a plane, and a thread a symbol.
extern "C" __global__ void __launch_bounds__(THREADS) utvideo_codes(Frame p) {
  __shared__ u32 counts[SYMBOLS], weights[SYMBOLS], lengths[SYMBOLS], sums[WARPS];
  int plane = blockIdx.x, t = threadIdx.x;
  u32 count = 0, nonzero;
#pragma unroll
  for (int copy = 0; copy < TOTALS; copy++) count += p.totals[(copy * PLANES + plane) * SYMBOLS + t];
  for (int copy = 0; copy < TOTALS; copy++) p.totals[(copy * PLANES + plane) * SYMBOLS + t] = 0;
  sumBefore(count, sums, nonzero);
  if (t == 0) count = (u32)(p.width * p.height) - nonzero;
  u32 weight = count != 0 ? count : 0xffffffff;
  counts[t] = weight;
  int used = __syncthreads_count(count != 0);

  int rank = 0;
#pragma unroll 32
  for (int other = 0; other < SYMBOLS; other++) rank += counts[other] <= weight - (other >= t);
  weights[rank] = weight;
  __syncthreads();
  lengths[t] = lengthByRank(weights, used);
  __syncthreads();

  // Codes rise from the longest to the shortest, and within one length from the highest symbol down.
  u32 length = lengths[rank], space = 0;
  counts[t] = length << 8 | t;
  __syncthreads();
#pragma unroll 32
  for (int other = 0; other < SYMBOLS; other++) {
    if (counts[other] > (length << 8 | t)) space += (1u << MAX_CODE_BITS) >> (counts[other] >> 8);
  }
  u32 code = length != 0 ? space >> (MAX_CODE_BITS - length) : 0;
  // An unused symbol has no bits, like the only symbol of a plane; a code of 1 tells them apart.
  p.codes[plane * SYMBOLS + t] = (count != 0 ? code : 1) << 8 | length;
}

// A block for each slice of each plane, and a warp a tile.
extern "C" __global__ void __launch_bounds__(THREADS) utvideo_measure(Frame p) {
  __shared__ u32 sums[WARPS];
  int plane = blockIdx.x % PLANES, slice = blockIdx.x / PLANES, tiles = p.tilesPerSlice;
  int t = threadIdx.x, lane = t % 32;
  u32 *tileBits = p.tileBits + (plane * (int)p.slices + slice) * tiles;
  const u32 *codes = p.codes + plane * SYMBOLS;
  // Every pixel is taken for a zero, and each other symbol then adds its difference, which may wrap below zero.
  u32 zeroLength = codes[0] & 0xff, extra[8];
#pragma unroll
  for (int j = 0; j < 8; j++) extra[j] = (codes[8 * lane + j] & 0xff) - zeroLength;

  for (int tile = t / 32; tile < tiles; tile += WARPS) {
    uint4 eight = ((const uint4 *)(p.tileCounts + ((slice * tiles + tile) * PLANES + plane) * SYMBOLS))[lane];
    u32 pairs[4] = {eight.x, eight.y, eight.z, eight.w}, bits = 0;
#pragma unroll
    for (int j = 0; j < 4; j++) bits += (pairs[j] & 0xffff) * extra[2 * j] + (pairs[j] >> 16) * extra[2 * j + 1];
    bits = warpRunningSum(bits);
    if (lane == 31) tileBits[tile] = bits + findTile(p, slice, tile).pixels * zeroLength;
  }

  u32 sliceBits = 0;
  for (int first = 0; first < tiles; first += THREADS) {
    __syncthreads();
    u32 total, before = sumBefore(first + t < tiles ? tileBits[first + t] : 0, sums, total);
    if (first + t < tiles) tileBits[first + t] = sliceBits + before;
    sliceBits += total;
  }
  if (t == 0) p.sliceWords[plane * (int)p.slices + slice] = (sliceBits + 31) / 32;
}

// One block writes all but the slices' bits. A thread stands for a symbol and for a slice.
extern "C" __global__ void __launch_bounds__(THREADS) utvideo_headers(Frame p) {
  __shared__ u32 sums[PLANES][WARPS];
  int t = threadIdx.x, slices = p.slices;
  u32 sizes[PLANES], codes[PLANES], start = 0;
#pragma unroll
  for (int plane = 0; plane < PLANES; plane++) {
    sizes[plane] = t < slices ? p.sliceWords[plane * slices + t] : 0;
    codes[plane] = p.codes[plane * SYMBOLS + t];
  }
#pragma unroll
  for (int plane = 0; plane < PLANES; plane++) {
    u32 total, before = sumBefore(sizes[plane], sums[plane], total), data = start + SYMBOLS / 4 + slices;
    ((u8 *)(p.output + start))[t] = codes[plane] == 1 << 8 ? NO_CODE : codes[plane] & 0xff;
    if (t < slices) {
      p.output[start + SYMBOLS / 4 + t] = 4 * (before + sizes[plane]);
      p.sliceWords[plane * slices + t] = data + before;
    }
    start = data + total;
  }
  if (t == 0) {
    p.output[start] = MEDIAN_TRAILER;
    p.tally[WORDS] = start + 1;
  }
}

// A block for each plane of each tile, and 16 symbols a thread. A tile writes the words that it completes, and finds
// the first bits of its first word by coding the last symbols of the tile before it again.
extern "C" __global__ void __launch_bounds__(THREADS) utvideo_pack(Frame p) {
  constexpr int MOST_WORDS = TILE * MAX_CODE_BITS / 32 + 1;
  __shared__ u32 codes[SYMBOLS], words[MOST_WORDS], sums[WARPS];
  int t = threadIdx.x, plane = blockIdx.x % PLANES, index = blockIdx.x / PLANES, slices = p.slices;
  Tile tile = findTile(p, index);
  if (tile.pixels == 0) return;
  const u32 *symbols = p.symbols + (u64)blockIdx.x * (TILE / 4);
  int mine = tile.pixels - 16 * t;
  uint4 sixteen = {0, 0, 0, 0};
  if (mine > 0) sixteen = ((const uint4 *)symbols)[t];
  u32 earlierSymbol = t < 32 && tile.first > 0 ? ((const u8 *)symbols)[-(PLANES - 1) * TILE - 1 - t] : 0;
  u32 firstBit = p.tileBits[plane * slices * (int)p.tilesPerSlice + index], lead = firstBit % 32;
  u32 *output = p.output + p.sliceWords[plane * slices + tile.slice] + firstBit / 32;
  codes[t] = p.codes[plane * SYMBOLS + t];
  for (int word = t; word < MOST_WORDS; word += THREADS) words[word] = 0;
  __syncthreads();

  u32 fours[4] = {sixteen.x, sixteen.y, sixteen.z, sixteen.w}, pairs[8], pairBits[8], bits = 0;
#pragma unroll
  for (int j = 0; j < 8; j++) {
    u32 two = fours[j / 2] >> 16 * (j % 2);
    u32 a = 2 * j < mine ? codes[two & 0xff] : 0, b = 2 * j + 1 < mine ? codes[two >> 8 & 0xff] : 0;
    pairs[j] = a >> 8 << (b & 0xff) | b >> 8;
    pairBits[j] = (a + b) & 0xff;
    bits += pairBits[j];
  }
  u32 total, position = lead + sumBefore(bits, sums, total);

  u32 word = position / 32, held = position % 32;
  u64 recent = 0;
#pragma unroll
  for (int j = 0; j < 8; j++) {
    recent = recent << pairBits[j] | pairs[j];
    held += pairBits[j];
    if (held >= 32) {
      held -= 32;
      atomicOr(&words[word++], (u32)(recent >> held));
    }
  }
  if (held > 0) atomicOr(&words[word], (u32)recent << (32 - held));

  if (t < 32) {
    u32 entry = codes[earlierSymbol], after = warpRunningSum(entry & 0xff) - (entry & 0xff);
    if (after < lead) atomicOr(&words[0], entry >> 8 << (32 - lead + after));
  }
  __syncthreads();

  int whole = (lead + total + (tile.last ? 31 : 0)) / 32;
  for (int index = t; index < whole; index += THREADS) output[index] = words[index];
}

// A CRC is a polynomial over GF(2) with x^0 in its top bit, and a frame's is the sum of each word times x^32 for every
// word from that one to the end. Products are modulo the polynomial of CRC-32.
constexpr u32 POLYNOMIAL = 0xedb88320, X_TO_0 = 0x80000000, X_TO_32 = POLYNOMIAL;
constexpr int MAX_CHECKSUM_BLOCKS = 256;

__device__ constexpr u32 multiply(u32 a, u32 b) {
  u32 product = 0;
#pragma unroll 8
  for (int term = 0; term < 32; term++, a <<= 1) {
    if (a & X_TO_0) product ^= b;
    b = b >> 1 ^ (b & 1 ? POLYNOMIAL : 0);
  }
  return product;
}

// The factors that move a sum past so many words, and past so many blocks' words.
struct Powers {
  u32 words[THREADS + 1] = {X_TO_0}, blocks[MAX_CHECKSUM_BLOCKS + 1] = {X_TO_0};
  __device__ constexpr Powers() {
    for (int i = 1; i <= THREADS; i++) words[i] = multiply(words[i - 1], X_TO_32);
    for (int i = 1; i <= MAX_CHECKSUM_BLOCKS; i++) blocks[i] = multiply(blocks[i - 1], words[THREADS]);
  }
};
__device__ constexpr Powers POWERS;

// The threads count the words from the frame's end, and each sums every so-manyth by Horner's rule. Its one factor is
// looked up five bits at a time, in tables of a word for each bank, so no two lanes ever conflict. The grid
// is small, and without the second bound the compiler delays the loads to save registers for blocks that never come.
extern "C" __global__ void __launch_bounds__(THREADS, 4) utvideo_checksum(Frame p) {
  constexpr int TABLES = 7, AT_ONCE = 8;
  __shared__ u32 products[TABLES][32], sums[WARPS];
  int t = threadIdx.x, words = p.tally[WORDS], stride = gridDim.x * THREADS;
  u32 toBlockEnd = POWERS.words[t + 1], toFrameEnd = POWERS.blocks[blockIdx.x];

  // Zeros before the first word change nothing, so every thread makes the same number of rounds.
  int rounds = (words + AT_ONCE * stride - 1) / (AT_ONCE * stride);
  int at = words - 1 - (int)(blockIdx.x * THREADS + t) - (AT_ONCE * rounds - 1) * stride;
  u32 next[AT_ONCE], sum = 0;
#pragma unroll
  for (int j = 0; j < AT_ONCE; j++, at += stride) {
    // CRC-32 turns over the bits of the first word, and those of the result.
    next[j] = (at >= 0 ? p.output[at] : 0) ^ (at == 0 ? 0xffffffff : 0);
  }
  if (t < 32 * TABLES) products[t / 32][t % 32] = multiply((u32)t % 32 << 5 * (t / 32), POWERS.blocks[gridDim.x]);
  __syncthreads();

  // Each round's words are asked for a round ahead, so that the sums hide the wait for them.
#pragma unroll 1
  while (rounds-- > 0) {
    u32 loaded[AT_ONCE];
#pragma unroll
    for (int j = 0; j < AT_ONCE; j++) loaded[j] = next[j];
    if (rounds > 0) {
#pragma unroll
      for (int j = 0; j < AT_ONCE; j++, at += stride) next[j] = p.output[at];
    }
#pragma unroll
    for (int j = 0; j < AT_ONCE; j++) {
#pragma unroll
      for (int table = 0; table < TABLES; table++) loaded[j] ^= products[table][sum >> 5 * table & 31];
      sum = loaded[j];
    }
  }

  sum = multiply(sum, toBlockEnd);
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) sum ^= __shfl_xor_sync(ALL_LANES, sum, distance);
  if (t % 32 == 0) sums[t / 32] = sum;
  __syncthreads();
  if (t != 0) return;
  for (int warp = 1; warp < WARPS; warp++) sum ^= sums[warp];
  atomicXor(&p.tally[CRC], multiply(sum, toFrameEnd));
  __threadfence();
  if (atomicAdd(&p.tally[BLOCKS_DONE], 1u) != gridDim.x - 1) return;
  __threadfence();
  p.result[0] = 4 * words;
  p.result[1] = ~atomicExch(&p.tally[CRC], 0u);
  p.tally[BLOCKS_DONE] = 0;
}
