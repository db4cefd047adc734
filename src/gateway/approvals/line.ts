import type { Repositories } from '../../store/index.js';
import { PostRepository } from '../../store/posts.js';
import type { Account } from '../context.js';
import { type Wait, waitBeforePost } from '../schedules/pace.js';
import { PostHistory, postingOf } from '../schedules/post-history.js';
import type { Held, MessageDetails } from './held.js';

/** Puts an approved post off, behind those that were approved before it, unless the account may post now. */
export async function delayIfEarly(
  tx: Repositories,
  account: Account,
  held: Held,
  now: number,
): Promise<Wait | undefined> {
  await new PostRepository(tx.session).lock(account.id);
  // Nobody would release the post of a character that has left the account.
  const line = (await tx.approvals.approvedPosts<MessageDetails>()).filter(
    ({ roomId, agentId, details }) =>
      details.placeInLine !== undefined &&
      roomId === held.roomId &&
      account.agents.some(({ responder }) => responder.agentId === agentId),
  );
  const place = line.find(({ id }) => id === held.id)?.details.placeInLine;
  const ahead = line.filter(({ details }) => place === undefined || Number(details.placeInLine) < place);
  const turn = {
    until: Math.max(now, ...ahead.map(({ dueAt }) => dueAt)) + postingOf(account).minGapMs,
    reason: 'others were approved before it',
  };
  const history = await PostHistory.load(tx, account);
  const wait = await waitBeforePost(tx, account, history, now, ahead.length > 0 ? turn : undefined);
  if (!wait) return undefined;
  const details = { ...held.details, placeInLine: place ?? wait.until };
  // If this fails it has been released elsewhere or taken back, and releasing it then does nothing.
  return (await tx.approvals.change(held, { dueAt: wait.until, details })) ? wait : undefined;
}
