export {
  type ContractCase,
  type ContractOptions,
  type ContractSubject,
  connectorContract,
} from './contract-suite/index.js';
export {
  type DiscordSimulator,
  type DiscordSimulatorOptions,
  startDiscordSimulator,
} from './discord/index.js';
export { type Fault, type FaultOptions, Faults, type Operation } from './faults.js';
export {
  type Answer,
  type Exchange,
  listenOnLoopback,
  type RecordedRequest,
  underFault,
} from './loopback.js';
export { ManualClock } from './manual-clock.js';
export {
  type ModelCall,
  type ModelSimulator,
  type ModelSimulatorOptions,
  type Reply,
  type Script,
  type ScriptedModel,
  scriptedModel,
  startModelSimulator,
} from './model/index.js';
export type * from './platform.js';
export { type SlackSimulator, type SlackSimulatorOptions, startSlackSimulator } from './slack/index.js';
export {
  startTelegramSimulator,
  type TelegramSimulator,
  type TelegramSimulatorOptions,
} from './telegram/index.js';
export {
  startTwitterSimulator,
  type TwitterSimulator,
  type TwitterSimulatorOptions,
} from './twitter/index.js';
