import { readEnvironment } from '../app/environment.js';
import { TroupeError } from '../core/errors.js';
import { type Decision, decide, findByCode, UNKNOWN_CODE } from '../gateway/approvals/decide.js';
import { type CallDetails, type Details, type Held, textsOf } from '../gateway/approvals/held.js';
import { factsOf, headlineOf } from '../gateway/approvals/wording.js';
import type { Store } from '../store/index.js';
import { shellUser } from './actor.js';
import { withLiveStore } from './live-store.js';
import { printJson } from './printing.js';

const USAGE = 'troupe approvals approve CODE, reject CODE, or edit CODE "new text, or arguments as JSON"';
const HINTS: Partial<Record<Held['state'], string>> = {
  waiting: `Then: ${USAGE}`,
  approved: 'To take an approved post back: troupe approvals reject CODE',
};

interface Request {
  action: string;
  code?: string;
  edit?: string;
  json?: boolean;
}

/** Works while the gateway runs, which acts on a decision within seconds. */
export async function approvals({ action, code = '', edit, json }: Request): Promise<number> {
  const isKnown = ['approve', 'reject', 'edit'].includes(action) && code !== '';
  if (action !== 'list' && !(isKnown && (action === 'edit') === (edit !== undefined)))
    throw new TroupeError('USAGE', `Use: ${USAGE}`);
  const environment = readEnvironment({});
  return withLiveStore(environment, async (store) => {
    if (action === 'list') return list(store, json);
    const choice = action === 'reject' ? 'reject' : 'approve';
    return take(store, code, { choice, edit, by: 'command line', actor: shellUser() });
  });
}

async function list(store: Store, json: boolean | undefined): Promise<number> {
  const open = await store.approvals.open<Details>();
  const current = [
    ...open.filter(({ state, expiresAt }) => state === 'draft' || expiresAt > Date.now()),
    ...(await store.approvals.approvedPosts<Details>()).sort((a, b) => a.dueAt - b.dueAt),
  ];
  if (json) printJson(current.map(outline));
  else process.stdout.write(`${describe(current)}\n`);
  return 0;
}

async function take(store: Store, code: string, decision: Decision): Promise<number> {
  const outcome = await store.transaction(async (tx) => {
    const held = await findByCode(tx, code);
    return held && decide(tx, held, decision, Date.now());
  });
  (outcome?.isTaken ? process.stdout : process.stderr).write(`${outcome?.answer ?? UNKNOWN_CODE}\n`);
  return outcome?.isTaken ? 0 : 1;
}

interface Outline extends Pick<Details, 'kind' | 'agentName' | 'source' | 'chat' | 'asked'> {
  code: string;
  state: 'waiting' | 'approved' | 'draft';
  call?: CallDetails['call'];
  /** As in the admin API: a message, or the posts of a thread. Empty for a call. */
  texts: string[];
  expiresAt?: number;
  notBefore?: number;
}

function outline({ code, state, expiresAt, dueAt, details }: Held): Outline {
  const { kind, agentName, source, chat, asked } = details;
  const what = details.kind === 'call' ? { call: details.call, texts: [] } : { texts: textsOf(details) };
  const when = state === 'approved' ? { notBefore: dueAt } : { expiresAt };
  return { code, state: state as Outline['state'], kind, agentName, source, chat, asked, ...what, ...when };
}

function describe(found: readonly Held[]): string {
  if (found.length === 0) return 'Nothing is waiting.';
  const entries = found.map((held) => [headlineOf(held), ...factsOf(held)].join('\n  '));
  const hints = new Set(found.flatMap(({ state }) => HINTS[state] ?? []));
  return [...entries, ...hints].join('\n\n');
}
