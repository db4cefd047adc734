import { join, resolve, sep } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { Settings } from '../config/settings.js';
import { systemClock } from '../core/clock.js';
import { describeError } from '../core/errors.js';
import { silentLogger } from '../core/logger.js';
import { packageRoot } from '../core/package.js';
import { Secrets } from '../core/secrets.js';
import { issueOperatorCode } from '../gateway/operators/code.js';
import { openStore } from '../store/index.js';
import { refuseOlder } from '../store/inspect.js';
import { shellUser } from './actor.js';
import { settingsOf } from './init/credentials.js';
import { writeAll } from './init/files.js';
import { Cancelled, type InitOptions, type Interview, unattended } from './init/interview.js';
import { makePlan, type Plan } from './init/plan.js';
import { shellWord, UNIT_FILE, unitCommands } from './init/systemd.js';
import { aboutCode } from './operators.js';
import { INTERRUPTED } from './signals.js';

interface Shell extends Pick<Interview, 'folder' | 'env' | 'clock'> {
  input: Readable & { isTTY?: boolean };
  output: Writable & { isTTY?: boolean };
}

function ownShell(): Shell {
  return {
    folder: process.cwd(),
    env: { ...process.env },
    input: process.stdin,
    output: process.stdout,
    clock: systemClock,
  };
}

/** `troupe init`: asks everything first, and only then writes. */
export async function init(
  options: InitOptions,
  { input, output, ...shell }: Shell = ownShell(),
): Promise<number> {
  const ask =
    input.isTTY && output.isTTY
      ? (await import('./init/terminal.js')).atTerminal(input, output)
      : unattended(output);
  const interview = { ...shell, options, ask };
  let plan: Plan;
  try {
    plan = await makePlan(interview);
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    ask.show('Cancelled. Nothing was written.');
    return INTERRUPTED;
  }
  // With a listener, a Ctrl-C cannot end the process between one file and the next.
  const holdOn = (): void => {};
  process.on('SIGINT', holdOn);
  try {
    writeAll(shell.folder, plan.files);
  } finally {
    process.off('SIGINT', holdOn);
  }
  ask.say(`Wrote ${plan.files.map(({ path }) => path).join(', ')}.`, 'ok');
  warnOfOverrides(interview, plan);
  const code = plan.hasDirectChats ? await makeCode(interview, plan) : undefined;
  ask.show(nextSteps(interview, plan, code));
  return 0;
}

function warnOfOverrides({ env, ask }: Interview, { values, character }: Plan): void {
  const settings = new Settings({ env, dotenv: values, character, secrets: new Secrets() });
  for (const [name, value] of Object.entries(values)) {
    if (settings.isFromCharacter(name) || settings.raw(name) !== value)
      ask.say(`${settings.sourceOf(name)} outranks .env. Remove it before you start.`, 'warning');
  }
}

async function makeCode({ ask, folder, clock }: Interview, { values }: Plan): Promise<string | undefined> {
  const secrets = new Secrets();
  const settings = settingsOf(values, secrets);
  const url = settings.get('DATABASE_URL');
  const location = url ? { url } : { dataDir: resolve(folder, settings.get('TROUPE_DATA_DIR')) };
  try {
    await refuseOlder(location);
    const store = await openStore(location, silentLogger());
    return await issueOperatorCode(store, shellUser(), clock.now()).finally(() => store.close());
  } catch (error) {
    ask.say(
      `No operator code was made. ${secrets.redact(describeError(error))} Once the bot has started, run "troupe operators code".`,
      'warning',
    );
    return undefined;
  }
}

function nextSteps({ folder, options, ask }: Interview, plan: Plan, code: string | undefined): string {
  const file = shellWord(plan.characterPath);
  const hasUnit = plan.files.some(({ path }) => path === UNIT_FILE);
  if (hasUnit && packageRoot.includes(`${sep}_npx${sep}`))
    ask.say(
      `${UNIT_FILE} runs Troupe from npx's cache, which may be emptied. Install it, and mend ExecStart.`,
      'warning',
    );
  const service = hasUnit ? unitCommands(join(folder, UNIT_FILE)).join('\n  ') : undefined;
  const steps = [
    ...plan.inviteLinks.map((link) => `Add the bot to your server:\n\n  ${link}`),
    ...(options.check === false
      ? [`Try the credentials, which also shows any invite link:\n\n  troupe doctor ${file}`]
      : []),
    `Start it:\n\n  troupe start ${file}${service ? `\n\n   Or as a service, which outlives this terminal:\n\n  ${service}` : ''}`,
    ...(code ? [aboutCode(code)] : []),
  ];
  const numbered = steps.map((step, index) => `${index + 1}. ${step}`);
  return ['Next:', ...numbered, `If it keeps silent, run: troupe doctor ${file}`].join('\n\n');
}
