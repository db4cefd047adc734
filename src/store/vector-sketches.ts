import { type MemoryFilter, newest, type Sql, sql } from './memory-filter.js';
import type { Session } from './session.js';
import { toBytes, within } from './vector-scan.js';

// A sketch is the signs of a vector's numbers: a 32nd of its size, and alike for vectors that are alike.
// Triggers keep each beside its memory's seq, room, kind and agent, so a filter reads no other table.

/** How many sketches one search reads, by the size of their vectors. */
export const sketchReach = within(1_536_000);

/** How many numbers are then compared exactly. A narrow vector's sketch says less, so more of those pass. */
const SHORTLIST_BUDGET = 32_000;
const SHORTLISTED_PER_WANTED = 1.5;

/** A condition on sketches called `m`. */
export function madeBy(model: string, dimensions?: number): Sql {
  return sql`m."model" = ${model} ${dimensions ? sql`AND m."dimensions" = ${dimensions}` : sql``}`;
}

/** A query for the seqs of the memories that are likeliest to be among the `count` nearest. */
export function shortlist(
  { dialect }: Session,
  filter: MemoryFilter,
  { model, vector, count }: { model: string; vector: readonly number[]; count: number },
): Sql {
  const length = Math.ceil(Math.max(SHORTLISTED_PER_WANTED * count, SHORTLIST_BUDGET / vector.length));
  const differingSigns =
    dialect === 'sqlite'
      ? sql`vector_distance_cos("signs", (SELECT vector1bit(${toBytes(vector)})))`
      : sql`bit_count("signs" # (SELECT CAST(CAST(${signsOf(vector)} AS TEXT) AS VARBIT)))`;
  const sketches = newest(filter, sketchReach(vector.length), {
    table: sql`vector_sketches`,
    columns: sql`${differingSigns} AS "distance"`,
    where: madeBy(model, vector.length),
  });
  return sql`SELECT "seq" FROM (${sketches}) AS n ORDER BY "distance", "seq" DESC LIMIT ${length}`;
}

function signsOf(vector: readonly number[]): string {
  return vector.map((value) => (value > 0 ? '1' : '0')).join('');
}
