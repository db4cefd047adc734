import { expect, it } from 'vitest';
import { newId } from '../../src/core/ids.js';
import { ChannelType } from '../../src/core/memory.js';
import { Store } from '../../src/store/index.js';
import { runRawSql } from '../../src/store/raw-sql.js';
import { describeEachDatabase } from '../support/database.js';

describeEachDatabase('awkward text', (open, dialect) => {
  it("in a plugin's SQL can neither open a transaction nor hide a second statement", async () => {
    const { session } = new Store(await open());
    const run = (sql: string) => runRawSql(session, sql, []);
    for (const sql of ['-- start\nBEGIN', '/* a */ /* b */ commit', '; BEGIN'])
      await expect(run(sql)).rejects.toThrow('cannot begin or end a transaction');
    for (const sql of ['SELECT 1; BEGIN', 'CREATE TABLE a (x TEXT); CREATE TABLE b (x TEXT)'])
      await expect(run(sql)).rejects.toThrow('more than one statement');

    expect(await run(`/* ; */ SELECT ';' AS "a;b"; -- the end;\n`)).toEqual([{ 'a;b': ';' }]);
    if (dialect === 'sqlite') await run('CREATE TRIGGER t AFTER INSERT ON agents BEGIN SELECT 1; END');
    else expect(await run('SELECT $$why?; $$ AS a')).toEqual([{ a: 'why?; ' }]);
  });

  it('in an error does not keep its event from being set aside', async () => {
    const store = new Store(await open());
    const [id, roomId] = [newId(), newId()];
    await store.rooms.ensure({ id: roomId, source: 'test', type: ChannelType.DM });
    await store.inbox.add([{ id, roomId, kind: 'message', nativeId: '1', happenedAt: 0 }], 0);
    const [{ seq }] = await store.inbox.pending(roomId, 1);

    await store.inbox.fail([seq], 'Unexpected token \0 in "\uD83D');
    expect(await store.inbox.stateOf(id)).toBe('failed');
  });
});
