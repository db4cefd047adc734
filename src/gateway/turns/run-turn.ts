import { SECOND_MS } from '../../core/clock.js';
import { withDeadline } from '../../core/deadline.js';
import { describeError, TroupeError } from '../../core/errors.js';
import { idFor, type UUID } from '../../core/ids.js';
import type { Content, StoredMemory } from '../../core/memory.js';
import { BudgetError, chargeTo } from '../../core/meter.js';
import { ANSWERED } from '../../store/inbox.js';
import type { Repositories } from '../../store/index.js';
import type { TurnEnd } from '../../store/turns.js';
import { Suspension, suspendTurn } from '../approvals/calls.js';
import { attributionOf, noticeIdOf } from '../budgets/turns.js';
import { addressOf } from '../outbound/attempt.js';
import { compose, enqueue, removalOf } from '../outbound/compose.js';
import { isGuarded } from '../outbound/guard.js';
import { LiveReply } from '../outbound/live-reply.js';
import { showTyping } from '../outbound/typing.js';
import type { Outcome } from '../traces/reasons.js';
import { TurnRecorder } from '../traces/recorder.js';
import { ActiveTurn, REPLY_KEY, type RunScene, TurnErased, type TurnScene } from './active-turn.js';

/**
 * Runs a stored turn until it is done, has failed or waits for an approval. If it is interrupted instead, by `interrupt`, a
 * shutdown or the database, it is handed back unharmed to run again.
 */
export async function runTurn(given: TurnScene, interrupt: AbortController): Promise<void> {
  const recorder = new TurnRecorder(given);
  const scene = { ...given, recorder };
  const { hold, agent, stored, isRerun, deliver } = scene;
  const { store, clock } = hold.context;
  const endWithVisit = (): void => interrupt.abort(hold.signal.reason);
  hold.signal.addEventListener('abort', endWithVisit);
  let live: LiveReply | undefined;
  let turn: ActiveTurn | undefined;
  try {
    hold.signal.throwIfAborted();
    await recorder.loadEarlierRuns();
    const records = await store.messages.byIds(stored.claim.memoryIds);
    if (records.length === 0) return await endTurn(scene, 'stopped', 'deleted');
    const draftId = isRerun ? await store.outbox.openDraft(hold.room.id, stored.id) : undefined;
    const reply = new LiveReply({
      hold,
      agent,
      turnId: stored.id,
      pointer: stored.claim.pointer,
      draftId,
      deliver,
    });
    live = reply;
    const ms = agent.policy.turnTimeoutMs;
    const onExpiry = (): Error =>
      new TroupeError('TURN_TIMEOUT', `It took longer than TROUPE_TURN_TIMEOUT_SECONDS (${ms / SECOND_MS}).`);
    const answered = await withDeadline({ clock, ms, onExpiry, signal: interrupt.signal }, async (signal) => {
      const active = new ActiveTurn(scene, records, reply, signal, interrupt);
      turn = active;
      return { active, content: await respond(scene, active, reply) };
    });
    await finish(scene, answered.active, answered.content);
  } catch (error) {
    const wasInterrupted = hold.isInterruption(error) || error instanceof StopRequest;
    await turn?.abandon();
    await live?.handOver();
    if (interrupt.signal.reason instanceof Suspension)
      return await suspendTurn(scene, interrupt.signal.reason);
    if (!wasInterrupted && error instanceof BudgetError) return await endOverBudget(scene, error);
    if (error instanceof TurnErased) return await endTurn(scene, 'stopped', 'erased');
    if (!wasInterrupted) return await failTurn(scene, describeError(error));
    await hold.commit(async (tx) => {
      await tx.turns.mark(stored, 'paused');
      if (turn) await recorder.save(tx);
    });
    recorder.report({ state: 'pending' });
    if (!(error instanceof StopRequest)) throw error;
  } finally {
    hold.signal.removeEventListener('abort', endWithVisit);
  }
}

/** Aborts a turn for a `/stop` that waits in its room. */
export class StopRequest extends Error {
  override name = 'StopRequest';
}

async function respond(
  { hold, agent }: TurnScene,
  turn: ActiveTurn,
  live: LiveReply,
): Promise<Content | undefined> {
  const connector = agent.handlers.get(hold.room.source, hold.room.accountId)?.connector;
  const chat = addressOf(hold.room);
  const responded = new AbortController();
  const endSigns = (): void => responded.abort('responded');
  turn.signal.addEventListener('abort', endSigns, { once: true });
  if (connector && chat) {
    const isSureToSpeak = turn.occasion === 'addressed';
    const isTypingWanted = (): boolean => !live.isShowing && (isSureToSpeak || live.hasWords);
    void showTyping(hold, connector, chat, isTypingWanted, responded.signal);
    if (
      isSureToSpeak &&
      !turn.singleMessage &&
      !isGuarded(agent.policy.guard) &&
      agent.policy.streamsReplies
    ) {
      void live.grow(connector, chat, responded.signal);
    }
  }
  try {
    const attribution = { ...attributionOf(turn, 'reply'), onSettled: turn.notes.modelCall };
    return await chargeTo(attribution, () => agent.responder.respond(turn));
  } finally {
    endSigns();
  }
}

async function finish(scene: TurnScene, turn: ActiveTurn, content: Content | undefined): Promise<void> {
  const { hold, agent, stored, deliver } = scene;
  const replies = await turn.conclude(() => storeReply(scene, turn, content));
  deliver();
  const following = chargeTo(attributionOf(turn, 'background'), () =>
    agent.responder.afterTurn?.(turn, replies),
  );
  following?.catch((error: unknown) => {
    hold.context.logger.error({ err: error, turnId: stored.id }, 'The work that follows a turn failed');
  });
}

/** Ends the turn and queues its reply, in one transaction. Resolves to all that the turn has said. */
async function storeReply(
  scene: TurnScene,
  turn: ActiveTurn,
  content: Content | undefined,
): Promise<StoredMemory[]> {
  const { hold, stored } = scene;
  const composed = await turn.prepare(REPLY_KEY, content);
  const silence = turn.wasWithheld ? 'withheld by an output guard' : 'kept quiet';
  const outcome: Outcome =
    composed.memory || turn.said.length > 0 ? ANSWERED : turn.wasHeld ? 'held for approval' : silence;
  // The write that comes before a send takes the reply to the disk with it.
  const options = { isProvisional: composed.memory !== undefined && !composed.held };
  const isReplyKept = await hold.commit(async (tx) => {
    const now = hold.context.clock.now();
    if (!(await tx.turns.end(stored.id, 'done', now, undefined, turn.notes.record))) {
      if (await tx.turns.isErased(stored.id)) throw new TurnErased();
      return true;
    }
    await turn.notes.unquoteDeleted(tx);
    if (turn.hasJournal) await tx.turns.clearJournal(stored.id);
    // Nothing is left to settle when every question was deleted while the model worked.
    const isStillAsked = (await tx.inbox.settle(stored.claim.seqs, outcome, stored.id)) > 0;
    if (isStillAsked && (await enqueue(tx, composed, now))) return true;
    await sayLastWord(tx, scene, {});
    return false;
  }, options);
  turn.notes.report({ state: 'done', outcome });
  return composed.memory && isReplyKept ? [...turn.said, composed.memory] : turn.said;
}

/** Sets the turn's messages aside, where an operator can see them, and frees the room. */
export async function failTurn(scene: TurnScene | RunScene, why: string): Promise<void> {
  const { hold, agent, stored } = scene;
  const reason = hold.context.secrets.redact(why);
  hold.context.logger.error(
    { source: hold.room.source, roomId: hold.room.id, turnId: stored.id },
    `${agent.responder.name} could not answer: ${reason}`,
  );
  await endTurn(scene, 'failed', reason, isOwedNotice(scene) ? { text: agent.policy.notices.error } : {});
}

/** A spent limit is no failure: the messages stay as context, and there is nothing to retry. */
function endOverBudget(scene: RunScene, error: BudgetError): Promise<void> {
  scene.recorder.keptQuiet(error.message);
  const notice = { text: scene.agent.policy.notices.budget, id: noticeIdOf(error, scene.hold.room.id) };
  return endTurn(scene, 'stopped', 'over budget', isOwedNotice(scene) ? notice : {});
}

function isOwedNotice({ stored, hold }: TurnScene): boolean {
  return stored.claim.occasion === 'addressed' && hold.room.place?.kind !== 'public';
}

/** With no `id` it is the turn's own. */
interface Notice {
  text?: string;
  id?: UUID;
}

export async function endTurn(
  scene: TurnScene | RunScene,
  end: Exclude<TurnEnd, 'done'>,
  reason: string,
  notice: Notice = {},
): Promise<void> {
  const { hold, stored, deliver } = scene;
  const recorder = 'recorder' in scene ? scene.recorder : undefined;
  await hold.commit(async (tx) => {
    if (!(await tx.turns.end(stored.id, end, hold.context.clock.now(), reason, recorder?.record))) {
      if (await tx.turns.isErased(stored.id)) await sayLastWord(tx, scene, {});
      return;
    }
    await recorder?.unquoteDeleted(tx);
    // A failed turn keeps its journal, for an operator's retry to go on from.
    if (end === 'failed') await tx.inbox.fail(stored.claim.seqs, 'failed', stored.id);
    else {
      await tx.turns.clearJournal(stored.id);
      await tx.inbox.settle(stored.claim.seqs, reason, stored.id);
    }
    await sayLastWord(tx, scene, notice);
  });
  deliver();
  const standing = { state: end === 'failed' ? end : 'done', outcome: reason } as const;
  if (recorder) recorder.report(standing);
  else for (const _seq of stored.claim.seqs) hold.context.observers.decided(hold.room.source, standing);
}

/** Puts the notice in the place of the turn's draft, or takes the draft back if there is no notice. */
async function sayLastWord(
  tx: Repositories,
  { hold, agent, stored }: TurnScene,
  notice: Notice,
): Promise<void> {
  const draftId = await tx.outbox.openDraft(hold.room.id, stored.id);
  const draft = draftId && { id: draftId };
  const composed = compose(hold.context, {
    id: notice.id ?? idFor(stored.id, 'notice'),
    agent,
    room: hold.room,
    content: { text: notice.text ?? '' },
    isNotice: true,
    turnId: stored.id,
    pointer: stored.claim.pointer,
    draft,
  });
  const now = hold.context.clock.now();
  if ((await enqueue(tx, composed, now)) || !draft) return;
  // A retried turn has had its one notice.
  const removal = removalOf(draft, { roomId: hold.room.id, agentId: stored.agentId, turnId: stored.id });
  await enqueue(tx, { parts: [removal], draft }, now);
}
