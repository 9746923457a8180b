// SHA-256 (FIPS 180-4). A page served over plain HTTP has no `crypto.subtle`, and this client has no dependencies.

const rotate = (word: number, bits: number) => (word >>> bits) | (word << (32 - bits));
const fraction = (root: number) => ((root % 1) * 2 ** 32) | 0;

/** Of the text as UTF-8, in hexadecimal. */
export function sha256(text: string): string {
  const primes: number[] = [];
  for (let n = 2; primes.length < 64; n++) if (primes.every((prime) => n % prime)) primes.push(n);
  const rounds = primes.map((prime) => fraction(Math.cbrt(prime)));
  let state = primes.slice(0, 8).map((prime) => fraction(Math.sqrt(prime)));

  const bytes = new TextEncoder().encode(text);
  const padded = new Uint8Array(Math.ceil((bytes.length + 9) / 64) * 64);
  const input = new DataView(padded.buffer);
  padded.set(bytes);
  padded[bytes.length] = 0x80;
  input.setBigUint64(padded.length - 8, BigInt(bytes.length * 8));

  const words = new Int32Array(64);
  for (let block = 0; block < padded.length; block += 64) {
    let [a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0] = state;
    rounds.forEach((constant, at) => {
      const back = (steps: number) => words[at - steps] ?? 0;
      const mixed = (word: number, x: number, y: number, z: number) => rotate(word, x) ^ rotate(word, y) ^ (word >>> z);
      words[at] =
        at < 16
          ? input.getInt32(block + 4 * at)
          : back(16) + mixed(back(15), 7, 18, 3) + back(7) + mixed(back(2), 17, 19, 10);
      const first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + constant + back(0);
      const second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      [h, g, f, e, d, c, b, a] = [g, f, e, (d + first) | 0, c, b, a, (first + second) | 0];
    });
    state = [a, b, c, d, e, f, g, h].map((word, at) => (word + (state[at] ?? 0)) | 0);
  }
  return state.map((word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
}
