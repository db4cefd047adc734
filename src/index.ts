export {
  AgentRuntime,
  type AgentRuntimeOptions,
  createDatabaseAdapter,
  sqlPlugin,
} from './app/agent-runtime.js';
export { loadCharacters } from './app/plugin-loading.js';
export { startTroupe, type Troupe, type TroupeOptions } from './app/troupe.js';
export { createCharacter, parseCharacter } from './character/parse.js';
export type {
  CharacterInput as Character,
  CharacterSettings,
  KnowledgeSourceItem,
  MessageExampleGroup,
} from './character/schema.js';
export type {
  Character as ParsedCharacter,
  Finding,
  LoadedCharacter,
  MessageExample,
  TemplateFunction,
} from './character/types.js';
export type * from './connectors/abilities.js';
export type * from './connectors/contract.js';
export { ConnectorError } from './connectors/contract.js';
export type * from './connectors/events.js';
export type * from './core/chat.js';
export type { Clock } from './core/clock.js';
export { TroupeError } from './core/errors.js';
export { stringToUuid, type UUID } from './core/ids.js';
export type { Attachment, Content, Memory, MemoryMetadata, Metadata, TargetInfo } from './core/memory.js';
export { ChannelType, MemoryType } from './core/memory.js';
export type { Dialect, Span, TextLimits, TextPart } from './format/types.js';
export type { ConnectionState, ConnectionStatus } from './gateway/connection.js';
export type {
  Agent,
  Component,
  Entity,
  Goal,
  IDatabaseAdapter,
  IMemoryManager,
  Log,
  Objective,
  Participant,
  Relationship,
  Room,
  Task,
  Transaction,
  World,
} from './runtime/data/types.js';
export { AgentStatus, Role } from './runtime/data/types.js';
export * from './runtime/eliza/index.js';
