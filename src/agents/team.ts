import type { MessageContent } from '../models/types.js';
import type { Agent } from './agent.js';
import { requireCounts, requireDistinct, requireModel, requireThat } from './config-checks.js';
import { InMemoryStorage } from './in-memory-storage.js';
import { exchangeOf, Session } from './run/history.js';
import { drain, EXECUTE, type Execution, type RunHost } from './run/host.js';
import { Run, requireInput, toStream } from './run/run.js';
import { TeamRun } from './team-run.js';
import type { ModelProvider, RunOpts, RunOutput, StorageDriver, StreamChunk } from './types.js';

export const TeamMode = {
  /** The leader hands out tasks, and writes the answer from their results. */
  Coordinate: 'coordinate',
  /** The leader picks one member, whose answer is the team's. */
  Route: 'route',
  /** Every member answers at once, and the leader merges the answers. */
  Broadcast: 'broadcast',
  /** As broadcast, but the leader may have the members read each other's answers and go again. */
  Collaborate: 'collaborate',
} as const;
export type TeamMode = (typeof TeamMode)[keyof typeof TeamMode];
/** As in an enum, each member is a type too. Unlike an enum, the plain strings are accepted. */
export declare namespace TeamMode {
  type Coordinate = typeof TeamMode.Coordinate;
  type Route = typeof TeamMode.Route;
  type Broadcast = typeof TeamMode.Broadcast;
  type Collaborate = typeof TeamMode.Collaborate;
}

export interface TeamConfig {
  name: string;
  mode: TeamMode;
  /** The leader's. */
  model: ModelProvider;
  members: Agent[];
  instructions?: string;
  /** In `collaborate` mode. Default 3. */
  maxRounds?: number;
  /** Holds the team's sessions, whose history the members see too. Default: this process's memory. */
  storage?: StorageDriver;
}

/** Several agents under a leader. A run's usage and tool calls include the members'. */
export class Team {
  readonly name: string;
  readonly #config: TeamConfig;
  readonly #storage: StorageDriver;

  constructor(config: TeamConfig) {
    const { name, mode, model, members, maxRounds, storage = new InMemoryStorage() } = config;
    const owner = `The team "${name}"`;
    const modes = Object.values(TeamMode);
    requireThat(name, 'A team', 'a name');
    requireThat(modes.includes(mode), owner, `one of the modes ${modes.join(', ')}`);
    requireModel(owner, model);
    requireThat(
      members?.length && members.every((member) => EXECUTE in member),
      owner,
      'one or more members, each an Agent',
    );
    requireDistinct(owner, 'members', members);
    requireCounts(owner, 1, { maxRounds });
    this.name = name;
    this.#config = { ...config, members: [...members] };
    this.#storage = storage;
  }

  run(input: MessageContent, opts: RunOpts = {}): Promise<RunOutput> {
    return drain(this[EXECUTE](input, opts, {}));
  }

  /** Streams the leader's words, or in `route` mode the chosen member's. */
  stream(input: MessageContent, opts: RunOpts = {}): AsyncGenerator<StreamChunk> {
    return toStream(this[EXECUTE](input, opts, { streams: true }));
  }

  /** @internal */
  async *[EXECUTE](input: MessageContent, opts: RunOpts, host: RunHost): Execution {
    requireInput(input);
    const run = new Run(this.name, opts, host);
    const session = new Session(this.#storage, this.name, run.ctx.sessionId);
    const history = host.history ?? (await run.unlessCancelled(session.read()));
    const teamRun = new TeamRun(this.#config, run, { input, history, apiKey: opts.apiKey });
    const { text, thinking, structured, finishReason } = yield* teamRun[this.#config.mode]();
    const exchange = exchangeOf(input, text);
    if (!host.history) await session.append(run.ctx.runId, exchange);
    const messages = [...history, ...exchange];
    return run.output({ text, thinking, structured, finishReason, messages }, this.#config.model);
  }
}
