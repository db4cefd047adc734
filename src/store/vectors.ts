import { TroupeError } from '../core/errors.js';
import { joinSql, loadAllowed, type MemoryFilter, newest, select, spansOf, sql } from './memory-filter.js';
import type { MemoryRecord } from './memory-rows.js';
import { Repository } from './session.js';
import { fromBytes, toBytes, vectorScanFor } from './vector-scan.js';
import { madeBy, shortlist } from './vector-sketches.js';

const ROWS_PER_INSERT = 32;

interface NewVector {
  seq: number;
  values: readonly number[];
  /** The text that was embedded. If the memory has been edited since, the vector is dropped. */
  text?: string;
}

interface NearestQuery extends MemoryFilter {
  model: string;
  vector: readonly number[];
  count: number;
  /** The least cosine similarity. */
  threshold?: number;
  /** Compares only the vectors whose signs agree most. It costs far less, and suits an embedding model's. */
  isApproximate?: boolean;
}

interface VectorMatch extends MemoryRecord {
  similarity: number;
}

interface VectorKind {
  model: string;
  dimensions: number;
}

/** Editing a memory's text, or deleting it, removes its vectors. */
export class VectorRepository extends Repository {
  /** Replaces what the memories had from this model. One that has been deleted is passed over. */
  async save(model: string, vectors: readonly NewVector[]): Promise<void> {
    for (const { values } of vectors) checkVector(values);
    const scan = await vectorScanFor(this.session);
    const isSqlite = this.session.dialect === 'sqlite';
    for (let start = 0; start < vectors.length; start += ROWS_PER_INSERT) {
      const batch = vectors.slice(start, start + ROWS_PER_INSERT);
      const rows = batch.map(({ seq, values, text = null }) => {
        const bytes = isSqlite ? toBytes(values) : sql`CAST(${toBytes(values)} AS BYTEA)`;
        return sql`(CAST(${seq} AS INTEGER), CAST(${values.length} AS INTEGER), ${bytes}, CAST(${text} AS TEXT))`;
      });
      const saved = await select<{ memorySeq: number }>(
        this.session,
        sql`INSERT INTO vectors ("memorySeq", "model", "dimensions", "values")
          SELECT "seq", ${model}, column2, column3 FROM (VALUES ${joinSql(rows)}) AS made, memories
          WHERE "seq" = column1 AND "text" = COALESCE(column4, "text") ${isSqlite ? sql`` : sql`FOR SHARE OF memories`}
          ON CONFLICT ("memorySeq", "model") DO UPDATE SET "dimensions" = excluded."dimensions", "values" = excluded."values"
          RETURNING "memorySeq"`,
      );
      const kept = batch.filter(({ seq }) => saved.some(({ memorySeq }) => memorySeq === seq));
      if (kept.length > 0) await scan.added?.(model, kept);
    }
  }

  /** By seq. A memory that has none from this model is missing. */
  async load(model: string, seqs: readonly number[]): Promise<Map<number, number[]>> {
    const rows = await this.client.vector.findMany({ where: { model, memorySeq: { in: [...seqs] } } });
    return new Map(rows.map(({ memorySeq, values }) => [memorySeq, [...fromBytes(values)]]));
  }

  /** Best first, among the newest memories. Only vectors of the same model and size are compared. */
  async nearest(query: NearestQuery): Promise<VectorMatch[]> {
    const { model, vector, count, threshold = -1, isApproximate, ...filter } = query;
    checkVector(vector);
    // Nothing is near a vector that has no direction.
    if (spansOf(filter).length === 0 || vector.every((value) => value === 0)) return [];
    const scan = await vectorScanFor(this.session);
    const candidates = isApproximate
      ? shortlist(this.session, filter, query)
      : newest(filter, scan.reach(vector.length));
    const scored = await scan.compare(candidates, model, vector, count);
    const best = scored
      .filter(({ similarity }) => Number.isFinite(similarity) && similarity >= threshold)
      .sort((a, b) => b.similarity - a.similarity || b.seq - a.seq)
      .slice(0, count);
    const seqs = best.map(({ seq }) => seq);
    const records = new Map((await loadAllowed(this.session, filter, seqs)).map((each) => [each.seq, each]));
    return best.flatMap(({ seq, similarity }) => {
      const record = records.get(seq);
      return record ? { ...record, similarity } : [];
    });
  }

  /** Of the newest `among` memories, those with no vector from this model, or one of another size. Newest first. */
  async lacking(filter: MemoryFilter, among: number, model: string, dimensions?: number): Promise<number[]> {
    if (spansOf(filter).length === 0) return [];
    const memories = newest(filter, among, { columns: sql`"roomId"` });
    const rows = await select<{ seq: number }>(
      this.session,
      sql`SELECT "seq" FROM (${memories}) AS n WHERE (SELECT 1 FROM vector_sketches m WHERE m."roomId" = n."roomId"
        AND m."kind" = ${filter.kind} AND m."seq" = n."seq" AND ${madeBy(model, dimensions)}) IS NULL
        ORDER BY "seq" DESC`,
    );
    return rows.map(({ seq }) => seq);
  }

  /** Whether `nearest` could have anything to compare. */
  async hasAny(filter: MemoryFilter, model: string): Promise<boolean> {
    if (spansOf(filter).length === 0) return false;
    const sketches = newest(filter, 1, { table: sql`vector_sketches`, where: madeBy(model) });
    return (await select(this.session, sketches)).length > 0;
  }

  /** The models and sizes of the vectors that the newest `among` memories have. */
  async kinds(filter: MemoryFilter, among: number): Promise<VectorKind[]> {
    if (spansOf(filter).length === 0) return [];
    const seqs = newest(filter, among);
    // Given a join, PostgreSQL reads every room's sketches instead of looking these up.
    const isAmong = this.session.dialect === 'sqlite' ? sql`IN (${seqs})` : sql`= ANY (ARRAY(${seqs}))`;
    return select(
      this.session,
      sql`SELECT DISTINCT "model", "dimensions" FROM vector_sketches WHERE "seq" ${isAmong}`,
    );
  }
}

export function isVector(values: readonly number[]): boolean {
  return values.length > 0 && values.every((value) => Number.isFinite(Math.fround(value)));
}

function checkVector(values: readonly number[]): void {
  if (isVector(values)) return;
  throw new TroupeError('BAD_VECTOR', 'An embedding must be a list of one or more finite numbers.');
}
