import type { ConstructorOptions, PgBoss, Queue } from 'pg-boss';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../core/clock.js';
import { describeError, TroupeError } from '../../core/errors.js';
import type { UUID } from '../../core/ids.js';
import type { Logger } from '../../core/logger.js';
import type { Database } from '../../store/database/index.js';
import type { RoomRef } from '../../store/inbox.js';
import { ROOM_TIMING } from './timing.js';

export type Postgres = NonNullable<Database['postgres']>;

/** All that a job says is "drain this room". Order, repeats and failures are the inbox's and the outbox's. */
export interface RoomJob {
  id: string;
  queue: string;
  room: RoomRef;
}

const BOSS: ConstructorOptions = {
  max: 3,
  createSchema: false,
  schedule: false,
  registerInstance: false,
  openTelemetry: { enabled: false },
  superviseIntervalSeconds: 2,
  monitorIntervalSeconds: 2,
  maintenanceIntervalSeconds: (10 * MINUTE_MS) / SECOND_MS,
};

const QUEUE: Omit<Queue, 'name'> = {
  // A room has at most one job running and one waiting, however often it is woken.
  policy: 'stately',
  // A job that fails only frees its room, which the next sweep wakes if it still has work.
  retryLimit: 0,
  heartbeatSeconds: ROOM_TIMING.expiresAfterMs / SECOND_MS,
  expireInSeconds: DAY_MS / SECOND_MS,
  deleteAfterSeconds: MINUTE_MS / SECOND_MS,
};

/** Each account has a queue, so that a process can take only the rooms that it can work on. */
export function queueOf(accountId: UUID | undefined): string {
  return `rooms/${accountId ?? 'no-account'}`;
}

/** Everything that we ask of pg-boss. Its own workers are not used, as they cannot share one cap. */
export class RoomJobs {
  readonly #boss: PgBoss;
  readonly #channel: string;
  readonly #created = new Set<string>();
  #listener: { close(): Promise<void> } | undefined;

  private constructor(boss: PgBoss, schema: string) {
    this.#boss = boss;
    this.#channel = `${schema}_rooms`;
  }

  /** `onJobs` names a queue that has new jobs. A call can be missed, so look now and then as well. */
  static async open(
    { pool, schema }: Postgres,
    logger: Logger,
    onJobs: (queue: string) => void,
  ): Promise<RoomJobs> {
    const { PgBoss } = await import('pg-boss');
    const boss = new PgBoss({ ...(pool as ConstructorOptions), ...BOSS, application_name: 'troupe', schema });
    // It tries again by itself, and a lasting fault also shows in our own calls.
    boss.on('error', (error) => logger.debug({ err: error }, 'The job queue met an error'));
    boss.on('warning', ({ message }) => logger.warn(`The job queue warns: ${message}`));
    const jobs = new RoomJobs(boss, schema);
    try {
      await boss.start();
      jobs.#listener = await boss.getDb().listen?.(jobs.#channel, onJobs, () => {});
      return jobs;
    } catch (cause) {
      await jobs.close();
      const cure = `Check that the user owns the schema "${schema}".`;
      throw new TroupeError(
        'JOB_QUEUE_UNAVAILABLE',
        `Cannot start the job queue: ${describeError(cause)}. ${cure}`,
        {
          cause,
        },
      );
    }
  }

  async add(queue: string, rooms: readonly RoomRef[]): Promise<void> {
    await this.#create(queue);
    const jobs = rooms.map((room) => ({ data: room, singletonKey: room.roomId }));
    const added = await this.#boss.insert(queue, jobs, { returnId: true });
    if (added?.length) await this.announce(queue);
  }

  /** Tells every process, this one included, to look at a queue. */
  async announce(queue: string): Promise<void> {
    await this.#boss.getDb().executeSql('SELECT pg_notify($1, $2)', [this.#channel, queue]);
  }

  /** The oldest jobs whose rooms nobody is working on. */
  async take(queue: string, count: number): Promise<RoomJob[]> {
    await this.#create(queue);
    const jobs = await this.#boss.fetch<RoomRef>(queue, { batchSize: count });
    return jobs.map(({ id, data }) => ({ id, queue, room: data }));
  }

  async renew(queue: string, ids: string[]): Promise<void> {
    await this.#boss.touch(queue, ids);
  }

  async finish({ queue, id }: RoomJob): Promise<void> {
    await this.#boss.deleteJob(queue, id);
  }

  async close(): Promise<void> {
    await this.#listener?.close();
    await this.#boss.stop({ graceful: false });
  }

  async #create(queue: string): Promise<void> {
    if (this.#created.has(queue)) return;
    await this.#boss.createQueue(queue, QUEUE);
    this.#created.add(queue);
  }
}
