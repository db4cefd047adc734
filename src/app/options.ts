import type { Agent } from '../agents/agent.js';
import type { Team } from '../agents/team.js';
import type { Workflow } from '../agents/workflow.js';
import type { Connector } from '../connectors/contract.js';
import type { LogLevel } from '../core/logger.js';
import type { Loose } from '../core/memory.js';
import type { ModelProvider } from '../models/types.js';
import type { Plugin, SandboxAuditEvent } from '../runtime/eliza/index.js';
import { type Environment, type EnvironmentOptions, readEnvironment } from './environment.js';

/** What an agent can be given in code, beyond its settings. */
export interface AgentExtras {
  /** Registered before the character's own. */
  plugins?: readonly (Plugin | string)[];
  /** Sends the requests of `runtime.fetch`. */
  fetch?: typeof fetch;
  sandboxAuditHandler?(event: SandboxAuditEvent): unknown;
}

/** Agents, Teams and Workflows from `troupe-gateway/agents`, each under the name of a character. */
export interface Casting {
  /** Each answers messages in place of its character's own model and tools. */
  responders?: Readonly<Record<string, Agent | Team | Workflow<Loose>>>;
  /** Each writes its character's posts. */
  posters?: Readonly<Record<string, Agent | Team | Workflow<Loose>>>;
}

/** What a gateway can be given in code. */
export interface GatewayExtras extends AgentExtras, Casting {
  /** Connectors of your own, which all of the characters share. */
  connectors?: readonly Connector[];
  /** Takes the place of the models that the settings describe. */
  model?: ModelProvider;
}

/** ElizaOS's constructor options. Each stands for a setting, and outranks every other source of it. */
export interface RuntimeOptions extends EnvironmentOptions, AgentExtras {
  logLevel?: LogLevel;
  conversationLength?: number;
  llmMode?: 'DEFAULT' | 'SMALL' | 'LARGE';
  checkShouldRespond?: boolean;
  shouldRespondOnlyToMentions?: boolean;
  actionPlanning?: boolean;
  sandboxMode?: boolean;
  /** The hosts that each secret may be sent to in sandbox mode, by the name of its setting. */
  sandboxHosts?: Record<string, readonly string[]>;
  enableAutonomy?: boolean;
}

export function environmentFrom(options: RuntimeOptions): Environment {
  const named = {
    LOG_LEVEL: options.logLevel,
    CONVERSATION_LENGTH: options.conversationLength,
    LLM_MODE: options.llmMode,
    CHECK_SHOULD_RESPOND: options.checkShouldRespond,
    DISCORD_SHOULD_RESPOND_ONLY_TO_MENTIONS: options.shouldRespondOnlyToMentions,
    TELEGRAM_SHOULD_RESPOND_ONLY_TO_MENTIONS: options.shouldRespondOnlyToMentions,
    SLACK_SHOULD_RESPOND_ONLY_TO_MENTIONS: options.shouldRespondOnlyToMentions,
    ACTION_PLANNING: options.actionPlanning,
    ENABLE_AUTONOMY: options.enableAutonomy,
    TROUPE_SANDBOX: options.sandboxMode,
    TROUPE_SANDBOX_HOSTS:
      options.sandboxHosts &&
      Object.entries(options.sandboxHosts).flatMap(([name, hosts]) => hosts.map((host) => `${name}=${host}`)),
  };
  const given = Object.fromEntries(Object.entries(named).filter(([, value]) => value !== undefined));
  return readEnvironment({ ...options, settings: { ...options.settings, ...given } });
}
