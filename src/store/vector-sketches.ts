import { type Sql, sql } from './memory-filter.js';
import type { Session } from './session.js';
import { toBytes, within } from './vector-scan.js';

/** How many memories' sketches one search reads, by the size of their vectors. */
export const sketchReach = within(1_536_000);

/** How many numbers are then compared exactly. A narrow vector's sketch says less, so more of those pass. */
const SHORTLIST_BUDGET = 32_000;
const SHORTLISTED_PER_WANTED = 1.5;

/**
 * The sketch of the memory called `n`, which has its seq and room. A sketch is the signs of a vector's numbers,
 * kept by a trigger: a 32nd of its size, and alike for vectors that are alike.
 */
export function sketchOf({ dialect }: Session, model: string, dimensions?: number): Sql {
  // Only SQLite can keep a room's rows together.
  const room = dialect === 'sqlite' ? sql`s."roomId" = n."roomId" AND` : sql``;
  return sql`FROM vector_sketches s WHERE ${room} s."memorySeq" = n."seq" AND s."model" = ${model}
    ${dimensions ? sql`AND s."dimensions" = ${dimensions}` : sql``}`;
}

/** A query for the seqs of those `memories` that are likeliest to be among the `count` nearest. */
export function shortlist(
  session: Session,
  memories: Sql,
  { model, vector, count }: { model: string; vector: readonly number[]; count: number },
): Sql {
  const length = Math.ceil(Math.max(SHORTLISTED_PER_WANTED * count, SHORTLIST_BUDGET / vector.length));
  const differingSigns =
    session.dialect === 'sqlite'
      ? sql`vector_distance_cos(s."signs", (SELECT vector1bit(${toBytes(vector)})))`
      : sql`bit_count(s."signs" # (SELECT CAST(CAST(${signsOf(vector)} AS TEXT) AS VARBIT)))`;
  return sql`SELECT "seq" FROM (${memories}) AS n
    ORDER BY (SELECT ${differingSigns} ${sketchOf(session, model, vector.length)}) NULLS LAST, "seq" DESC
    LIMIT ${length}`;
}

function signsOf(vector: readonly number[]): string {
  return vector.map((value) => (value > 0 ? '1' : '0')).join('');
}
