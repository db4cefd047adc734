import { joinSql, type Sql, select, sql } from './memory-filter.js';
import type { Session } from './session.js';

/** How many numbers one search may compare: in either database, or after fetching them. */
const LIBSQL_BUDGET = 1_536_000;
const PGVECTOR_BUDGET = 768_000;
const FETCHED_BUDGET = 384_000;
const MAX_COMPARED = 2000;

interface Scored {
  seq: number;
  similarity: number;
}

/** The ways of comparing vectors: libsql's own function, pgvector's, or here in the process. */
interface VectorScan {
  /** How many vectors of this size one search compares. */
  reach(dimensions: number): number;
  /** `seqs` is a query for the memories to consider. At least the best `count` come back, in any order. */
  compare(seqs: Sql, model: string, vector: readonly number[], count: number): Promise<Scored[]>;
  /** Called for vectors that have just been stored. */
  added?(model: string, vectors: readonly { seq: number; values: ArrayLike<number> }[]): Promise<void>;
}

export function toBytes(values: readonly number[]): Uint8Array<ArrayBuffer> {
  return new Uint8Array(new Float32Array(values).buffer);
}

export function fromBytes(bytes: Uint8Array): Float32Array {
  // Copied, because a view must be aligned.
  return new Float32Array(new Uint8Array(bytes).buffer);
}

const pgvectorSchemas = new WeakMap<Session['client'], string | undefined>();

export async function vectorScanFor(session: Session): Promise<VectorScan> {
  if (session.dialect === 'sqlite') return libsqlScan(session);
  if (!pgvectorSchemas.has(session.client)) {
    const [found] = await select<{ schema: string }>(
      session,
      sql`SELECT quote_ident(nspname) AS "schema" FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
        WHERE extname = 'vector' AND has_schema_privilege(n.oid, 'USAGE')`,
    );
    pgvectorSchemas.set(session.client, found?.schema);
  }
  const schema = pgvectorSchemas.get(session.client);
  return schema ? pgvectorScan(session, { text: schema, params: [] }) : fetchingScan(session);
}

export function within(budget: number): VectorScan['reach'] {
  return (dimensions) => Math.min(MAX_COMPARED, Math.ceil(budget / dimensions));
}

function comparable(seqs: Sql, model: string, vector: readonly number[]): Sql {
  return sql`v."memorySeq" IN (${seqs}) AND v."model" = ${model} AND v."dimensions" = ${vector.length}`;
}

function libsqlScan(session: Session): VectorScan {
  return {
    reach: within(LIBSQL_BUDGET),
    compare: (seqs, model, vector, count) =>
      select(
        session,
        sql`SELECT "memorySeq" AS "seq", 1 - vector_distance_cos("values", ${toBytes(vector)}) AS "similarity"
          FROM vectors v WHERE ${comparable(seqs, model, vector)} ORDER BY 2 DESC LIMIT ${count}`,
      ),
  };
}

async function fetchVectors(session: Session, where: Sql): Promise<{ seq: number; values: Float32Array }[]> {
  // As text, which reaches us several times faster than bytes do.
  const rows = await select<{ seq: number; text: string }>(
    session,
    sql`SELECT "memorySeq" AS "seq", encode("values", 'base64') AS "text" FROM vectors v WHERE ${where}`,
  );
  return rows.map(({ seq, text }) => ({ seq, values: fromBytes(Buffer.from(text, 'base64')) }));
}

function fetchingScan(session: Session): VectorScan {
  return {
    reach: within(FETCHED_BUDGET),
    async compare(seqs, model, vector) {
      const rows = await fetchVectors(session, comparable(seqs, model, vector));
      return rows.map(({ seq, values }) => ({ seq, similarity: cosine(values, vector) }));
    },
  };
}

function pgvectorScan(session: Session, schema: Sql): VectorScan {
  const literal = (values: ArrayLike<number>): Sql =>
    sql`CAST(${`{${Float32Array.from(values).join()}}`} AS REAL[])`;
  const added: NonNullable<VectorScan['added']> = async (model, vectors) => {
    const rows = vectors.map(({ seq, values }) => sql`(CAST(${seq} AS INTEGER), ${literal(values)})`);
    await select(
      session,
      sql`INSERT INTO vector_arrays SELECT "memorySeq", "model", column2 FROM (VALUES ${joinSql(rows)}) AS made
        JOIN vectors ON "memorySeq" = column1 AND "model" = ${model} FOR KEY SHARE OF vectors
        ON CONFLICT ("memorySeq", "model") DO UPDATE SET "values" = excluded."values"`,
    );
  };
  return {
    reach: within(PGVECTOR_BUDGET),
    added,
    async compare(seqs, model, vector, count) {
      const rows = await select<{ seq: number; distance: number | null }>(
        session,
        sql`SELECT v."memorySeq" AS "seq", (SELECT ${schema}.cosine_distance(
            CAST(a."values" AS ${schema}.vector), (SELECT CAST(${literal(vector)} AS ${schema}.vector)))
          FROM vector_arrays a WHERE a."memorySeq" = v."memorySeq" AND a."model" = v."model") AS "distance"
          FROM vectors v WHERE ${comparable(seqs, model, vector)}
          ORDER BY 2 NULLS FIRST LIMIT ${count + within(FETCHED_BUDGET)(vector.length)}`,
      );
      const scored = rows.flatMap(({ seq, distance }) =>
        distance === null ? [] : { seq, similarity: 1 - distance },
      );
      // Vectors from before pgvector was installed, or from a backup, are copied as searches meet them.
      const uncopied = rows.filter(({ distance }) => distance === null).map(({ seq }) => seq);
      if (uncopied.length === 0) return scored;
      const fetched = await fetchVectors(session, comparable(joinSql(uncopied), model, vector));
      if (fetched.length > 0) await added(model, fetched);
      return [...scored, ...fetched.map(({ seq, values }) => ({ seq, similarity: cosine(values, vector) }))];
    },
  };
}

export function cosine(a: ArrayLike<number>, b: readonly number[]): number {
  let [product, squareA, squareB] = [0, 0, 0];
  for (let index = 0; index < a.length; index++) {
    const x = a[index] as number;
    const y = b[index] as number;
    product += x * y;
    squareA += x * x;
    squareB += y * y;
  }
  return product / Math.sqrt(squareA * squareB);
}
