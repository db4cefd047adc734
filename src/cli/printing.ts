/** What can drive a terminal, start a line, or make text read in another order. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

export function printable(line: string): string {
  return line.replace(UNSAFE, ' ');
}

/** For lines that hold other people's words. Each stays one line. */
export function printLines(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${printable(line).trimEnd()}\n`).join(''));
}

/** JSON escapes only the first 32 controls by itself. */
export function jsonOf(value: unknown): string {
  const escaped = (mark: string): string =>
    mark === '\n' ? mark : `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value, null, 2).replace(UNSAFE, escaped);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${jsonOf(value)}\n`);
}

export function utcTime(at: number): string {
  return new Date(at).toISOString().replace(/T(.{8}).*/, ' $1 UTC');
}
