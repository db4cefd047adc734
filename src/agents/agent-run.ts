import { describeError, TroupeError } from '../core/errors.js';
import type { LoopResult } from '../loop/types.js';
import type { ChatMessage, MessageContent, ModelProvider } from '../models/types.js';
import type { AgentSetup } from './agent.js';
import { requireThat } from './config-checks.js';
import { withinContext } from './run/context-window.js';
import { exchangeOf, lastTurns, Session } from './run/history.js';
import type { Execution, RunEvent, RunHost } from './run/host.js';
import { keyFor, modelForRun } from './run/models.js';
import { type Conversation, promptOf, Run, requireInput, reveal } from './run/run.js';
import { askForStructure, readStructure } from './run/structured.js';
import { describeCall, toolForRun } from './run/tools.js';
import type { Guardrail, RunOpts, RunOutput } from './types.js';

const DEFAULT_TOOL_ROUNDTRIPS = 10;

/** One run of an agent, from its first hook to its last write. */
export class AgentRun {
  readonly #agent: AgentSetup;
  readonly #input: MessageContent;
  readonly #apiKey: string | undefined;
  readonly #run: Run;
  /** Absent when the host or a Memory holds the history. */
  readonly #session: Session | undefined;

  constructor(agent: AgentSetup, input: MessageContent, opts: RunOpts, host: RunHost) {
    const { sessionId = agent.sessionId, userId = agent.userId } = opts;
    this.#agent = host.replacesMemory ? { ...agent, memory: undefined } : agent;
    this.#input = input;
    this.#apiKey = opts.apiKey;
    this.#run = new Run(agent.name, { ...opts, sessionId, userId }, host);
    this.#session =
      host.history || agent.memory
        ? undefined
        : new Session(agent.storage, agent.name, this.#run.ctx.sessionId);
  }

  async *execute(): Execution {
    const { name, eventBus, logger } = this.#agent;
    const { runId } = this.#run.ctx;
    logger.debug('Run started', { runId });
    eventBus.emit('run.start', { runId, agentName: name, input: this.#input });
    let output: RunOutput | undefined;
    // A reader who leaves a stream early throws nothing, yet listeners must hear that the run is over.
    let failure: unknown = new TroupeError('RUN_ABANDONED', 'The stream was closed before the run ended.');
    try {
      output = yield* this.#steps();
      logger.info('Run completed', { runId, ...output.metrics });
      eventBus.emit('run.complete', { runId, output });
      return output;
    } catch (error) {
      failure = error;
      throw error;
    } finally {
      if (!output) await this.#reportFailure(asError(failure));
    }
  }

  async *#steps(): Execution {
    const { hooks, guardrails, structuredOutput, model } = this.#agent;
    const run = this.#run;
    run.ctx.signal.throwIfAborted();
    requireInput(this.#input);
    await run.unlessCancelled(hooks?.beforeRun?.(run.ctx));
    await this.#enforce('Input', guardrails?.input, this.#input);
    const conversation = await run.unlessCancelled(this.#prepare());
    const first = yield* run.converse(conversation);
    const result: LoopResult & { structured?: unknown } = structuredOutput
      ? await readStructure(structuredOutput, first, run, conversation)
      : first;
    const { text, thinking, structured, finishReason } = result;
    const messages = [...conversation.messages, ...result.messages];
    const output = run.output({ text, thinking, structured, finishReason, messages }, model);
    await this.#enforce('Output', guardrails?.output, output);
    await run.unlessCancelled(hooks?.afterRun?.(run.ctx, output));
    await this.#remember(result);
    if (conversation.isShown) return output;
    this.#announceText(output.text);
    yield* reveal(output.text);
    return output;
  }

  async #prepare(): Promise<Conversation> {
    const { instructions, tools, memory, userMemory, structuredOutput, guardrails } = this.#agent;
    const { temperature, reasoning, maxContextTokens, maxToolRoundtrips } = this.#agent;
    const { ctx, host } = this.#run;
    const structure = structuredOutput && askForStructure(structuredOutput);
    const system = [
      typeof instructions === 'function' ? await instructions(ctx) : instructions,
      structure?.instruction,
      await memory?.getContextString(ctx.sessionId),
      ctx.userId && (await userMemory?.getContextString(ctx.userId)),
    ];
    const history = await this.#history();
    const model = this.#use(this.#agent.model);
    const isShown = !structure && !guardrails?.output?.length;
    return {
      label: 'answer',
      model: maxContextTokens ? withinContext(model, history, maxContextTokens) : model,
      messages: promptOf(system, history, this.#input),
      tools: tools.map((tool) => toolForRun(tool, ctx, host)),
      config: { temperature, reasoning, responseFormat: structure?.responseFormat },
      maxToolRounds: maxToolRoundtrips ?? DEFAULT_TOOL_ROUNDTRIPS,
      isShown,
      onEvent: (event) => this.#observe(event, isShown),
    };
  }

  async #history(): Promise<ChatMessage[]> {
    const { addHistoryToMessages = true, numHistoryRuns, memory } = this.#agent;
    if (!addHistoryToMessages) return [];
    const { host, ctx } = this.#run;
    const all = host.history ?? (await memory?.getMessages(ctx.sessionId)) ?? (await this.#session?.read());
    return lastTurns(all ?? [], numHistoryRuns);
  }

  #use(model: ModelProvider): ModelProvider {
    const { host, ctx } = this.#run;
    const apiKey = keyFor(model, this.#agent.model, this.#apiKey);
    return modelForRun(model, { host, signal: ctx.signal, apiKey, retry: this.#agent.retry });
  }

  async #observe(event: RunEvent, isShown: boolean): Promise<void> {
    const { eventBus, hooks, logger } = this.#agent;
    const { ctx, toolCalls } = this.#run;
    const { runId } = ctx;
    if (event.type === 'chunk' && event.chunk.type === 'text' && isShown) {
      this.#announceText(event.chunk.text);
    } else if (event.type === 'tool_call') {
      const { name: toolName, arguments: args } = event.call;
      logger.debug('Calling a tool', { runId, toolName });
      eventBus.emit('tool.call', { runId, toolName, args });
      await this.#run.unlessCancelled(hooks?.onToolCall?.(ctx, toolName, args));
    } else if (event.type === 'tool_result') {
      const call = describeCall(event);
      toolCalls.push(call);
      if (call.error) logger.warn('A tool call failed', { runId, toolName: call.toolName });
      eventBus.emit('tool.result', { runId, toolName: call.toolName, result: call.result });
    }
  }

  #announceText(chunk: string): void {
    const { host, ctx } = this.#run;
    if (host.streams) this.#agent.eventBus.emit('run.stream.chunk', { runId: ctx.runId, chunk });
  }

  async #enforce<Subject>(
    side: string,
    guardrails: Guardrail<Subject>[] | undefined,
    subject: Subject,
  ): Promise<void> {
    for (const guardrail of guardrails ?? []) {
      const verdict = await this.#run.unlessCancelled(guardrail.validate(subject, this.#run.ctx));
      requireThat(
        typeof verdict?.pass === 'boolean',
        `The guardrail "${guardrail.name}"`,
        'to return { pass: true } or { pass: false, reason }',
      );
      const { pass, reason = 'no reason given' } = verdict;
      if (!pass)
        throw new TroupeError(
          'GUARDRAIL_BLOCKED',
          `${side} guardrail "${guardrail.name}" blocked the run: ${reason}`,
        );
    }
  }

  async #remember({ text, messages }: LoopResult): Promise<void> {
    const { ctx, host } = this.#run;
    const exchange = exchangeOf(this.#input, text);
    ctx.signal.throwIfAborted();
    await this.#session?.append(ctx.runId, [{ role: 'user', content: this.#input }, ...messages]);
    await this.#agent.memory?.addMessages(ctx.sessionId, exchange);
    const upkeep = (): Promise<void> => this.#upkeep(exchange);
    if (host.defer) host.defer(upkeep);
    else await upkeep();
  }

  /** The answer stands even if these fail. */
  async #upkeep(exchange: ChatMessage[]): Promise<void> {
    const { memory, userMemory, model, eventBus, logger } = this.#agent;
    const { runId, sessionId, userId } = this.#run.ctx;
    const jobs = await Promise.allSettled([
      memory?.condense(sessionId, this.#use(model)),
      userId && userMemory?.extractAndStore(userId, exchange, this.#use(userMemory.model ?? model)),
    ]);
    for (const job of jobs) {
      if (job.status === 'fulfilled') continue;
      logger.warn(`Updating the memory failed: ${describeError(job.reason)}`, { runId });
      eventBus.emit('memory.error', { runId, error: asError(job.reason) });
    }
  }

  async #reportFailure(error: Error): Promise<void> {
    const { eventBus, hooks, logger } = this.#agent;
    const { ctx } = this.#run;
    logger.error(`Run failed: ${describeError(error)}`, { runId: ctx.runId });
    eventBus.emit('run.error', { runId: ctx.runId, error });
    try {
      await hooks?.onError?.(ctx, error);
    } catch (hookError) {
      // The caller is owed the first failure.
      process.emitWarning(`The onError hook failed: ${describeError(hookError)}`, 'TroupeWarning');
    }
  }
}

function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown), { cause: thrown });
}
