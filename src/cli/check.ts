import { relative } from 'node:path';
import { reviewTools } from '../app/character-tools/review.js';
import {
  bringsTextModel,
  characterLoadOptions,
  loadPlugins,
  type Surroundings,
} from '../app/plugin-loading.js';
import { worstFirst } from '../character/finding.js';
import { tryLoadCharacters } from '../character/load.js';
import { agentIdOf } from '../character/parse.js';
import { platformsToJoin, reviewCharacter } from '../character/review.js';
import type { Finding, LoadedCharacter } from '../character/types.js';
import { readDotenv } from '../config/dotenv.js';
import { Settings } from '../config/settings.js';
import { systemClock } from '../core/clock.js';
import { TroupeError } from '../core/errors.js';
import { silentLogger } from '../core/logger.js';
import { Secrets } from '../core/secrets.js';
import { reviewPlugin } from './check-plugins.js';
import { jsonOf } from './printing.js';

interface CheckOptions {
  json?: boolean;
  /** Warnings fail the check too. */
  strict?: boolean;
}

interface CharacterReport {
  name: string;
  id: string;
  file: string;
  platforms: string[];
  findings: Finding[];
}

interface Report {
  /** What could not be loaded at all. */
  errors: { code: string; message: string }[];
  characters: CharacterReport[];
}

const LABEL_WIDTH = 10;

/** `troupe check`: says what start-up would make of these files here, without contacting anything. */
export async function check(files: string[], options: CheckOptions): Promise<number> {
  const secrets = new Secrets();
  const report = await withStdoutDiverted(() => examine(files, secrets));
  const levels = report.characters.flatMap(({ findings }) => findings.map(({ level }) => level));
  const errors = report.errors.length + levels.filter((level) => level === 'error').length;
  const warnings = levels.filter((level) => level === 'warning').length;
  const ok = errors === 0 && !(options.strict && warnings > 0);
  const text = options.json
    ? jsonOf({ ok, ...report })
    : [...paragraphsOf(report), verdict(errors, warnings, ok)].join('\n\n');
  process.stdout.write(`${secrets.redact(text)}\n`);
  return ok ? 0 : 1;
}

async function examine(files: string[], secrets: Secrets): Promise<Report> {
  const failures: TroupeError[] = [];
  let dotenv: Record<string, string> = {};
  try {
    dotenv = readDotenv('.env');
  } catch (error) {
    if (!(error instanceof TroupeError)) throw error;
    failures.push(error);
  }
  // A copy, because loading a plugin adds `.env` to the real one.
  const sources = { env: { ...process.env }, dotenv, secrets };
  const shared = new Settings(sources);
  const surroundings = { dotenv, secrets, clock: systemClock, logger: silentLogger() };
  const result = await tryLoadCharacters(files, characterLoadOptions(surroundings));
  const characters: CharacterReport[] = [];
  for (const loaded of result.loaded) {
    characters.push(
      await reportOn(loaded, new Settings({ ...sources, character: loaded.character }), shared, surroundings),
    );
  }
  const errors = [...failures, ...result.failures].map(({ code, message }) => ({ code, message }));
  // A character's own value can hide a bad one that the process itself still reads.
  const reported = new Set(characters.flatMap(({ findings }) => findings.map(({ message }) => message)));
  for (const message of shared.problems()) {
    if (!reported.has(message)) errors.push({ code: 'SETTING_INVALID', message });
  }
  return { errors, characters };
}

async function reportOn(
  loaded: LoadedCharacter,
  settings: Settings,
  operator: Settings,
  surroundings: Surroundings,
): Promise<CharacterReport> {
  const { character, file } = loaded;
  const { plugins, findings } = await loadPlugins(character, surroundings, file);
  const hasModelPlugin = bringsTextModel(plugins);
  const isReadable = [...settings.problems(), ...operator.problems()].length === 0;
  return {
    name: character.name,
    id: agentIdOf(character),
    file,
    platforms: platformsToJoin(character, settings),
    findings: worstFirst([
      ...reviewCharacter(loaded, settings, { hasModelPlugin }),
      ...findings,
      ...plugins.map((plugin) => reviewPlugin(plugin, settings)),
      ...(isReadable ? await reviewTools({ character, settings, operator }) : []),
    ]),
  };
}

/** What a plugin prints while it loads would spoil the report, and above all its JSON. */
export async function withStdoutDiverted<Result>(work: () => Promise<Result>): Promise<Result> {
  const { write } = process.stdout;
  process.stdout.write = process.stderr.write.bind(process.stderr);
  try {
    return await work();
  } finally {
    process.stdout.write = write;
  }
}

function paragraphsOf({ errors, characters }: Report): string[] {
  const line = ({ level, kind, message }: Finding): string =>
    `  ${(level === 'info' ? kind : level).padEnd(LABEL_WIDTH)}${message}`;
  return [
    ...characters.map(({ name, file, findings }) =>
      [`${name} (${shortest(file)})`, ...findings.map(line)].join('\n'),
    ),
    ...errors.map(({ message }) => `error: ${message}`),
  ];
}

function shortest(file: string): string {
  const nearby = relative('.', file);
  return nearby.startsWith('..') ? file : nearby;
}

function verdict(errors: number, warnings: number, ok: boolean): string {
  const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`;
  const tally = `${count(errors, 'error')}, ${count(warnings, 'warning')}.`;
  if (errors > 0) return `Would not start: ${tally}`;
  return `Would start: ${tally}${ok ? '' : ' With --strict, a warning fails the check.'}`;
}
