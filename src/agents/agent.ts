import type { z } from 'zod';
import type { MessageContent, ReasoningConfig } from '../models/types.js';
import { AgentRun } from './agent-run.js';
import { requireCounts, requireDistinct, requireModel, requireThat } from './config-checks.js';
import { EventBus } from './event-bus.js';
import { InMemoryStorage } from './in-memory-storage.js';
import { Logger, type LogLevel } from './logger.js';
import type { Memory } from './memory.js';
import type { RetryConfig } from './retry.js';
import { drain, EXECUTE, type Execution, type RunHost } from './run/host.js';
import { toStream } from './run/run.js';
import type {
  AgentHooks,
  InputGuardrail,
  ModelProvider,
  OutputGuardrail,
  RunContext,
  RunOpts,
  RunOutput,
  StorageDriver,
  StreamChunk,
  ToolDef,
} from './types.js';
import type { UserMemory } from './user-memory.js';

const MAX_DESCRIPTION_CHARS = 400;

export interface AgentConfig {
  name: string;
  model: ModelProvider;
  instructions?: string | ((ctx: RunContext) => string | Promise<string>);
  /** What a team's leader is told about this member. Default: the start of its instructions. */
  description?: string;
  tools?: ToolDef[];
  /** Holds the history in place of `storage`. */
  memory?: Memory;
  /** Holds the sessions. Default: this process's memory. */
  storage?: StorageDriver;
  /** With none here or in the run's options, each run is a new session. */
  sessionId?: string;
  userId?: string;
  /** Default true. */
  addHistoryToMessages?: boolean;
  /** How many past turns the model sees. Default: all. */
  numHistoryRuns?: number;
  /** After this many rounds of tools, the model must answer in words. Default 10. */
  maxToolRoundtrips?: number;
  temperature?: number;
  structuredOutput?: z.ZodType;
  hooks?: AgentHooks;
  guardrails?: { input?: InputGuardrail[]; output?: OutputGuardrail[] };
  eventBus?: EventBus;
  reasoning?: ReasoningConfig;
  userMemory?: UserMemory;
  /** Default `silent`. */
  logLevel?: LogLevel;
  retry?: Partial<RetryConfig>;
  /** The oldest turns are left out until the prompt's text fits, at an estimated four bytes a token. */
  maxContextTokens?: number;
}

/** An agent's configuration, with the defaults that outlive a run. */
export interface AgentSetup extends AgentConfig {
  tools: ToolDef[];
  storage: StorageDriver;
  eventBus: EventBus;
  logger: Logger;
}

/** A model with instructions, tools and a history. One agent can serve any number of runs at once. */
export class Agent {
  readonly name: string;
  readonly description: string;
  readonly eventBus: EventBus;
  readonly tools: ToolDef[];
  readonly modelId: string;
  readonly providerId: string;
  readonly hasStructuredOutput: boolean;
  readonly #setup: AgentSetup;

  constructor(config: AgentConfig) {
    checkConfig(config);
    const { name, model, instructions, storage = new InMemoryStorage(), logLevel = 'silent' } = config;
    this.name = name;
    this.description =
      config.description ??
      (typeof instructions === 'string' ? instructions.slice(0, MAX_DESCRIPTION_CHARS) : '');
    this.eventBus = config.eventBus ?? new EventBus();
    this.tools = [...(config.tools ?? [])];
    this.modelId = model.modelId;
    this.providerId = model.providerId;
    this.hasStructuredOutput = config.structuredOutput !== undefined;
    const logger = new Logger({ level: logLevel, prefix: name });
    this.#setup = { ...config, tools: this.tools, eventBus: this.eventBus, storage, logger };
  }

  run(input: MessageContent, opts: RunOpts = {}): Promise<RunOutput> {
    return drain(this[EXECUTE](input, opts, {}));
  }

  /** With an output guardrail or structured output, the text comes in one piece, once it has passed. */
  stream(input: MessageContent, opts: RunOpts = {}): AsyncGenerator<StreamChunk> {
    return toStream(this[EXECUTE](input, opts, { streams: true }));
  }

  /** @internal */
  async *[EXECUTE](input: MessageContent, opts: RunOpts, host: RunHost): Execution {
    return yield* new AgentRun(this.#setup, input, opts, host).execute();
  }
}

function checkConfig(config: AgentConfig): void {
  const {
    name,
    model,
    tools = [],
    structuredOutput,
    numHistoryRuns,
    maxToolRoundtrips,
    maxContextTokens,
  } = config;
  requireThat(name, 'An agent', 'a name');
  const owner = `The agent "${name}"`;
  requireModel(owner, model);
  requireThat(
    isListOf(tools, 'execute'),
    owner,
    'its tools as one flat list, such as [tool, ...toolkit.getTools()]',
  );
  requireDistinct(owner, 'tools', tools);
  checkGuardrails(owner, config.guardrails);
  requireThat(
    !structuredOutput || '_zod' in structuredOutput,
    owner,
    'structuredOutput to be a schema from zod 4',
  );
  requireCounts(owner, 0, {
    numHistoryRuns,
    maxToolRoundtrips,
    'retry.maxRetries': config.retry?.maxRetries,
  });
  requireCounts(owner, 1, { maxContextTokens });
}

/** One in the wrong place would never run, and nobody would notice. */
function checkGuardrails(owner: string, guardrails: AgentConfig['guardrails']): void {
  const isSound = Object.entries(guardrails ?? {}).every(
    ([side, list]) => ['input', 'output'].includes(side) && isListOf(list ?? [], 'validate'),
  );
  requireThat(isSound, owner, 'its guardrails as { input, output }, each a list of { name, validate }');
}

function isListOf(list: unknown, method: string): boolean {
  return Array.isArray(list) && list.every((item) => typeof item?.[method] === 'function');
}
