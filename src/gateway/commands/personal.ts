import { entityIdOf } from '../../connectors/translate.js';
import type { UUID } from '../../core/ids.js';
import { type Subject, subjectOf } from '../../store/erasure/subject.js';
import type { Repositories } from '../../store/index.js';
import type { MemoryRecord } from '../../store/memory-rows.js';
import { quoted } from '../outbound/alerts.js';
import { eraseMessages, erasePerson } from '../privacy/erase.js';
import type { Command, CommandCall, CommandScene } from './command.js';

const WHAT_FORGET_DOES = [
  '`/forget confirm` erases, for good, what I keep about you and any accounts that you have linked:',
  '- your messages in every chat, my answers to them, and quotes of them',
  '- the facts, summaries and notes that came of them',
  '- your name, and any approval to talk to me',
  '',
  'It deletes nothing from the chats themselves. What you write afterwards is kept as usual.',
].join('\n');

export const memory: Command = {
  name: 'memory',
  description: 'Show what I keep about you',
  async run(call) {
    const { tx, place } = call;
    if (place.kind !== 'direct') return 'That is private. Send me `/memory` in a direct chat.';
    const subject = await subjectOf(tx, authorOf(call));
    const { messages, rooms, facts, summaries, otherRecords } = await tx.erasures.holdings(subject);
    return [
      `Accounts: ${await describeAccounts(tx, subject.entityIds)}`,
      `Messages of yours: ${messages}. Chats: ${rooms}. Other records: ${otherRecords}.`,
      ...listed('Facts that I have noted:', facts),
      ...listed('Summaries of our direct chats:', summaries),
      '',
      '`/forget` tells you how to erase it all.',
    ].join('\n');
  },
};

export const forget: Command = {
  name: 'forget',
  action: 'person.forget',
  description: 'Erase what I keep about you',
  argument: { name: 'confirm', description: 'Write "confirm" to erase it' },
  isNeverStale: true,
  isCountedApart: true,
  async around(scene, settle) {
    if (!isConfirmed(scene)) return settle();
    const { hold } = scene;
    const { store, clock, logger } = hold.context;
    const subject = await hold.commit((tx) => subjectIn(tx, scene));
    await eraseMessages((work) => hold.commit(work), subject, clock);
    await settle();
    if (!(await store.scrub()))
      logger.warn('Another process is reading the database, so its log is emptied later');
  },
  async run(call) {
    if (!isConfirmed(call)) return WHAT_FORGET_DOES;
    const { tx, hold, event } = call;
    const { clock } = hold.context;
    const subject = await subjectIn(tx, call);
    // What has come since the last batch, and this command's own row.
    const whole = { ...subject, beforeEvent: event.seq + 1 };
    await eraseMessages((work) => work(tx), whole, clock);
    await erasePerson(tx, whole, clock);
    await tx.erasures.record(whole, clock.now());
    await call.audit({ by: { via: 'chat' }, roomId: undefined });
    return 'Done. I have erased your messages and all that came of them.';
  },
};

export function authorOf({ account, event }: CommandScene): UUID {
  return entityIdOf(account.source, event.details.author.id);
}

export async function describeAccounts(tx: CommandCall['tx'], entityIds: readonly UUID[]): Promise<string> {
  const accounts = await tx.erasures.describe(entityIds);
  // Anyone can take a display name, so the id is shown too.
  return accounts
    .map(({ name, source, nativeId }) => `${quoted(name)} (${quoted(`${source}:${nativeId}`)})`)
    .join(', ');
}

function isConfirmed({ event }: CommandScene): boolean {
  return event.details.argument.toLowerCase() === 'confirm';
}

function subjectIn(tx: Repositories, scene: CommandScene): Promise<Subject> {
  return subjectOf(tx, authorOf(scene), scene.event.seq);
}

/** As code, because a model wrote them and they must not become links or mentions. */
function listed(heading: string, records: readonly MemoryRecord[]): string[] {
  const lines = records.map(({ memory }) => `- \`${memory.content.text.replace(/[`\s]+/g, ' ')}\``);
  return lines.length > 0 ? ['', heading, ...lines] : [];
}
