import { idFor } from '../../core/ids.js';
import { LIMITS } from '../../core/limits.js';
import type { GatewayAgent } from '../context.js';
import { enqueue, type Pointer } from '../outbound/compose.js';
import { isOperator } from '../policy.js';
import type { TurnLimit } from '../routing/turn-limit.js';
import { commandOutcome } from '../traces/reasons.js';
import { slowDownNotice } from '../turns/slow-down.js';
import type { Command, CommandScene } from './command.js';

/** Counts the command. One that is turned away is not counted, so nobody has to wait more than a minute. */
export function isWithinLimit(
  { account: { source }, event }: CommandScene,
  { policy }: GatewayAgent,
  { name, isCountedApart }: Command,
  limit: TurnLimit,
): boolean {
  const { author } = event.details;
  if (policy.turnsPerMinute === 0 || isOperator(policy, source, author)) return true;
  const allowance = idFor('commands', source, author.id, isCountedApart ? name : '');
  return limit.allows(allowance, event, LIMITS.commandsPerMinute.value);
}

export async function turnAway(scene: CommandScene, agent: GatewayAgent, pointer: Pointer): Promise<void> {
  const { hold, place, event } = scene;
  const { clock, observers } = hold.context;
  const outcome = commandOutcome('over the command limit', event.details.name);
  await hold.commit(async (tx) => {
    await tx.inbox.settle([event.seq], outcome);
    if (place.kind !== 'public') await enqueue(tx, slowDownNotice(scene, agent, event, pointer), clock.now());
  });
  observers.decided(hold.room.source, { state: 'done', outcome });
}
