import type { Actor } from '../../core/audit.js';
import { describeError } from '../../core/errors.js';
import { figureOf, LIMITS } from '../../core/limits.js';
import { isNestedPast } from '../../core/nesting.js';
import { fitsOneMessage } from '../../format/fit.js';
import { visibleText } from '../../format/visible.js';
import type { ApprovalState } from '../../store/approvals.js';
import type { Repositories } from '../../store/index.js';
import { objectionTo } from '../outbound/guard.js';
import { type CallDetails, type Details, type Held, KEPT_MS, type MessageDetails } from './held.js';

export interface Decision {
  choice: 'approve' | 'reject';
  /** What is approved in the place of the original: a message's text, or a call's arguments as JSON. */
  edit?: string;
  by: string;
  /** For the audit log. */
  actor: Actor;
}

export interface Outcome {
  isTaken: boolean;
  /** For the operator. It holds nothing that anyone else wrote. */
  answer: string;
}

export const UNKNOWN_CODE = 'Nothing is waiting under that code.';

const POST_MAY_WAIT =
  'If it has to wait its turn, "troupe approvals" says until when. Until then it can be rejected.';
const BETWEEN_POSTS = /^---$/m;

const FATES: Record<ApprovalState, string> = {
  waiting: 'has just been decided by someone else',
  approved: 'is already approved',
  released: 'is already approved, and can no longer be taken back',
  rejected: 'is already rejected',
  expired: 'has expired',
  withdrawn: 'is withdrawn, because the message behind it was deleted',
  draft: 'is the draft of a dry run, and cannot be published',
};

export function findByCode(tx: Repositories, code: string): Promise<Held | undefined> {
  return tx.approvals.find<Details>({ code: code.toLowerCase() });
}

/**
 * The first decision holds, except that an approved post can be rejected until it is released. The caller checks
 * who is deciding.
 */
export async function decide(
  tx: Repositories,
  held: Held,
  decision: Decision,
  now: number,
): Promise<Outcome> {
  const outcome = await apply(tx, held, decision, now);
  const action = `approval.${decision.edit === undefined ? decision.choice : 'edit'}`;
  const entry = { by: decision.actor, action, target: held.code, roomId: held.roomId };
  await tx.audit.record({ ...entry, outcome: outcome.isTaken ? 'done' : 'refused' }, now);
  return outcome;
}

async function apply(tx: Repositories, held: Held, decision: Decision, now: number): Promise<Outcome> {
  const refuse = (why: string): Outcome => ({ isTaken: false, answer: `${held.code} ${why}.` });
  if (held.state === 'approved' && isPost(held) && decision.choice === 'reject')
    return takeBack(tx, held, decision.by, now);
  if (held.state !== 'waiting') return refuse(FATES[held.state]);
  const lapse = await lapseOf(tx, held, now);
  if (lapse) return refuse(FATES[(await settle(tx, held, lapse, now)) ? lapse : 'waiting']);
  const { choice, edit, by } = decision;
  const details = edit === undefined ? undefined : await edited(held.details, edit);
  if (typeof details === 'string') return refuse(`still waits, because ${details}`);
  const state = choice === 'approve' ? 'approved' : 'rejected';
  if (!(await settle(tx, held, state, now, { decidedBy: by, details }))) return refuse(FATES.waiting);
  const answer = `${held.code} is ${state}${details ? ', as edited' : ''}.`;
  return {
    isTaken: true,
    answer: state === 'approved' && isPost(held) ? `${answer} ${POST_MAY_WAIT}` : answer,
  };
}

function isPost({ details }: Held): boolean {
  return details.kind === 'message' && details.posts !== undefined;
}

/** A post is queued in the transaction that moves it on from `approved`, so only that or this can succeed. */
async function takeBack(tx: Repositories, held: Held, decidedBy: string, now: number): Promise<Outcome> {
  if (await settle(tx, held, 'rejected', now, { decidedBy }))
    return { isTaken: true, answer: `${held.code} is taken back, and will not be published.` };
  const current = await findByCode(tx, held.code);
  return { isTaken: false, answer: current ? `${held.code} ${FATES[current.state]}.` : UNKNOWN_CODE };
}

/** Ends the wait. A call's turn goes back in its queue, and an approved message is left for the gateway to send. */
export async function settle(
  tx: Repositories,
  held: Held,
  state: ApprovalState,
  now: number,
  more: { decidedBy?: string; details?: Details } = {},
): Promise<boolean> {
  const isToSend = state === 'approved' && held.details.kind === 'message';
  if (!(await tx.approvals.change(held, { ...more, state, dueAt: isToSend ? now : now + KEPT_MS })))
    return false;
  if (held.details.kind === 'call' && held.turnId)
    await tx.approvals.resumeTurn(held.roomId, held.turnId, now);
  return true;
}

async function lapseOf(tx: Repositories, held: Held, now: number): Promise<ApprovalState | undefined> {
  if (held.expiresAt <= now) return 'expired';
  const ids = held.details.asked.map(({ id }) => id);
  return ids.length > 0 && (await tx.messages.byIds(ids)).length === 0 ? 'withdrawn' : undefined;
}

/** The details with the edit made, or what is wrong with it. */
async function edited(details: Details, edit: string): Promise<Details | string> {
  return details.kind === 'call' ? withArguments(details, edit) : withText(details, edit);
}

function withArguments(details: CallDetails, json: string): CallDetails | string {
  const fault = 'the arguments must be one JSON object, such as `{"amount": 5}`';
  try {
    const parsed = JSON.parse(json);
    if (typeof parsed !== 'object' || parsed === null || Array.isArray(parsed)) return fault;
    if (isNestedPast(parsed, LIMITS.toolArgumentLevels))
      return `the arguments are nested deeper than ${figureOf(LIMITS.toolArgumentLevels)}`;
    return { ...details, call: { ...details.call, arguments: parsed } };
  } catch (error) {
    return `${fault} (${describeError(error)})`;
  }
}

async function withText(details: MessageDetails, written: string): Promise<MessageDetails | string> {
  const { maxLength, guard, content, posts } = details;
  // Only those who post on X load its way of counting.
  const { TWITTER_LIMITS } = await import('../../connectors/twitter/limits.js');
  const limits = { ...TWITTER_LIMITS.text, ...(maxLength && { maxLength }) };
  const text = visibleText(written, { final: true }).trim();
  const texts = posts ? text.split(BETWEEN_POSTS).map((each) => each.trim()) : [text];
  if (texts.includes('')) return 'the new text is empty';
  if (!texts.every((each) => fitsOneMessage(each, limits)))
    return `the new text is over X's limit of ${limits.maxLength}`;
  return objectionTo(text, guard) ?? { ...details, content: { ...content, text }, posts: posts && texts };
}
