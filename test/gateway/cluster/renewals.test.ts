import { expect, it, onTestFinished, vi } from 'vitest';
import { systemClock } from '../../../src/core/clock.js';
import { newId } from '../../../src/core/ids.js';
import { silentLogger } from '../../../src/core/logger.js';
import { ChannelType } from '../../../src/core/memory.js';
import type { GatewayContext } from '../../../src/gateway/context.js';
import { RoomHold } from '../../../src/gateway/dispatch/hold.js';
import { SharedLeases } from '../../../src/gateway/dispatch/leases.js';
import { openPostgres } from '../../../src/store/database/postgres.js';
import { POSTGRES_LIMITS } from '../../../src/store/database/postgres-client.js';
import { Store } from '../../../src/store/index.js';
import { describeOnPostgres, freshLocation, openTestDatabase } from '../../support/database.js';

const NEVER_MS = 600_000;
const STEADY = { renewEveryMs: 20, letGoAfterMs: NEVER_MS, expiresAfterMs: NEVER_MS, askEveryMs: 10 };
const MORE_THAN_THE_POOL = 20;

vi.mock('../../../src/gateway/dispatch/timing.js', async (original) => ({
  ...(await original<object>()),
  ROOM_TIMING: { renewEveryMs: 20, letGoAfterMs: 600_000 },
}));

async function setUp() {
  const location = freshLocation('postgresql') as { url: string };
  const limits = { ...POSTGRES_LIMITS, idleInTransactionMs: 0, transactionMs: NEVER_MS };
  const store = new Store(await openPostgres(location, silentLogger(), limits));
  const other = new Store(await openTestDatabase(location));
  const freed = new AbortController();
  onTestFinished(() => {
    freed.abort();
    return store.close();
  });
  const untilTheEnd = () => systemClock.sleep(NEVER_MS, freed.signal);
  const fillPool = () => {
    for (let count = 0; count < MORE_THAN_THE_POOL; count++) void store.transaction(untilTheEnd);
  };
  const addRoom = async () => {
    const id = newId();
    await store.rooms.ensure({ id, source: 'test', type: ChannelType.GROUP });
    return id;
  };
  const holdRoom = async () => {
    const context = { store, isShared: true, clock: systemClock, logger: silentLogger(), accounts: () => [] };
    const halted = new AbortController().signal;
    const hold = (await RoomHold.take(
      context as unknown as GatewayContext,
      await addRoom(),
      halted,
    )) as RoomHold;
    onTestFinished(() => hold.release());
    return hold;
  };
  return { store, other, fillPool, addRoom, holdRoom, untilTheEnd };
}

describeOnPostgres('renewals', () => {
  it('of a lease go on while turns have every connection', async () => {
    const { store, other, fillPool } = await setUp();
    const leases = new SharedLeases(store, silentLogger(), STEADY);
    const lease = await leases.acquire('bot', new AbortController().signal, () => {});
    const expiry = async () => (await other.session.client.lease.findFirstOrThrow()).expiresAt.getTime();
    fillPool();

    // The first may have been under way already.
    for (let count = 0; count < 2; count++) await expect.poll(expiry).toBeGreaterThan(await expiry());
    await other.session.execute('UPDATE leases SET "epoch" = "epoch" + 1', []);
    await expect.poll(() => lease?.lost.aborted).toBe(true);
  });

  it("of a room go on while turns have every connection, and while another room's commit is slow", async () => {
    const { other, fillPool, holdRoom, untilTheEnd } = await setUp();
    const [slow, first, second] = [await holdRoom(), await holdRoom(), await holdRoom()];
    await new Promise<void>((begun) => {
      void slow.commit(() => {
        begun();
        return untilTheEnd();
      });
    });
    fillPool();

    // Only a renewal can tell a holder that commits nothing of a takeover.
    for (const hold of [first, second]) {
      await other.rooms.take(hold.room.id);
      await expect.poll(() => hold.signal.reason?.message).toContain('has taken over');
    }
    expect(slow.signal.aborted).toBe(false);
  });

  it('that are due together share a statement, and each gets its own answer', async () => {
    const { store, addRoom } = await setUp();
    const ids = await Promise.all(Array.from({ length: 30 }, addRoom));
    await store.rooms.take(ids[7]);
    const query = vi.spyOn(store.database, 'query');

    const answers = await Promise.all(ids.map((id) => store.renewals.room({ id, epoch: 0 })));
    expect(answers).toEqual(ids.map((_, index) => index !== 7));
    expect(query.mock.calls.length).toBeLessThanOrEqual(2);
  });
});
