import { systemClock } from '../core/clock.js';
import type { Logger } from '../core/logger.js';
import { AccountRepository } from './accounts.js';
import { AgentRepository } from './agents.js';
import { ApprovalRepository } from './approvals.js';
import { AuditRepository } from './audit.js';
import { CacheRepository } from './cache.js';
import { ComponentRepository } from './components.js';
import { type Database, openDatabase, type TransactionOptions } from './database/index.js';
import { DerivationRepository } from './derivations.js';
import { EntityRepository } from './entities.js';
import { EntityDirectory } from './entity-directory.js';
import { ErasureRepository } from './erasure/index.js';
import { FailureRepository } from './failures.js';
import { GrantRepository } from './grants.js';
import { InboxRepository } from './inbox.js';
import { LinkRepository } from './links.js';
import { LogRepository } from './logs.js';
import { MembershipRepository } from './memberships.js';
import { MemoryRepository } from './memories.js';
import { MessageRepository } from './messages.js';
import { OutboxRepository } from './outbox.js';
import { ParticipantRepository } from './participants.js';
import { ReflectionRepository } from './reflections.js';
import { RelationshipRepository } from './relationships.js';
import { RenewalRepository } from './renewals.js';
import { RoomDirectory } from './room-directory.js';
import { RoomRepository } from './rooms.js';
import { ScheduleRepository } from './schedules.js';
import { SearchRepository } from './search.js';
import { type Session, sessionOn } from './session.js';
import { TaskRepository } from './tasks.js';
import { TraceRepository } from './traces.js';
import { TurnRepository } from './turns.js';
import { VectorRepository } from './vectors.js';
import { WorldRepository } from './worlds.js';

export { isStoreOutage, lockDataFolder } from './database/index.js';

const MAX_REWRITTEN_BYTES = 32 * 1024 * 1024;
const CHECKPOINT_ATTEMPTS = 10;
const CHECKPOINT_PAUSE_MS = 100;

/** One small repository a subject, all on the same session. Each is made when it is first asked for. */
export class Repositories {
  /** For building a further repository on the same transaction. */
  readonly session: Session;
  readonly #made = new Map<unknown, unknown>();

  constructor(session: Session) {
    this.session = session;
  }

  get accounts(): AccountRepository {
    return this.#one(AccountRepository);
  }
  get agents(): AgentRepository {
    return this.#one(AgentRepository);
  }
  get approvals(): ApprovalRepository {
    return this.#one(ApprovalRepository);
  }
  get audit(): AuditRepository {
    return this.#one(AuditRepository);
  }
  get cache(): CacheRepository {
    return this.#one(CacheRepository);
  }
  get components(): ComponentRepository {
    return this.#one(ComponentRepository);
  }
  get derivations(): DerivationRepository {
    return this.#one(DerivationRepository);
  }
  get entities(): EntityRepository {
    return this.#one(EntityRepository);
  }
  get entityDirectory(): EntityDirectory {
    return this.#one(EntityDirectory);
  }
  get erasures(): ErasureRepository {
    return this.#one(ErasureRepository);
  }
  get failures(): FailureRepository {
    return this.#one(FailureRepository);
  }
  get grants(): GrantRepository {
    return this.#one(GrantRepository);
  }
  get inbox(): InboxRepository {
    return this.#one(InboxRepository);
  }
  get links(): LinkRepository {
    return this.#one(LinkRepository);
  }
  get logs(): LogRepository {
    return this.#one(LogRepository);
  }
  get memberships(): MembershipRepository {
    return this.#one(MembershipRepository);
  }
  get memories(): MemoryRepository {
    return this.#one(MemoryRepository);
  }
  get messages(): MessageRepository {
    return this.#one(MessageRepository);
  }
  get outbox(): OutboxRepository {
    return this.#one(OutboxRepository);
  }
  get participants(): ParticipantRepository {
    return this.#one(ParticipantRepository);
  }
  get reflections(): ReflectionRepository {
    return this.#one(ReflectionRepository);
  }
  get relationships(): RelationshipRepository {
    return this.#one(RelationshipRepository);
  }
  get roomDirectory(): RoomDirectory {
    return this.#one(RoomDirectory);
  }
  get rooms(): RoomRepository {
    return this.#one(RoomRepository);
  }
  get schedules(): ScheduleRepository {
    return this.#one(ScheduleRepository);
  }
  get search(): SearchRepository {
    return this.#one(SearchRepository);
  }
  get tasks(): TaskRepository {
    return this.#one(TaskRepository);
  }
  get traces(): TraceRepository {
    return this.#one(TraceRepository);
  }
  get turns(): TurnRepository {
    return this.#one(TurnRepository);
  }
  get vectors(): VectorRepository {
    return this.#one(VectorRepository);
  }
  get worlds(): WorldRepository {
    return this.#one(WorldRepository);
  }

  #one<Made>(Subject: new (session: Session) => Made): Made {
    if (!this.#made.has(Subject)) this.#made.set(Subject, new Subject(this.session));
    return this.#made.get(Subject) as Made;
  }
}

export class Store extends Repositories {
  readonly database: Database;
  readonly renewals: RenewalRepository;

  constructor(database: Database) {
    super(sessionOn(database));
    this.database = database;
    this.renewals = new RenewalRepository(sessionOn(database, database.forRenewals));
  }

  /** `work` must use only the repositories that it is given, and wait on nothing but them. */
  transaction<Result>(
    work: (tx: Repositories) => Promise<Result>,
    options?: TransactionOptions,
  ): Promise<Result> {
    return this.database.transaction((tx) => work(new Repositories(sessionOn(this.database, tx))), options);
  }

  /**
   * For after an erasure. SQLite overwrites what it deletes, but not the odd copy that a row left behind when it
   * moved between pages. Only rewriting the file removes those, which stops all else, so a large one is left.
   */
  async scrub(): Promise<boolean> {
    if (this.database.dialect !== 'sqlite') return true;
    const [file] = await this.database.query<{ bytes: number }>(
      'SELECT page_count * page_size AS bytes FROM pragma_page_count(), pragma_page_size()',
      [],
    );
    if (Number(file?.bytes) <= MAX_REWRITTEN_BYTES) await this.database.execute('VACUUM', []);
    return this.emptyLog();
  }

  /** SQLite's log keeps old copies of pages, erased words and all. False if another process is still reading it. */
  async emptyLog(): Promise<boolean> {
    if (this.database.dialect !== 'sqlite') return true;
    for (let attempt = 0; attempt < CHECKPOINT_ATTEMPTS; attempt++) {
      const [result] = await this.database.query<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)', []);
      if (Number(result?.busy) === 0) return true;
      await systemClock.sleep(CHECKPOINT_PAUSE_MS);
    }
    return false;
  }

  close(): Promise<void> {
    return this.database.close();
  }
}

export type StoreLocation = Parameters<typeof openDatabase>[0];

export async function openStore(location: StoreLocation, logger: Logger): Promise<Store> {
  return new Store(await openDatabase(location, { logger }));
}
