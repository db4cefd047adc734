import type { CommandDescription } from '../../connectors/abilities.js';
import type { NewAuditEntry } from '../../core/audit.js';
import type { PendingEvent, RoomRef } from '../../store/inbox.js';
import type { Repositories } from '../../store/index.js';
import type { GatewayAgent } from '../context.js';
import type { RoomScene } from '../dispatch/hold.js';
import type { CommandWork } from '../inbound/work.js';

export interface Command extends CommandDescription {
  /** `moderator` includes operators, and a person in their own direct chat. */
  needs?: 'moderator' | 'operator';
  /** Its name in the audit log, if it changes something that not everyone may. */
  action?: string;
  /** Its argument is never cut short. */
  takesLongArgument?: boolean;
  /** It is run however long it has waited. */
  isNeverStale?: boolean;
  /** It has an allowance of its own, which other commands cannot use up. */
  isCountedApart?: boolean;
  /** For work too long for one transaction. A crash before `settle` has it run again. */
  around?(scene: CommandScene, settle: () => Promise<void>): Promise<void>;
  /** Runs in the transaction that settles the command, so it happens once. Resolves to the answer. */
  run(call: CommandCall): Promise<string>;
}

export interface CommandScene extends RoomScene {
  event: PendingEvent<CommandWork>;
}

export interface CommandCall extends CommandScene {
  tx: Repositories;
  agent: GatewayAgent;
  isOperator: boolean;
  /** This command cut a running turn short. */
  stoppedTurn: boolean;
  /** Add any other room in which it has queued something. */
  wakeAfterwards: RoomRef[];
  /** Writes the command's `action` in the audit log, by default as done by its author in this room. */
  audit(entry?: Partial<NewAuditEntry>): Promise<void>;
}
