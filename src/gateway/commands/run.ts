import { entityIdOf } from '../../connectors/translate.js';
import type { NewAuditEntry } from '../../core/audit.js';
import type { Rights } from '../../core/responder.js';
import type { PendingEvent, RoomRef } from '../../store/inbox.js';
import type { Repositories } from '../../store/index.js';
import type { GatewayAgent } from '../context.js';
import type { RoomScene } from '../dispatch/hold.js';
import type { CommandWork } from '../inbound/work.js';
import { compose, enqueue } from '../outbound/compose.js';
import { rightsOf } from '../routing/rights.js';
import { route } from '../routing/router.js';
import { Stances } from '../routing/stances.js';
import type { TurnLimit } from '../routing/turn-limit.js';
import {
  BEFORE_RESTORE,
  FROM_BOT,
  isBot,
  isListenOnly,
  isTooOld,
  LISTEN_ONLY,
  predatesRestore,
  TOO_OLD,
} from '../routing/verdict.js';
import { commandOutcome, type Outcome } from '../traces/reasons.js';
import type { TurnScene } from '../turns/active-turn.js';
import { pointerTo } from '../turns/plan.js';
import type { Command } from './command.js';
import { COMMANDS } from './index.js';
import { isWithinLimit, turnAway } from './limit.js';

/** A turn may be stopped by someone whom it answers, or by a moderator. */
export async function mayStop(
  { hold, agent, stored }: TurnScene,
  stop: PendingEvent<CommandWork>,
): Promise<boolean> {
  const { author } = stop.details;
  return (
    stored.claim.authors.some(({ id }) => id === author.id) || rightsOf(hold, agent, [author]).mayModerate()
  );
}

export async function runCommand(
  scene: RoomScene,
  event: PendingEvent<CommandWork>,
  stoppedTurn: boolean,
  limit: TurnLimit,
): Promise<void> {
  const { hold, place } = scene;
  const { context, room } = hold;
  const { name, author, isNative, replyHandle, hasMoved } = event.details;
  const agent = await agentFor(scene, event.details);
  const command = COMMANDS.find((candidate) => candidate.name === name);
  const obstacle = agent && command && obstacleTo(scene, event, agent, command);
  if (!agent || !command || obstacle) {
    const outcome = commandOutcome(obstacle ?? (agent ? 'unknown command' : 'access denied'), name);
    await hold.write((tx) => tx.inbox.settle([event.seq], outcome));
    return context.observers.decided(room.source, { state: 'done', outcome });
  }
  const pointer = isNative || hasMoved ? { replyHandle } : pointerTo(scene, event.nativeId, replyHandle);
  // Before the rights, which can cost a platform call. Turns are limited already, and so is stopping them.
  if (!stoppedTurn && !isWithinLimit({ ...scene, event }, agent, command, limit))
    return turnAway({ ...scene, event }, agent, pointer);
  const rights = rightsOf(hold, agent, [author]);
  const refusal = isListenOnly(scene, agent) ? 'I only listen here.' : await refusalOf(command, rights);
  const wakeAfterwards: RoomRef[] = [];
  const outcome = commandOutcome(refusal ? 'command refused' : 'command', name);
  const settle = (): Promise<void> =>
    hold.commit(async (tx) => {
      if ((await tx.inbox.settle([event.seq], outcome)) === 0) return;
      const audit = (entry?: Partial<NewAuditEntry>): Promise<void> =>
        record(tx, scene, event, command, entry);
      if (refusal && command.needs) await audit({ outcome: 'refused' });
      const call = {
        ...scene,
        tx,
        agent,
        event,
        isOperator: rights.isOperator,
        stoppedTurn,
        wakeAfterwards,
        audit,
      };
      const text = refusal ?? (await command.run(call));
      // In public every reply is billed, and one that always replies would keep this going for ever.
      if (place.kind === 'public' && !rights.isOperator) return;
      // An erasure that a restore undid is done again, and not announced again.
      if (predatesRestore(scene.account, event)) return;
      const answer = compose(context, {
        id: event.id,
        agent,
        room,
        content: { text },
        isNotice: true,
        pointer,
      });
      await enqueue(tx, answer, context.clock.now());
    });
  await (command.around && !refusal ? command.around({ ...scene, event }, settle) : settle());
  context.wake(wakeAfterwards);
  context.observers.decided(room.source, { state: 'done', outcome });
}

/** Why the command gets no answer at all, in the words that a message's verdict would have. */
function obstacleTo(
  scene: RoomScene,
  event: PendingEvent<CommandWork>,
  agent: GatewayAgent,
  command: Command,
): Outcome | undefined {
  // Only the person who ran a native command sees its answer, so that can be given where the bot only listens.
  if (!event.details.isNative && isListenOnly(scene, agent)) return LISTEN_ONLY;
  if (isBot(scene, event.details.author)) return FROM_BOT;
  if (command.isNeverStale) return undefined;
  if (predatesRestore(scene.account, event)) return BEFORE_RESTORE;
  return isTooOld(scene.hold, agent, event) ? TOO_OLD : undefined;
}

async function record(
  tx: Repositories,
  { hold, account }: RoomScene,
  { details }: PendingEvent<CommandWork>,
  { action }: Command,
  entry?: Partial<NewAuditEntry>,
): Promise<void> {
  if (!action) return;
  const by = { via: 'chat', personIds: [entityIdOf(account.source, details.author.id)] } as const;
  await tx.audit.record(
    { by, action, roomId: hold.room.id, outcome: 'done', ...entry },
    hold.context.clock.now(),
  );
}

/** An `/unmute` that names no character is for one that is muted. */
async function agentFor(
  { hold, account, place }: RoomScene,
  work: CommandWork,
): Promise<GatewayAgent | undefined> {
  const stances = await Stances.load(hold.context.store, hold.room, account.agents);
  const muted = work.name === 'unmute' ? account.agents.find((agent) => stances.mutedIn(agent)) : undefined;
  const calledAgentId = work.calledAgentId ?? muted?.responder.agentId;
  return route(account, place, { author: work.author, calledAgentId }, stances);
}

async function refusalOf({ name, needs }: Command, rights: Rights): Promise<string | undefined> {
  if (needs === 'operator' && !rights.isOperator) return `Only my operator can use \`/${name}\`.`;
  if (needs === 'moderator' && !(await rights.mayModerate()))
    return `Only a moderator can use \`/${name}\` here.`;
  return undefined;
}
