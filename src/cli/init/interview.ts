import type { Writable } from 'node:stream';
import type { Diagnosis } from '../../connectors/diagnosis.js';
import type { Clock } from '../../core/clock.js';
import { TroupeError } from '../../core/errors.js';

export interface InitOptions {
  character?: string;
  name?: string;
  bio?: string;
  provider?: string;
  model?: string;
  baseUrl?: string;
  platform?: string[];
  private?: boolean;
  systemd?: boolean;
  /** False tries no credential. */
  check?: boolean;
}

export interface Question {
  message: string;
  /** What to do instead, where nobody can be asked, such as "Pass --provider". */
  otherwise: string;
}

export interface Choice {
  value: string;
  label: string;
  hint?: string;
}

/** Says what is wrong with an answer, if anything. */
export type Objector = (answer: string) => string | undefined;

/** The conversation with whoever runs `troupe init`. A question rejects with `Cancelled` at Ctrl-C. */
export interface Interviewer {
  readonly canAsk: boolean;
  choose(question: Question, choices: readonly Choice[], initial?: string): Promise<string>;
  chooseSeveral(question: Question, choices: readonly Choice[]): Promise<string[]>;
  /** An empty answer is `usual`, if there is one. */
  text(question: Question & { usual?: string; object?: Objector }): Promise<string>;
  secret(question: Question & { object: Objector }): Promise<string>;
  confirm(message: string, usual: boolean): Promise<boolean>;
  say(message: string, level?: Diagnosis['level']): void;
  /** With no decoration, so that it can be copied. */
  show(text: string): void;
}

/** What every step of `troupe init` works with. */
export interface Interview {
  options: InitOptions;
  ask: Interviewer;
  folder: string;
  env: Record<string, string | undefined>;
  clock: Clock;
}

export class Cancelled extends Error {
  override name = 'Cancelled';
}

/** For a pipe: every question that has no usual answer fails, naming its flag. */
export function unattended(output: Writable): Interviewer {
  const refuse = async ({ message, otherwise }: Question): Promise<never> => {
    throw new TroupeError('ANSWER_MISSING', `There is no terminal to ask "${message}" ${otherwise}.`);
  };
  return {
    canAsk: false,
    choose: refuse,
    chooseSeveral: refuse,
    text: async (question) => question.usual ?? refuse(question),
    secret: refuse,
    confirm: async (_message, usual) => usual,
    say: (message, level) => void output.write(`${level ? `${level}: ` : ''}${message}\n`),
    show: (text) => void output.write(`\n${text}\n\n`),
  };
}

/** Returns what a flag said, unless there is something wrong with it. */
export function accepted(flag: string, value: string, object: Objector): string {
  const objection = object(value);
  if (objection) throw new TroupeError('USAGE', `${flag}: ${objection}`);
  return value;
}
