import { stemmer } from 'stemmer';
import { IRREGULAR_FORMS } from './irregular-forms.js';

// The stored index is made of these terms. A change to them needs a migration that blanks it.

/** The rest of a longer text is not searched. */
export const MAX_INDEXED_CHARS = 8000;
const MAX_CACHED_WORDS = 50_000;

/** Scripts that put no space between a word and the next, or between a word and its particles. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const RUNS = new RegExp(String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])+`, 'gu');
const BEYOND_ASCII = /\P{ASCII}/u;
const ASCII_WORDS = /[a-z0-9]+/g;
const HAN = /\p{sc=Han}/u;
const ONLY_HIRAGANA = /^\p{sc=Hiragana}+$/u;
const ACCENTS = /[\u0300-\u036f]/g;
const CONTRACTION = /\b(?:\w+n['’]t)\b|(?<=\p{L})['’](?:s|d|m|ll|re|ve)\b/gu;

const STOP_WORDS = new Set(
  `a about after again all also am an and any are as at be because been before being both but by can could did do
  does doing during each for from had has have having he hello her here hers herself hey hi him himself his how i
  if in into is it its itself just me more most much my myself no nor not of off oh ok okay on once only or other
  our ours out over own please same she should so some such than thank thanks that the their theirs them themselves
  then there these they this those through to too until up us very was we were what when where which while who whom
  whose why will with would yeah yes you your yours yourself
  的 了 是 在 我 你 他 她 它 们 們 吗 嗎 呢 吧 啊 么 麼 这 這 那 有 和 不 也 就 都 什 哪 何 私
  什么 什麼 怎么 怎麼 我们 我們 你们 你們 这个 這個 那个 那個 你好 谢谢 謝謝`.split(/\s+/),
);

const stems = new Map<string, string>();

/** A text's search terms, in order and with repeats. They are the same on both databases. */
export function termsOf(text: string): string[] {
  const plain = text.slice(0, MAX_INDEXED_CHARS).normalize('NFKC').toLowerCase().replace(CONTRACTION, '');
  const terms: string[] = [];
  // The same result as below, several times faster.
  if (!BEYOND_ASCII.test(plain)) {
    for (const word of plain.match(ASCII_WORDS) ?? []) if (!STOP_WORDS.has(word)) terms.push(stemOf(word));
    return terms;
  }
  for (const [run, unspaced] of plain.matchAll(RUNS)) {
    if (unspaced) terms.push(...piecesOf(run).filter((piece) => !STOP_WORDS.has(piece)));
    else if (!STOP_WORDS.has(run)) terms.push(stemOf(run));
  }
  return terms;
}

function stemOf(word: string): string {
  let stem = stems.get(word);
  if (stem === undefined) {
    stem = stemmer(IRREGULAR_FORMS.get(word) ?? word.normalize('NFD').replace(ACCENTS, ''));
    if (stems.size >= MAX_CACHED_WORDS) stems.clear();
    stems.set(word, stem);
  }
  return stem;
}

/** Overlapping pairs need no dictionary. One Han character can be a word, so each also counts alone. */
function piecesOf(run: string): string[] {
  const characters = [...run];
  if (characters.length === 1) return ONLY_HIRAGANA.test(run) ? [] : characters;
  const pairs = characters.slice(1).map((character, index) => characters[index] + character);
  // Beside other Japanese script, hiragana is mostly grammar.
  const words = ONLY_HIRAGANA.test(run) ? pairs : pairs.filter((pair) => !ONLY_HIRAGANA.test(pair));
  return [...words, ...characters.filter((character) => HAN.test(character))];
}
