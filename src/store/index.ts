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

/** One small repository a subject, all on the same session. */
export class Repositories {
  /** For building a further repository on the same transaction. */
  readonly session: Session;
  readonly accounts: AccountRepository;
  readonly agents: AgentRepository;
  readonly approvals: ApprovalRepository;
  readonly audit: AuditRepository;
  readonly cache: CacheRepository;
  readonly components: ComponentRepository;
  readonly derivations: DerivationRepository;
  readonly entities: EntityRepository;
  readonly entityDirectory: EntityDirectory;
  readonly erasures: ErasureRepository;
  readonly failures: FailureRepository;
  readonly grants: GrantRepository;
  readonly inbox: InboxRepository;
  readonly links: LinkRepository;
  readonly logs: LogRepository;
  readonly memberships: MembershipRepository;
  readonly memories: MemoryRepository;
  readonly messages: MessageRepository;
  readonly outbox: OutboxRepository;
  readonly participants: ParticipantRepository;
  readonly reflections: ReflectionRepository;
  readonly relationships: RelationshipRepository;
  readonly roomDirectory: RoomDirectory;
  readonly rooms: RoomRepository;
  readonly schedules: ScheduleRepository;
  readonly search: SearchRepository;
  readonly tasks: TaskRepository;
  readonly traces: TraceRepository;
  readonly turns: TurnRepository;
  readonly vectors: VectorRepository;
  readonly worlds: WorldRepository;

  constructor(session: Session) {
    this.session = session;
    this.accounts = new AccountRepository(session);
    this.agents = new AgentRepository(session);
    this.approvals = new ApprovalRepository(session);
    this.audit = new AuditRepository(session);
    this.cache = new CacheRepository(session);
    this.components = new ComponentRepository(session);
    this.derivations = new DerivationRepository(session);
    this.entities = new EntityRepository(session);
    this.entityDirectory = new EntityDirectory(session);
    this.erasures = new ErasureRepository(session);
    this.failures = new FailureRepository(session);
    this.grants = new GrantRepository(session);
    this.inbox = new InboxRepository(session);
    this.links = new LinkRepository(session);
    this.logs = new LogRepository(session);
    this.memberships = new MembershipRepository(session);
    this.memories = new MemoryRepository(session);
    this.messages = new MessageRepository(session);
    this.outbox = new OutboxRepository(session);
    this.participants = new ParticipantRepository(session);
    this.reflections = new ReflectionRepository(session);
    this.relationships = new RelationshipRepository(session);
    this.roomDirectory = new RoomDirectory(session);
    this.rooms = new RoomRepository(session);
    this.schedules = new ScheduleRepository(session);
    this.search = new SearchRepository(session);
    this.tasks = new TaskRepository(session);
    this.traces = new TraceRepository(session);
    this.turns = new TurnRepository(session);
    this.vectors = new VectorRepository(session);
    this.worlds = new WorldRepository(session);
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
