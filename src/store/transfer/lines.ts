import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { describeError, TroupeError } from '../../core/errors.js';
import { figureOf, LIMITS } from '../../core/limits.js';

const GZIP_FIRST_BYTE = 0x1f;
const LINE_FEED = 0x0a;

export function damagedAt(line: number, problem: string): TroupeError {
  return new TroupeError(
    'EXPORT_DAMAGED',
    `The export is damaged at line ${line}: ${problem}. Nothing was changed. Copy it again, or make another.`,
  );
}

/** By content, because a pipe has no name. */
async function* unzipped(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const chunks = input[Symbol.asyncIterator]();
  const first = await chunks.next();
  if (first.done) return;
  async function* all(): AsyncGenerator<Buffer> {
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => chunks };
  }
  const isZipped = first.value[0] === GZIP_FIRST_BYTE;
  // A failure reaches the reader through the last stream.
  yield* isZipped ? pipeline(Readable.from(all()), createGunzip(), () => {}) : all();
}

/** Each line with its number. Byte-order marks, line ends and blank lines are an editor's, and are dropped. */
export async function* numberedLines(input: AsyncIterable<Buffer>): AsyncGenerator<[number, string]> {
  let [number, bytes] = [1, 0];
  let pieces: Buffer[] = [];
  function* ended(): Generator<[number, string]> {
    const text = Buffer.concat(pieces).toString().trim();
    [pieces, bytes] = [[], 0];
    if (text) yield [number, text];
    number++;
  }
  try {
    for await (let chunk of unzipped(input)) {
      for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED)) {
        pieces.push(chunk.subarray(0, end));
        chunk = chunk.subarray(end + 1);
        yield* ended();
      }
      pieces.push(chunk);
      bytes += chunk.length;
      if (bytes > LIMITS.importLineBytes.value)
        throw damagedAt(number, `it is over ${figureOf(LIMITS.importLineBytes)} long`);
    }
  } catch (error) {
    const isGzipFault = String((error as NodeJS.ErrnoException).code).startsWith('Z_');
    throw isGzipFault ? damagedAt(number, `gzip reports "${describeError(error)}"`) : error;
  }
  yield* ended();
}
