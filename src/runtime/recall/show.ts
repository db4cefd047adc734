import type { UUID } from '../../core/ids.js';
import type { TurnNotes } from '../../core/turn-notes.js';
import { cut } from '../../format/documents/passages.js';
import type { MemoryRecord } from '../../store/memory-rows.js';
import { wordsOf } from '../../store/search-index.js';
import { MAX_INDEXED_CHARS, termsOf } from '../../store/terms.js';
import { clip, inert, tag } from '../quoting.js';

const MAX_LINE_CHARS = 600;
const MAX_NAME_CHARS = 40;
const DATE_CHARS = 'YYYY-MM-DD'.length;
/** Facts come first, but leave the rest of the budget to messages. */
const FACTS_SHARE = 1 / 3;

const ABOUT_DOCUMENTS = "From your operator's documents:";
const ABOUT_MEMORIES = 'Said earlier, and not checked. Your documents outrank it:';

/** The best passages that fit `maxChars`, markup included. Empty if there are none. */
export function showKnowledge(
  passages: readonly MemoryRecord[],
  maxChars: number,
  notes?: TurnNotes,
): string {
  const shown = distinct(passages, ({ memory }) => memory.content.text).map(({ memory }) => ({
    id: memory.id,
    text: tag('document', { source: memory.metadata?.source }, inert(memory.content.text)),
  }));
  const chosen = fitting(shown, maxChars - ABOUT_DOCUMENTS.length);
  for (const { id } of chosen) notes?.recalled('knowledge', id);
  return chosen.length > 0 ? [ABOUT_DOCUMENTS, ...chosen.map(({ text }) => text)].join('\n') : '';
}

export interface Memories {
  facts: readonly MemoryRecord[];
  messages: readonly MemoryRecord[];
  /** What was asked, which decides the part of a long message that is shown. */
  query: string;
  agentId: UUID;
}

interface Shown {
  id: UUID;
  text: string;
}

interface Line extends Shown {
  seq: number;
  date: string;
}

/** The best that fit `maxChars`, in the order they were said, under their dates. Empty if there are none. */
export function showMemories(
  { facts, messages, query, agentId }: Memories,
  maxChars: number,
  notes?: TurnNotes,
): string {
  const asked = new Set(termsOf(query));
  const linesOf = (records: readonly MemoryRecord[], label: (record: MemoryRecord) => string): Line[] => {
    const lines = records
      .filter(({ memory }) => wordsOf(memory.content).trim())
      .map((record) => ({
        id: record.memory.id,
        seq: record.seq,
        date: new Date(record.memory.createdAt).toISOString().slice(0, DATE_CHARS),
        text: inert(`${label(record)}: ${excerpt(wordsOf(record.memory.content), asked)}`),
      }));
    // The same words from the same person are shown once.
    return distinct(lines, ({ text }) => text);
  };
  const said = linesOf(messages, (record) =>
    record.memory.entityId === agentId ? '(you)' : nameIn(record) || 'someone',
  );
  const noted = linesOf(facts, (record) => (nameIn(record) ? `(noted of ${nameIn(record)})` : '(noted)'));
  const frameChars = byDate([]).length;
  const first = fitting(noted, maxChars * FACTS_SHARE - frameChars);
  const ranked = [...first, ...said, ...noted.filter((line) => !first.includes(line))];
  const chosen = fitting(ranked, maxChars - frameChars);
  for (const line of chosen) notes?.recalled(noted.includes(line) ? 'fact' : 'message', line.id);
  return chosen.length > 0 ? byDate(chosen) : '';
}

function byDate(lines: readonly Line[]): string {
  const days = new Map<string, string>();
  for (const { date, text } of lines.toSorted((a, b) => a.seq - b.seq)) {
    days.set(date, `${days.get(date) ?? `${date}\n`}${text}\n`);
  }
  return `${ABOUT_MEMORIES}\n${tag('recalled', {}, `\n${[...days.values()].join('')}`)}`;
}

function distinct<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  const seen = new Set<string>();
  return items.filter((item) => !seen.has(keyOf(item)) && seen.add(keyOf(item)));
}

/** Each takes a line, and so does each date. */
function fitting<Item extends Shown & { date?: string }>(ranked: readonly Item[], maxChars: number): Item[] {
  const dates = new Set<string | undefined>();
  let left = maxChars;
  return ranked.filter(({ text, date }) => {
    const chars = text.length + 1 + (date && !dates.has(date) ? date.length + 1 : 0);
    if (chars > left) return false;
    left -= chars;
    dates.add(date);
    return true;
  });
}

/** Without the marks by which it could pass for another speaker. */
function nameIn({ memory }: MemoryRecord): string {
  const name = String(memory.metadata?.entityName ?? '').replace(/[():\s\p{Cc}]+/gu, ' ');
  return clip(name.trim(), MAX_NAME_CHARS, '…');
}

/** On one line, so that nobody can write a line in another's name. */
function excerpt(text: string, asked: ReadonlySet<string>): string {
  const line = text
    .slice(0, MAX_INDEXED_CHARS)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  if (line.length <= MAX_LINE_CHARS) return line;
  const pieces = [...cut(line, MAX_LINE_CHARS)];
  const hits = pieces.map((piece) => new Set(termsOf(piece).filter((term) => asked.has(term))).size);
  const best = hits.indexOf(Math.max(...hits));
  return `${best > 0 ? '… ' : ''}${pieces[best]}${best < pieces.length - 1 ? ' …' : ''}`;
}
