import { createHash } from 'node:crypto';
import { isRecord } from '../models/answer.js';
import { textOf } from '../models/content.js';
import type { MessageContent } from '../models/types.js';
import { requireCounts, requireDistinct, requireThat } from './config-checks.js';
import { copyData } from './run/copy.js';
import { exclusively } from './run/exclusive.js';
import { EXECUTE, type Execution, type RunHost } from './run/host.js';
import { journalInMemory, journalInStorage } from './run/journals.js';
import { Run, reveal } from './run/run.js';
import type { RunOpts } from './types.js';
import { StepRunner } from './workflow-steps.js';
import {
  type StepDef,
  type WorkflowConfig,
  WorkflowError,
  type WorkflowResult,
  type WorkflowRunOpts,
} from './workflow-types.js';

const NAMESPACE = 'workflows';

/** Steps in a fixed order over a shared state. */
export class Workflow<TState extends object = Record<string, unknown>> {
  readonly name: string;
  readonly #config: WorkflowConfig<TState>;

  constructor(config: WorkflowConfig<TState>) {
    const { name, initialState, steps, retryPolicy } = config;
    const owner = `The workflow "${name}"`;
    requireThat(name, 'A workflow', 'a name');
    requireThat(isRecord(initialState), owner, 'an object as its initialState');
    requireCounts(owner, 0, { ...retryPolicy });
    checkSteps(owner, steps);
    this.name = name;
    this.#config = config;
  }

  /**
   * Rejects with a WorkflowError when a step fails for good. With storage, an unfinished run with the same
   * session, user and input is resumed; once a run has finished, the next starts afresh.
   */
  async run(opts: WorkflowRunOpts = {}): Promise<WorkflowResult<TState>> {
    const { storage } = this.#config;
    const run = new Run(this.name, opts, {});
    // Even without storage, a journal keeps a retried agent step from repeating its tool calls.
    if (!storage) return (await this.#perform(run, opts, { journal: journalInMemory() })).result;
    const identity = JSON.stringify([this.name, opts.sessionId, opts.userId, opts.input]);
    const key = createHash('sha256').update(identity).digest('hex');
    const resumeOrStart = async (): Promise<WorkflowResult<TState>> => {
      const { result } = await this.#perform(run, opts, {
        journal: journalInStorage(storage, NAMESPACE, key),
      });
      await storage.delete(NAMESPACE, key);
      return result;
    };
    return exclusively(storage, `${NAMESPACE}/${key}`, resumeOrStart, opts.signal);
  }

  /** The answer is `state.output` if a step set that to text, and else the last agent step's words. */
  /** @internal */
  async *[EXECUTE](input: MessageContent, opts: RunOpts, host: RunHost): Execution {
    const run = new Run(this.name, opts, host);
    const journal = host.journal ?? journalInMemory();
    const { result, text } = await this.#perform(
      run,
      { ...opts, input: textOf(input) },
      { ...host, journal },
    );
    yield* reveal(text);
    return run.output({ text, structured: result.state });
  }

  async #perform(
    run: Run,
    { input, ...opts }: WorkflowRunOpts,
    host: RunHost,
  ): Promise<{ result: WorkflowResult<TState>; text: string }> {
    const { initialState, steps, retryPolicy } = this.#config;
    const start = { ...copyData(initialState), ...(input === undefined ? {} : { input }) };
    // The steps' agents may belong to different providers, so no key is passed on.
    const runner = new StepRunner<TState>(run, { ...opts, apiKey: undefined }, retryPolicy);
    const { changes, results, text = '', failure } = await runner.inOrder(steps, start, host);
    const result = { state: { ...start, ...changes }, stepResults: results };
    if (failure) {
      run.ctx.signal.throwIfAborted();
      throw new WorkflowError(this.name, failure.stepName, failure.cause, result);
    }
    return {
      result,
      text: 'output' in changes && typeof changes.output === 'string' ? changes.output : text,
    };
  }
}

/** A step's name is what it is resumed by, so the steps of one list must differ in it. */
function checkSteps<TState>(owner: string, steps: readonly StepDef<TState>[]): void {
  requireThat(Array.isArray(steps), owner, 'its steps as a list');
  requireDistinct(owner, 'steps', steps);
  for (const step of steps) {
    const kinds = ['agent', 'run', 'condition', 'parallel'].filter((kind) => kind in step);
    requireThat(step.name, owner, 'a name for each step');
    requireThat(
      kinds.length === 1,
      owner,
      `the step "${step.name}" to have one of agent, run, condition and parallel`,
    );
    if ('parallel' in step) checkSteps(owner, step.parallel);
    if ('condition' in step) checkSteps(owner, step.steps);
  }
}
