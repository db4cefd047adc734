import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { newId } from '../../src/core/ids.js';
import { Store } from '../../src/store/index.js';
import { describeEachDatabase } from '../support/database.js';
import { addMemories, addRoom, textsOf } from '../support/memories.js';

/** At this width a shortlist is 32 long. */
const DIMENSIONS = 1024;
const CROWD = 100;

const noise = (seed: number) =>
  Array.from(
    createHash('shake256', { outputLength: DIMENSIONS }).update(String(seed)).digest(),
    (byte) => byte - 127.5,
  );
const ASKED = noise(0);
const like = (share: number, seed: number) => noise(seed).map((value, index) => value + share * ASKED[index]);

describeEachDatabase('an approximate search by meaning', (open) => {
  async function setUp() {
    const store = new Store(await open());
    const me = newId();
    const add = async (roomId, texts: string[], vectorOf: (seq: number) => number[], details = {}) => {
      const records = await addMemories(store, roomId, texts, details);
      const vectors = records.map(({ seq }) => ({ seq, values: vectorOf(seq) }));
      await store.vectors.save('a', vectors);
      return records;
    };
    /** Newer than what is sought, so that they would win every tie. */
    const addCrowd = (roomId) => add(roomId, Array(CROWD).fill('other'), noise);
    const find = async (roomId, isApproximate = true) => {
      const query = { kind: 'messages', model: 'a', vector: ASKED, count: 3, threshold: 0.2, isApproximate };
      return store.vectors.nearest({ ...query, audience: { agentId: me, roomIds: [roomId] } });
    };
    return { store, room: await addRoom(store), add, addCrowd, find };
  }

  it('finds what the exact one does, however many closer vectors it may not see', async () => {
    const { store, room, add, addCrowd, find } = await setUp();
    await add(room.id, ['close'], (seq) => like(1, seq));
    await add(room.id, ['fair'], (seq) => like(0.3, seq));
    await addCrowd(room.id);
    const hidden = Array(40).fill('hidden');
    await add(room.id, hidden, () => ASKED, { agentId: newId() });
    await add(room.id, hidden, () => ASKED, { kind: 'facts' });
    await add((await addRoom(store)).id, hidden, () => ASKED);
    await add(room.id, hidden, () => ASKED.slice(1));
    await addMemories(store, room.id, hidden);
    expect(textsOf(await find(room.id))).toEqual(['close', 'fair']);
    expect(await find(room.id)).toEqual(await find(room.id, false));
  });

  it('follows a new vector, a move, an edit and a deletion, and keeps nothing of them', async () => {
    const { store, room, add, addCrowd, find } = await setUp();
    const other = await addRoom(store);
    const [{ seq, memory }] = await add(room.id, ['sought'], () => ASKED.map((value) => -value));
    await addCrowd(room.id);
    await addCrowd(other.id);
    expect(await find(room.id)).toEqual([]);
    await store.vectors.save('a', [{ seq, values: ASKED }]);
    expect(textsOf(await find(room.id))).toEqual(['sought']);
    await store.session.execute('UPDATE memories SET "roomId" = ? WHERE "seq" = ?', [other.id, seq]);
    expect([await find(room.id), textsOf(await find(other.id))]).toEqual([[], ['sought']]);

    await store.session.execute('UPDATE memories SET "agentId" = ? WHERE "seq" = ?', [newId(), seq]);
    expect(
      await store.session.query('SELECT "seq" FROM vector_sketches WHERE "agentId" IS NOT NULL', []),
    ).toEqual([{ seq }]);

    const sketches = () => store.session.query('SELECT 1 AS one FROM vector_sketches', []);
    await store.messages.editText(memory.id, 'changed');
    expect(await sketches()).toHaveLength(2 * CROWD);
    await store.session.execute('DELETE FROM rooms', []);
    expect(await sketches()).toEqual([]);
  });
});
