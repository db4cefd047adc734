import { TroupeError } from '../../core/errors.js';
import { newId, type UUID } from '../../core/ids.js';
import { toText } from '../../store/columns.js';

// Plugins are often plain JavaScript. To Prisma a missing id means "any row", so none may reach it.

export function invalid(problem: string): TroupeError {
  return new TroupeError('INVALID_ARGUMENT', problem);
}

export function optionalText(value: unknown, name: string): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === 'string' || typeof value === 'number') return toText(String(value));
  throw invalid(`${name} must be text, but its type is ${typeof value}.`);
}

export function requiredText(value: unknown, name: string): string {
  const text = optionalText(value, name);
  if (!text) throw invalid(`${name} is missing.`);
  return text;
}

/** An id is kept as it is written, whether or not it has the shape of a UUID. */
export function optionalId(value: unknown, name: string): UUID | undefined {
  return optionalText(value, name) as UUID | undefined;
}

export function requiredId(value: unknown, name: string): UUID {
  return requiredText(value, name) as UUID;
}

export function idOrNew(value: unknown): UUID {
  return optionalId(value, 'id') || newId();
}

/** For a read, in which a missing id finds nothing. */
export function soughtId(value: unknown): UUID {
  return (optionalText(value, 'An id') ?? '') as UUID;
}

export function optionalCount(value: unknown, name: string): number | undefined {
  if (value === undefined || value === null) return undefined;
  // Settings are text, and plugins pass them on as they are.
  const count = Number(value);
  if (!(count >= 0)) throw invalid(`${name} must be a number, 0 or more.`);
  return Math.min(Math.floor(count), LARGEST_COUNT);
}

const LARGEST_COUNT = 2 ** 31 - 1;
/** The end of the year 9999. Later dates do not sort as text, which is how SQLite keeps them. */
const LATEST_TIME_MS = 253_402_300_799_999;

export function optionalTime(
  value: number | string | Date | null | undefined,
  name: string,
): number | undefined {
  if (value === undefined || value === null) return undefined;
  const time = typeof value === 'number' ? value : new Date(value).getTime();
  if (Number.isNaN(time))
    throw invalid(`${name} must be a time: milliseconds since 1970, a Date or ISO text.`);
  return Math.floor(Math.min(Math.max(time, 0), LATEST_TIME_MS));
}

export function optionalList(value: unknown, name: string): string[] | undefined {
  if (value === undefined || value === null) return undefined;
  return [value].flat().flatMap((item) => optionalText(item, `Each of ${name}`) ?? []);
}

export function withoutUndefined<Bag extends object>(bag: Bag): Partial<Bag> {
  return Object.fromEntries(Object.entries(bag).filter(([, value]) => value !== undefined)) as Partial<Bag>;
}
