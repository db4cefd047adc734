import { readDotenv } from '../config/dotenv.js';
import { systemClock } from '../core/clock.js';
import { TroupeError } from '../core/errors.js';
import { pathsOrDefault } from './character-paths.js';
import { withStdoutDiverted } from './check.js';
import { type DoctorFinding, examine } from './doctor/examine.js';
import { jsonOf } from './printing.js';

const LEVEL_WIDTH = 9;
const SUBJECT_WIDTH = 10;

/** `troupe doctor`: tries everything that is configured, and changes nothing. */
export async function doctor(files: readonly string[], { json }: { json?: boolean }): Promise<number> {
  const findings = await withStdoutDiverted(() => examineHere(files));
  const ok = findings.every(({ level }) => level !== 'error');
  process.stdout.write(`${json ? jsonOf({ ok, findings }) : describe(findings)}\n`);
  return ok ? 0 : 1;
}

async function examineHere(files: readonly string[]): Promise<DoctorFinding[]> {
  let dotenv: Record<string, string>;
  try {
    dotenv = readDotenv('.env');
  } catch (error) {
    if (!(error instanceof TroupeError)) throw error;
    return [{ subject: 'files', level: 'error', message: error.message, settings: [] }];
  }
  // A copy, because loading a plugin adds `.env` to the real one.
  return examine({ paths: pathsOrDefault(files), env: { ...process.env }, dotenv, clock: systemClock });
}

/** What several characters share is said once, under all of their names. */
function describe(findings: readonly DoctorFinding[]): string {
  const sharers = new Map<string, Set<string | undefined>>();
  for (const finding of findings) {
    const lines = linesOf(finding);
    sharers.set(lines, (sharers.get(lines) ?? new Set<string | undefined>()).add(finding.character));
  }
  const sections = new Map<string, string[]>();
  for (const [lines, names] of sharers) {
    const title = [...names].map((name) => name ?? 'Installation').join(', ');
    sections.set(title, [...(sections.get(title) ?? []), lines]);
  }
  const count = (level: DoctorFinding['level']): string => {
    const amount = new Set(findings.filter((each) => each.level === level).map(linesOf)).size;
    return `${amount} ${level}${amount === 1 ? '' : 's'}`;
  };
  const paragraphs = [...sections].map(([title, entries]) => [title, ...entries].join('\n'));
  return [...paragraphs, `${count('error')}, ${count('warning')}.`].join('\n\n');
}

function linesOf({ level, subject, message, inviteLink, settings }: DoctorFinding): string {
  const head = `  ${level.padEnd(LEVEL_WIDTH)}${subject.padEnd(SUBJECT_WIDTH)}`;
  const places = level === 'ok' || settings.length === 0 ? undefined : `See ${settings.join(', ')}.`;
  return head + [message, inviteLink, places].filter(Boolean).join(`\n${' '.repeat(head.length)}`);
}
