import { idFor } from '../../core/ids.js';
import { isStoreOutage } from '../../store/index.js';
import type { StoredRoom } from '../../store/rooms.js';
import type { GatewayAgent, GatewayContext } from '../context.js';
import { alertOperators } from '../outbound/alerts.js';
import { compose, enqueue } from '../outbound/compose.js';
import type { Wait } from '../schedules/pace.js';
import { queuePost } from '../schedules/publish.js';
import { settle } from './decide.js';
import type { Details, Held, MessageDetails } from './held.js';
import { delayIfEarly } from './line.js';
import { buttonsFor } from './operators.js';
import { delayOf, headlineOf, requestOf } from './wording.js';

interface Hindrance {
  wait?: Wait;
  refusal?: string;
}

/** Announces, expires, releases and deletes approvals as they fall due. Any number of nodes may. Never rejects. */
export async function tendApprovals(
  context: GatewayContext,
  agents: readonly GatewayAgent[],
  stopping: AbortSignal,
): Promise<void> {
  const report = (error: unknown): void => {
    // The gateway's sweep reports an outage.
    if (!isStoreOutage(error) && !stopping.aborted)
      context.logger.error({ err: error }, 'Could not see to an approval; trying again');
  };
  const due = await context.store.approvals.due<Details>(context.clock.now()).catch(report);
  for (const held of due ?? []) if (!stopping.aborted) await tend(context, agents, held).catch(report);
}

async function tend(context: GatewayContext, agents: readonly GatewayAgent[], held: Held): Promise<void> {
  const { store, clock } = context;
  const { state, details } = held;
  const isToSend = state === 'approved' && details.kind === 'message';
  const room = state === 'waiting' || isToSend ? await store.rooms.get(held.roomId) : undefined;
  if (!room) return store.approvals.remove(held.id);
  if (state === 'waiting' && held.expiresAt <= clock.now()) {
    await store.transaction((tx) => settle(tx, held, 'expired', clock.now()));
    return context.wake([{ roomId: room.id, accountId: room.accountId }]);
  }
  const agent = agents.find(({ responder }) => responder.agentId === held.agentId);
  // It is left to a process that serves the room, or until this one has connected.
  if (!agent?.handlers.get(room.source, room.accountId)) return;
  if (isToSend) return release(context, agent, room, held, details);
  const request = { summary: `${headlineOf(held)} "troupe approvals" shows it`, buttons: buttonsFor(held) };
  await alertOperators(context, agent, idFor(held.id, 'request'), requestOf(held), request);
  await store.approvals.change(held, { dueAt: held.expiresAt });
}

async function release(
  context: GatewayContext,
  agent: GatewayAgent,
  room: StoredRoom,
  held: Held,
  { content, posts, isNotice, pointer, target }: MessageDetails,
): Promise<void> {
  const { id, turnId, code } = held;
  const account = context.accounts().find((each) => each.id === room.accountId);
  // The guards and the check for repeats apply as they stand now.
  const { wait, refusal } = await context.store.transaction(async (tx): Promise<Hindrance> => {
    const now = context.clock.now();
    const wait = posts && account && (await delayIfEarly(tx, account, held, now));
    if (wait || !(await settle(tx, held, 'released', now))) return { wait };
    if (posts && account) {
      const post = { id, account, agent, texts: posts, attachments: content.attachments };
      const outcome = await queuePost(context, tx, { ...post, isScheduled: false, isApproved: true });
      return outcome.status === 'refused' ? { refusal: outcome.reason } : {};
    }
    const utterance = { id, agent, room, content, isNotice, turnId, pointer, target };
    const composed = compose(context, { ...utterance, isApproved: true });
    await enqueue(tx, composed, now);
    return composed.isWithheld ? { refusal: 'an output guard stopped it' } : {};
  });
  const tell = (what: string, text: string): Promise<void> =>
    alertOperators(context, agent, idFor(id, what), text);
  if (wait)
    return tell(
      'delay',
      `${code}: ${delayOf(wait.until)}, because ${wait.reason}. \`/reject ${code}\` takes it back.`,
    );
  if (refusal) await tell('refusal', `${code} was approved but not published: ${refusal}.`);
  context.wake([{ roomId: room.id, accountId: room.accountId }]);
}
