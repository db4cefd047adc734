import { type Environment, readEnvironment } from '../app/environment.js';
import { canonicalKey } from '../config/rooms.js';
import { entityIdOf } from '../connectors/translate.js';
import { TroupeError } from '../core/errors.js';
import type { UUID } from '../core/ids.js';
import { issueOperatorCode, OPERATOR_CODE_MINUTES } from '../gateway/operators/code.js';
import type { Store } from '../store/index.js';
import { OperatorRepository } from '../store/operators.js';
import { shellUser } from './actor.js';
import { withLiveStore } from './live-store.js';
import { jsonOf, utcTime } from './printing.js';

const USAGE = 'Run troupe operators, troupe operators code, or troupe operators remove telegram:123456789.';

interface Request {
  action: string;
  person?: string;
  json?: boolean;
}

/** Works while the gateway runs, which follows a change within seconds. */
export async function operators({ action, person, json }: Request): Promise<number> {
  if (!['list', 'code', 'remove'].includes(action) || (action === 'remove') !== (person !== undefined))
    throw new TroupeError('USAGE', USAGE);
  const environment = readEnvironment({});
  return withLiveStore(environment, async (store) => {
    if (person !== undefined) print(await remove(store, environment, canonicalKey(person)));
    else if (action === 'code') print(aboutCode(await issueOperatorCode(store, shellUser(), Date.now())));
    else print(await list(store, environment, json));
    return 0;
  });
}

export function aboutCode(code: string): string {
  return `Send the bot this code in a direct chat to become its operator. It works once, within ${OPERATOR_CODE_MINUTES} minutes.\n\n  ${code}`;
}

function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

function configured({ settings }: Environment): string[] {
  return settings.get('TROUPE_OPERATORS').map(canonicalKey);
}

async function list(store: Store, environment: Environment, json: boolean | undefined): Promise<string> {
  const appointed = await new OperatorRepository(store.session).list();
  const all: { person: string; by: 'setting' | 'code'; since?: number }[] = [
    ...configured(environment).map((person) => ({ person, by: 'setting' as const })),
    ...appointed.map(({ person, createdAt }) => ({
      person,
      by: 'code' as const,
      since: createdAt.getTime(),
    })),
  ];
  const named = await Promise.all(
    all.map(async (each) => ({ ...each, name: await store.entities.displayName(idOf(each.person)) })),
  );
  if (json) return jsonOf(named);
  if (named.length === 0) return 'There is no operator. To become one: troupe operators code';
  const setting = environment.settings.sourceOf('TROUPE_OPERATORS');
  return named
    .map(({ person, name, since }) =>
      // People choose their names, and must not be able to drive the terminal.
      [person, name?.replace(/\p{C}/gu, ' '), since ? `by a code, ${utcTime(since)}` : setting]
        .filter(Boolean)
        .join('  '),
    )
    .join('\n');
}

function idOf(person: string): UUID {
  const [source = '', id = ''] = person.split(/:(.*)/);
  return entityIdOf(source, id);
}

async function remove(store: Store, environment: Environment, person: string): Promise<string> {
  const isRemoved = await store.transaction(async (tx) => {
    if (!(await new OperatorRepository(tx.session).remove(person))) return false;
    const entry = { by: shellUser(), action: 'operator.remove', targetPersonId: idOf(person) };
    await tx.audit.record({ ...entry, outcome: 'done' }, Date.now());
    return true;
  });
  if (configured(environment).includes(person)) {
    const setting = environment.settings.sourceOf('TROUPE_OPERATORS');
    throw new TroupeError(
      'OPERATOR_CONFIGURED',
      `${person} is named by ${setting}. Take it out there, and restart.`,
    );
  }
  if (isRemoved) return `${person} is no longer an operator.`;
  throw new TroupeError(
    'UNKNOWN_OPERATOR',
    `No code made ${person} an operator. "troupe operators" lists them.`,
  );
}
