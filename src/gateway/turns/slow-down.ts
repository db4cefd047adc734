import { MINUTE_MS } from '../../core/clock.js';
import { idFor } from '../../core/ids.js';
import type { PendingEvent } from '../../store/inbox.js';
import type { GatewayAgent } from '../context.js';
import type { RoomScene } from '../dispatch/hold.js';
import { type Composed, compose, type Pointer } from '../outbound/compose.js';

/** What someone who is over a limit is told. Its id is the same for a minute, so it is queued once. */
export function slowDownNotice(
  { hold: { context, room }, account }: RoomScene,
  agent: GatewayAgent,
  { authorId, happenedAt }: Pick<PendingEvent<unknown>, 'authorId' | 'happenedAt'>,
  pointer: Pointer,
): Composed {
  const id = idFor('slow down', account.id, authorId ?? '', Math.floor(happenedAt / MINUTE_MS));
  const content = { text: agent.policy.notices.slowDown ?? '' };
  return compose(context, { id, agent, room, isNotice: true, content, pointer });
}
