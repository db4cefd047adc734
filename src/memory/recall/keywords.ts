import { setImmediate as nextTurn } from 'node:timers/promises';
import { HOUR_MS } from '../../core/clock.js';
import type { MemoryFilter } from '../../store/memory-filter.js';
import type { MemoryRecord } from '../../store/memory-rows.js';
import { type KeywordResult, type SearchRepository, termScore } from '../../store/search.js';
import { wordsOf } from '../../store/search-index.js';
import { termsOf } from '../../store/terms.js';

const MATCHES = 40;
/** Each costs four more rows, and a prompt has room for few such runs. */
const MATCHES_IN_CONTEXT = 16;
/** What scores below this share of the best is noise. */
const LEAST_SHARE = 0.25;

/** How much a message's words count for the one that is so many places later. An answer follows its question. */
const NEIGHBOURS = new Map([
  [-2, 0.125],
  [-1, 0.25],
  [0, 1],
  [1, 0.5],
  [2, 0.25],
]);
/** Messages further apart belong to different conversations. */
const SAME_CONVERSATION_MS = 6 * HOUR_MS;
/** A question that names someone, or a month, is mostly about what they said, or what was said then. */
const NAMED_FACTOR = 1.5;
const MONTHS = termsOf(
  'January February March April May June July August September October November December',
);

/** They help to rank, but to share one is no sign of sharing a subject. */
const SMALL_TALK = new Set(
  termsOf(
    `good great nice cool fine morning evening night today tonight day bye goodbye lol haha wow sure sorry really
    well right maybe like know think tell say said get got go going want need see make one thing something anything
    anyone everyone let still now`,
  ),
);

/** Whether a text says anything that could be looked up. */
export function hasSubject(text: string): boolean {
  return termsOf(text).some((term) => !SMALL_TALK.has(term));
}

/** The relevant memories, best first. */
export async function byKeywords(
  search: SearchRepository,
  text: string,
  filter: MemoryFilter,
): Promise<MemoryRecord[]> {
  const matches = relevant(await search.search(text, filter, MATCHES));
  return best(matches.map((record) => ({ record, score: record.score })));
}

/** The same for chat, where the answer often has none of the words of the question before it. */
export async function byKeywordsInContext(
  search: SearchRepository,
  text: string,
  filter: MemoryFilter,
): Promise<MemoryRecord[]> {
  const result = await search.search(text, filter, MATCHES);
  // SQLite works on this thread, so other work is let in between the steps.
  if (result.matches.length > 0) await nextTurn();
  const matches = relevant(result);
  const runs = await search.surroundings(filter, matches.slice(0, MATCHES_IN_CONTEXT), matches);
  const passages = passagesIn([...runs, ...matches.slice(MATCHES_IN_CONTEXT).map((match) => [match])]);
  const meanLength = passages.reduce((sum, { terms }) => sum + terms.length, 0) / passages.length || 1;
  return best(
    passages.map((each) => ({ record: each.record, score: scoreOf(each, result.weights, meanLength) })),
  );
}

/** One shared term is enough only if it is rare, or is all that was asked. */
function relevant({ matches, weights, rare }: KeywordResult): KeywordResult['matches'] {
  const asked = [...weights.keys()].filter((term) => !SMALL_TALK.has(term));
  return matches.filter((match) => {
    const shared = match.shared.filter((term) => !SMALL_TALK.has(term));
    return shared.length >= Math.min(2, Math.max(1, asked.length)) || shared.some((term) => rare.has(term));
  });
}

function best(scored: readonly { record: MemoryRecord; score: number }[]): MemoryRecord[] {
  const sorted = scored.toSorted((a, b) => b.score - a.score || b.record.seq - a.record.seq);
  const least = (sorted[0]?.score ?? 0) * LEAST_SHARE;
  return sorted.filter(({ score }) => score > least).map(({ record }) => record);
}

interface Passage {
  record: MemoryRecord;
  terms: string[];
  /** Itself and its neighbours, each with how much it counts. */
  context: Map<Passage, number>;
}

function passagesIn(runs: readonly (MemoryRecord | undefined)[][]): Passage[] {
  const passages = new Map<number, Passage>();
  const passageOf = (record: MemoryRecord): Passage => {
    const passage = passages.get(record.seq) ?? {
      record,
      terms: termsOf(wordsOf(record.memory.content)),
      context: new Map(),
    };
    passages.set(record.seq, passage);
    return passage;
  };
  for (const run of runs) {
    run.forEach((record, place) => {
      for (const [distance, share] of NEIGHBOURS) {
        const other = run[place - distance];
        if (
          record &&
          other &&
          Math.abs(record.memory.createdAt - other.memory.createdAt) < SAME_CONVERSATION_MS
        ) {
          passageOf(record).context.set(passageOf(other), share);
        }
      }
    });
  }
  return [...passages.values()];
}

function scoreOf(
  { record, context }: Passage,
  weights: ReadonlyMap<string, number>,
  meanLength: number,
): number {
  const speaker = termsOf(record.memory.metadata?.entityName ?? '');
  const frequencies = new Map(speaker.map((term) => [term, 1]));
  let length = 0;
  let shares = 0;
  for (const [other, share] of context) {
    length += share * other.terms.length;
    shares += share;
    for (const term of other.terms) {
      if (weights.has(term)) frequencies.set(term, (frequencies.get(term) ?? 0) + share);
    }
  }
  let score = 0;
  for (const [term, frequency] of frequencies) {
    score += termScore(weights.get(term) ?? 0, frequency, length / shares / meanLength);
  }
  const month = MONTHS[new Date(record.memory.createdAt).getUTCMonth()] ?? '';
  const named = [speaker, [month]].filter((terms) => terms.some((term) => weights.has(term)));
  return score * NAMED_FACTOR ** named.length;
}
