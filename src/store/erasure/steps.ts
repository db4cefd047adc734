import { idFor } from '../../core/ids.js';
import { toJson } from '../columns.js';
import { FORGOTTEN } from '../inbox.js';
import type { Repositories } from '../index.js';
import type { Session } from '../session.js';
import { SpendRepository } from '../spend.js';
import { seqsIn } from './batch.js';
import { type Batch, laterMessages, type Subject } from './subject.js';
import { dropUnsent, removeHeld, UNSENT } from './unsent.js';

export interface StepContext extends Subject {
  tx: Repositories;
  client: Session['client'];
  now: number;
}

/** What erasing a person does to one table. Both parts run in a transaction, and must be safe to repeat. */
interface ErasureStep {
  table: string;
  /** For rows that hang on a message or a turn. Runs for each batch. */
  batch?(context: StepContext, batch: Batch): Promise<unknown>;
  /** For rows that hang on the person or their direct chats. Runs once, after the last batch. */
  person?(context: StepContext): Promise<unknown>;
}

/** In order. Every table is here, in ERASED_WITH or in NOTHING_PERSONAL, and a test holds us to that. */
export const ERASURE_STEPS: readonly ErasureStep[] = [
  { table: 'inbox', batch: leaveTombstones },
  {
    table: 'journal',
    batch: ({ client }, { turnIds }) =>
      client.journalEntry.deleteMany({ where: { turnId: { in: turnIds } } }),
  },
  {
    table: 'turns',
    batch: ({ client }, { turnIds }) =>
      client.turn.updateMany({
        where: { id: { in: turnIds } },
        data: { claim: '{}', error: null, trace: null },
      }),
  },
  {
    table: 'outbox',
    batch: dropAnswers,
    person: (context) => dropUnsent(context, { roomId: { in: context.directRoomIds } }),
  },
  {
    table: 'memories',
    batch: ({ tx }, { memoryIds, sent }) =>
      tx.messages.removeAll([...memoryIds, ...sent.map(({ memoryId }) => memoryId)]),
  },
  // A fact or summary may hold the words of messages that have expired since.
  { table: 'derivations', person: ({ tx, entityIds }) => tx.derivations.removeDescendants(entityIds) },
  {
    table: 'reflections',
    person: ({ client, directRoomIds }) =>
      client.reflection.deleteMany({ where: { roomId: { in: directRoomIds } } }),
  },
  {
    table: 'playground_lines',
    person: ({ client, directRoomIds }) =>
      client.playgroundLine.deleteMany({ where: { roomId: { in: directRoomIds }, isUnheard: false } }),
  },
  {
    table: 'components',
    person: (context) =>
      context.client.component.deleteMany({
        where: { OR: [...theirs(context), { sourceEntityId: { in: context.entityIds } }] },
      }),
  },
  {
    table: 'relationships',
    person: ({ client, entityIds }) =>
      client.relationship.deleteMany({
        where: { OR: [{ sourceEntityId: { in: entityIds } }, { targetEntityId: { in: entityIds } }] },
      }),
  },
  {
    table: 'tasks',
    person: (context) =>
      context.client.task.deleteMany({ where: { OR: [...theirs(context), ...naming(context, 'details')] } }),
  },
  {
    table: 'logs',
    person: (context) =>
      context.client.logEntry.deleteMany({ where: { OR: [...theirs(context), ...naming(context, 'body')] } }),
  },
  {
    table: 'cache',
    person: (context) =>
      context.client.cacheEntry.deleteMany({
        where: { OR: [...naming(context, 'key'), ...naming(context, 'value')] },
      }),
  },
  {
    table: 'reminders',
    person: (context) => context.client.reminder.deleteMany({ where: { OR: theirs(context) } }),
  },
  {
    table: 'approvals',
    batch: (context, { turnIds }) => removeHeld(context, [{ turnId: { in: turnIds } }]),
    person: (context) =>
      removeHeld(context, [...naming(context, 'askerIds'), { roomId: { in: context.directRoomIds } }]),
  },
  {
    table: 'refusals',
    person: ({ client, entityIds }) => client.refusal.deleteMany({ where: { authorId: { in: entityIds } } }),
  },
  {
    table: 'audit',
    person: ({ tx, entityIds, directRoomIds }) => tx.audit.anonymise(entityIds, directRoomIds),
  },
  { table: 'spend', person: unchargeThem },
  { table: 'person_links', person: ({ tx, entityIds }) => tx.links.separate(entityIds) },
  { table: 'link_offers', person: ({ tx, entityIds }) => tx.links.withdrawOffers(entityIds) },
  { table: 'grants', person: removeApprovals },
  { table: 'rooms', person: unnameDirectRooms },
  { table: 'participants', person: leaveRooms },
  { table: 'entities', person: removeEntities },
];

/** Tables whose rows go with another's, by a foreign key, a trigger or that table's step. */
export const ERASED_WITH: Readonly<Record<string, string>> = {
  spend_totals: 'spend',
  vectors: 'memories',
  vector_arrays: 'memories',
  vector_sketches: 'memories',
  search_entries: 'memories',
  search_terms: 'memories',
};

export const NOTHING_PERSONAL: Readonly<Record<string, string>> = {
  accounts: "The operator's bots.",
  agents: "The operator's characters.",
  worlds: 'Servers, workspaces and groups.',
  posts: "The characters' own posts, which draw on no chat.",
  operators: 'Who runs the bot, by id alone, as in TROUPE_OPERATORS.',
  operator_codes: 'A hash and a time.',
  link_guesses:
    'A count by id, deleted daily once its hour is up. Erasing it would give a guesser new tries.',
  leases: 'Which node does which job.',
  connection_reports: "How the operator's bots are connected.",
  sign_ins: 'Digests of random codes.',
  schedules: 'When each job is next due.',
  erasures: 'Ids only, until the second pass removes the row.',
};

function theirs({
  entityIds,
  directRoomIds,
}: Subject): Partial<Record<'entityId' | 'roomId', { in: string[] }>>[] {
  return [{ entityId: { in: entityIds } }, { roomId: { in: directRoomIds } }];
}

/** A plugin's own data has no column for whose it is, but often holds the id. */
function naming<Column extends string>(
  { entityIds, directRoomIds }: Subject,
  column: Column,
): Record<Column, { contains: string }>[] {
  return [...entityIds, ...directRoomIds].map(
    (id) => ({ [column]: { contains: id } }) as Record<Column, { contains: string }>,
  );
}

/** The rows stay, without their author, so that neither a redelivery nor a quote brings the words back. */
async function leaveTombstones(
  { tx, client, now }: StepContext,
  { eventSeqs, turnIds, sent }: Batch,
): Promise<void> {
  // Others who shared a turn get a new one, unless that would run its tools again.
  const usedTools = await client.turn.findMany({ where: { id: { in: turnIds }, journal: { some: {} } } });
  await client.inboxEvent.updateMany({
    where: { seq: { in: usedTools.flatMap(({ claim }) => seqsIn(claim)) }, state: { not: 'done' } },
    data: { state: 'done', outcome: 'stopped', details: null },
  });
  await client.inboxEvent.updateMany({
    where: { seq: { in: eventSeqs } },
    data: { state: 'done', outcome: FORGOTTEN, details: null, authorId: null, turnId: null },
  });
  const common = { kind: 'answer', outcome: FORGOTTEN, happenedAt: now };
  await tx.inbox.add(
    sent.map((answer) => ({ ...answer, ...common, id: idFor(FORGOTTEN, answer.memoryId) })),
    now,
  );
}

/** A reminder or a notice belongs to no turn, but points at the message that asked for it. */
async function dropAnswers(context: StepContext, { turnIds, eventSeqs }: Batch): Promise<void> {
  const { outboxPart, inboxEvent } = context.client;
  await dropUnsent(context, { turnId: { in: turnIds } });
  const events = await inboxEvent.findMany({ where: { seq: { in: eventSeqs }, memoryId: { not: null } } });
  const asked = new Set(events.map(({ roomId, nativeId }) => `${roomId} ${nativeId}`));
  const unsent = await outboxPart.findMany({
    where: { state: UNSENT, turnId: null, roomId: { in: events.map(({ roomId }) => roomId) } },
  });
  const answers = unsent.filter(({ roomId, payload }) =>
    asked.has(`${roomId} ${JSON.parse(payload ?? '{}').replyTo}`),
  );
  if (answers.length > 0) await dropUnsent(context, { id: { in: answers.map(({ id }) => id) } });
}

async function grantsOf({
  client,
  entityIds,
}: StepContext): Promise<{ entityId: string; subject: string; accountId: { in: string[] } }[]> {
  const accounts = await client.account.findMany();
  const people = await client.entity.findMany({ where: { id: { in: entityIds } } });
  return people.map(({ id, source, nativeId }) => ({
    entityId: id,
    subject: nativeId ?? '',
    accountId: { in: accounts.filter((account) => account.source === source).map((account) => account.id) },
  }));
}

async function unchargeThem({ tx, entityIds, now }: StepContext): Promise<void> {
  for (const id of entityIds) await new SpendRepository(tx.session).forgetPerson(id, now);
}

async function removeApprovals(context: StepContext): Promise<void> {
  for (const { subject, accountId } of await grantsOf(context))
    await context.client.grant.deleteMany({ where: { subject, accountId, kind: 'person' } });
}

/** The rooms stay, because they hold the tombstones. */
async function unnameDirectRooms({ client, directRoomIds }: StepContext): Promise<void> {
  for (const { id, place } of await client.room.findMany({ where: { id: { in: directRoomIds } } })) {
    const unnamed = place && toJson({ ...JSON.parse(place), name: undefined });
    await client.room.updateMany({ where: { id }, data: { name: null, metadata: null, place: unnamed } });
  }
}

async function leaveRooms(context: StepContext): Promise<void> {
  const returnedTo = new Set((await laterMessages(context.tx, context)).map(({ roomId }) => roomId));
  await context.client.participant.deleteMany({
    where: { entityId: { in: context.entityIds }, roomId: { notIn: [...returnedTo] } },
  });
}

/** Someone who is blocked keeps a row with no name, by which the block can be lifted. */
async function removeEntities(context: StepContext): Promise<void> {
  const { client, tx } = context;
  const later = await laterMessages(tx, context);
  for (const { entityId: id, subject, accountId } of await grantsOf(context)) {
    const isBlocked = (await client.grant.count({ where: { subject, accountId, kind: 'block' } })) > 0;
    const hasReturned = later.some(({ authorId }) => authorId === id);
    const data = { metadata: null, names: hasReturned ? undefined : '[]' };
    if (isBlocked || hasReturned) await client.entity.updateMany({ where: { id }, data });
    else await client.entity.deleteMany({ where: { id } });
  }
}
