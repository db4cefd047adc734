import {
  bySeq,
  inSpan,
  joinSql,
  loadAllowed,
  type MemoryFilter,
  type Span,
  select,
  selectEach,
  spansOf,
  sql,
} from './memory-filter.js';
import type { MemoryRecord } from './memory-rows.js';
import { SearchIndex, termsOfMemory } from './search-index.js';
import { Repository } from './session.js';
import { termsOf } from './terms.js';

/** These bound the work of one search, however large the room. */
const MAX_QUERY_TERMS = 32;
const MAX_POSTINGS = 200;
const MAX_COUNTED = 1000;
const MIN_CANDIDATES = 40;
/** A longer backlog, as after an import, is left to the background. */
const MAX_CATCH_UP_BATCHES = 20;

/** A term is rare if no more than this many memories have it, or this share of them. */
const FEW = 5;
const RARE_SHARE = 0.05;

/** BM25's usual constants. */
const SATURATION = 1.2;
const LENGTH_EFFECT = 0.75;

interface KeywordMatch extends MemoryRecord {
  /** BM25. It compares only the matches of one search. */
  score: number;
  /** Those of the query's terms that it has. */
  shared: string[];
}

export interface KeywordResult {
  /** Best first. Each has at least one of the query's terms. */
  matches: KeywordMatch[];
  /** How rare each of the query's terms is among the memories searched. */
  weights: Map<string, number>;
  /** The terms that few memories have. */
  rare: Set<string>;
}

interface Extent {
  count: number;
  first: number;
  last: number;
}

/** What a term adds to a score, from how often a text has it and the text's length against the mean. */
export function termScore(weight: number, frequency: number, relativeLength: number): number {
  const damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * relativeLength);
  return (weight * frequency * (SATURATION + 1)) / (frequency + damping);
}

/** Keyword search. The index proposes candidates and they are ranked here, so both databases agree. */
export class SearchRepository extends Repository {
  readonly #index = new SearchIndex(this.session);

  /** `text` is taken as plain words, whatever it holds. */
  async search(text: string, filter: MemoryFilter, count: number): Promise<KeywordResult> {
    const terms = queryTerms(text);
    const { kind } = filter;
    const { spans, extent } = await this.#survey(kind, terms.length > 0 ? spansOf(filter) : []);
    if (spans.length === 0) return { matches: [], weights: new Map(), rare: new Set() };
    for (let batch = 0; batch < MAX_CATCH_UP_BATCHES; batch++) {
      if (!(await this.#index.catchUp({ kind, spans }))) break;
    }
    const alone = terms.map((term) => [term]);
    const lists = await this.#index.postings(kind, spans, alone, MAX_POSTINGS);
    const postings = new Map(terms.map((term, index) => [term, new Set(lists[index])]));
    const weights = new Map(terms.map((term, index) => [term, rarity(lists[index] ?? [], extent)]));
    const few = Math.min(MAX_POSTINGS - 1, Math.max(FEW, extent.count * RARE_SHARE));
    const rare = new Set(terms.filter((term) => (postings.get(term)?.size ?? 0) <= few));
    await this.#addConjunctions(kind, spans, postings, weights);
    const candidates = likeliest(postings, weights).slice(0, Math.max(count, MIN_CANDIDATES));
    const records = await loadAllowed(this.session, filter, candidates);
    return { matches: rank(records, weights).slice(0, count), weights, rare };
  }

  /** Whether each filter's rooms hold anything of its kind, in one cheap call. */
  async haveAny(filters: readonly MemoryFilter[]): Promise<boolean[]> {
    const found = await selectEach<{ index: number }>(
      this.session,
      filters.flatMap((filter, index) =>
        spansOf(filter).map(
          (span) => sql`SELECT CAST(${index} AS INTEGER) AS "index" FROM memories m
            WHERE ${inSpan(filter.kind, span)} ${bySeq(span, 'DESC')} LIMIT 1`,
        ),
      ),
    );
    return filters.map((_, position) => found.some(({ index }) => index === position));
  }

  /**
   * For each of `middles`, the run of five memories around it. A gap is one that the filter hides.
   * What is `known` to have passed the filter is not read again.
   */
  async surroundings(
    filter: MemoryFilter,
    middles: readonly MemoryRecord[],
    known: readonly MemoryRecord[],
  ): Promise<(MemoryRecord | undefined)[][]> {
    if (middles.length === 0) return [];
    const near = sql`SELECT "seq" FROM memories m WHERE m."roomId" = c."roomId" AND m."kind" = c."kind"`;
    const before = sql`${near} AND m."seq" < c."seq" ORDER BY m."seq" DESC LIMIT 1`;
    const after = sql`${near} AND m."seq" > c."seq" ORDER BY m."seq" LIMIT 1`;
    const rows = await select<Record<'a' | 'b' | 'c' | 'd' | 'e', number | null>>(
      this.session,
      sql`SELECT (${before} OFFSET 1) AS a, (${before}) AS b, c."seq" AS c, (${after}) AS d, (${after} OFFSET 1) AS e
        FROM memories c WHERE c."seq" IN (${joinSql(middles.map(({ seq }) => seq))})`,
    );
    const runs = rows.map(({ a, b, c, d, e }) => [a, b, c, d, e].map((seq) => seq ?? 0));
    const loaded = new Map(known.map((record) => [record.seq, record]));
    const missing = runs.flat().filter((seq) => !loaded.has(seq));
    for (const record of await loadAllowed(this.session, filter, missing)) loaded.set(record.seq, record);
    return runs.map((run) => run.map((seq) => loaded.get(seq)));
  }

  /** The spans that hold anything, and about how much. */
  async #survey(kind: string, all: readonly Span[]): Promise<{ spans: Span[]; extent: Extent }> {
    const rows = await selectEach<Extent & { index: number; oldest: number }>(
      this.session,
      all.map((span, index) => {
        const seqs = sql`SELECT "seq" FROM memories m WHERE ${inSpan(kind, span)}`;
        return sql`SELECT CAST(${index} AS INTEGER) AS "index", count(*) AS "count", min("seq") AS "first",
          max("seq") AS "last", (${seqs} ${bySeq(span, 'ASC')} LIMIT 1) AS "oldest"
          FROM (${seqs} ${bySeq(span, 'DESC')} LIMIT ${MAX_COUNTED}) AS newest`;
      }),
    );
    const filled = rows.filter(({ count }) => count > 0);
    const counts = filled.map(
      ({ count, first, last, oldest }) => (count * (last - oldest + 1)) / (last - first + 1),
    );
    return {
      spans: all.filter((_, position) => filled.some(({ index }) => index === position)),
      extent: {
        count: counts.reduce((sum, count) => sum + count, 0),
        first: Math.min(...filled.map(({ oldest }) => oldest)),
        last: Math.max(...filled.map(({ last }) => last)),
      },
    };
  }

  /** A common term's list is cut short, so memories that have several such terms are asked for by name. */
  async #addConjunctions(
    kind: string,
    spans: readonly Span[],
    postings: Map<string, Set<number>>,
    weights: ReadonlyMap<string, number>,
  ): Promise<void> {
    const byRarity = [...postings]
      .filter(([, seqs]) => seqs.size > 0)
      .sort(([a], [b]) => (weights.get(b) ?? 0) - (weights.get(a) ?? 0));
    const common = byRarity.filter(([, seqs]) => seqs.size >= MAX_POSTINGS).map(([term]) => term);
    const rarest = byRarity[0]?.[0] as string;
    const groups = [
      ...common.filter((term) => term !== rarest).map((term) => [rarest, term]),
      ...(common.length > 2 ? [common] : []),
    ].filter((_, index, each) => index < 2 || index === each.length - 1);
    const lists = await this.#index.postings(kind, spans, groups, MAX_POSTINGS);
    groups.forEach((terms, index) => {
      for (const term of terms) for (const seq of lists[index] ?? []) postings.get(term)?.add(seq);
    });
  }
}

/** Of a long text, the start and the end, where a question usually is. */
function queryTerms(text: string): string[] {
  const terms = [...new Set(termsOf(text))];
  terms.splice(MAX_QUERY_TERMS / 2, Math.max(0, terms.length - MAX_QUERY_TERMS));
  return terms;
}

/** Inverse document frequency. Where the list was cut short, it is judged by how densely it lies. */
function rarity(seqs: readonly number[], { count, first, last }: Extent): number {
  const covered =
    seqs.reduce((a, b) => Math.max(a, b), first) - seqs.reduce((a, b) => Math.min(a, b), last) + 1;
  const having = Math.min(
    count,
    seqs.length * (seqs.length < MAX_POSTINGS ? 1 : (last - first + 1) / covered),
  );
  return Math.log(1 + (count - having + 0.5) / (having + 0.5));
}

function likeliest(
  postings: ReadonlyMap<string, Set<number>>,
  weights: ReadonlyMap<string, number>,
): number[] {
  const sums = new Map<number, number>();
  for (const [term, seqs] of postings) {
    for (const seq of seqs) sums.set(seq, (sums.get(seq) ?? 0) + (weights.get(term) ?? 0));
  }
  const scored = Array.from(sums.keys(), (seq) => ({ seq, sum: sums.get(seq) ?? 0 }));
  return scored.sort((a, b) => b.sum - a.sum || b.seq - a.seq).map(({ seq }) => seq);
}

function rank(records: readonly MemoryRecord[], weights: ReadonlyMap<string, number>): KeywordMatch[] {
  const texts = records.map((record) => ({
    record,
    terms: termsOfMemory(record.memory),
  }));
  const meanLength = texts.reduce((sum, { terms }) => sum + terms.length, 0) / texts.length;
  return texts
    .map(({ record, terms }) => {
      const hits = terms.filter((term) => weights.has(term));
      const shared = [...weights.keys()].filter((term) => hits.includes(term));
      let score = 0;
      for (const term of shared) {
        const frequency = hits.filter((each) => each === term).length;
        score += termScore(weights.get(term) ?? 0, frequency, terms.length / meanLength);
      }
      return { ...record, score, shared };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || b.seq - a.seq);
}
