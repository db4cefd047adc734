import type { z } from 'zod';
import { TroupeError } from '../../../core/errors.js';
import { decide, findByCode, UNKNOWN_CODE } from '../../../gateway/approvals/decide.js';
import { type Details, type Held, type MessageDetails, textsOf } from '../../../gateway/approvals/held.js';
import { PostRepository } from '../../../store/posts.js';
import { DEFAULT_LIST_LIMIT } from '../../../store/session.js';
import { notFound } from '../../problems.js';
import type * as schemas from '../schemas/queues.js';
import { byOffset, type Call, cut, DONE, fileNamesOf, type Handlers, type Under } from './shared.js';

type Draft = z.output<typeof schemas.Draft>;

/** The gateway's sweep acts on a decision or a retry within seconds, on whichever node can. */
export const queueHandlers: Handlers<Under<'approvals' | 'drafts' | 'failures'>> = {
  'GET /api/approvals': ({ store, clock }, { query }) =>
    byOffset(query, async (slice) =>
      (await store.approvals.waiting<Details>(clock.now(), slice)).map(describeHeld),
    ),

  async 'POST /api/approvals/:code'({ store, clock, actor }, { params, body }) {
    const outcome = await store.transaction(async (tx) => {
      const held = await findByCode(tx, params.code);
      return held && decide(tx, held, { ...body, by: 'admin API', actor }, clock.now());
    });
    if (!outcome) throw new TroupeError('NOT_FOUND', `${UNKNOWN_CODE} /api/approvals lists what is.`);
    if (!outcome.isTaken) throw new TroupeError('NOT_DECIDED', outcome.answer);
    return { outcome: outcome.answer };
  },

  'GET /api/drafts': (call, { query }) =>
    byOffset(query, async (slice) => cut(await newestDrafts(call, slice.skip + slice.take), slice)),

  'GET /api/failures': ({ store }, { query }) =>
    byOffset(query, async (slice) => cut(await store.failures.list(DEFAULT_LIST_LIMIT), slice)),

  async 'POST /api/failures/:id/retry'({ store, clock, actor }, { params: { id } }) {
    await store.transaction(async (tx) => {
      if (!(await tx.failures.retry(id))) throw notFound('failure', 'It may have been retried already.');
      await tx.audit.record({ by: actor, action: 'failure.retry', target: id, outcome: 'done' }, clock.now());
    });
    return DONE;
  },
};

function describeHeld({
  code,
  state,
  details,
  createdAt,
  expiresAt,
  dueAt,
}: Held): z.output<typeof schemas.Approval> {
  const { kind, agentName, source, chat, asked } = details;
  const what =
    details.kind === 'call'
      ? { call: details.call, texts: [], files: [] }
      : { texts: textsOf(details), files: fileNamesOf(details.content) };
  const standing =
    state === 'approved' ? { state, notBefore: dueAt } : { state: 'waiting' as const, expiresAt };
  return { code, kind, agentName, source, chat, asked, ...what, createdAt, ...standing };
}

async function newestDrafts({ store, members }: Call, count: number): Promise<Draft[]> {
  const posts = (await new PostRepository(store.session).drafts(count)).map(
    ({ id, agentId, texts, at }): Draft => {
      const writer = members.find(({ agent }) => agent.responder.agentId === agentId)?.agent.responder;
      return { id, kind: 'post', agentName: writer?.name, texts: [...texts], at };
    },
  );
  // A post's draft is among these too, for a while.
  const replies = (await store.approvals.drafts<MessageDetails>(count + posts.length))
    .filter(({ details }) => !details.posts)
    .map(({ id, details: { agentName, content }, createdAt }): Draft => {
      return { id, kind: 'reply', agentName, texts: [content.text], at: createdAt };
    });
  return [...posts, ...replies].sort((a, b) => b.at - a.at);
}
