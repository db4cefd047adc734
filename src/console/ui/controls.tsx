import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Action, type Change, useAction } from '../lib/remote.js';
import { Problem } from './layout.js';

interface ChoicesProps<Value> {
  label: string;
  options: readonly (readonly [Value, string])[];
  value: Value;
  onChoose(value: NoInfer<Value>): void;
}

/** Buttons and not radios, because an arrow key must not mute a room on its way past. */
export function Choices<Value extends string>({
  label,
  options,
  value,
  onChoose,
}: ChoicesProps<Value>): VNode {
  return (
    <fieldset class="choices" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChoose(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

interface SearchProps {
  label: string;
  verb: string;
  onSearch(text: string): void;
}

export function Search({ label, verb, onSearch }: SearchProps): VNode {
  const [text, setText] = useState('');
  const submit = (event: Event): void => {
    event.preventDefault();
    onSearch(text.trim());
  };
  return (
    <search>
      <form class="line-form" onSubmit={submit}>
        <input
          type="search"
          aria-label={label}
          placeholder={label}
          value={text}
          onInput={({ currentTarget: { value } }) => {
            setText(value);
            if (!value) onSearch('');
          }}
        />
        <button class="button" type="submit">
          {verb}
        </button>
      </form>
    </search>
  );
}

interface ActionButtonProps {
  action: Action;
  change: Change;
  tone?: 'primary';
  children: ComponentChildren;
}

export function ActionButton({ action, change, tone, children }: ActionButtonProps): VNode {
  const press = (event: MouseEvent): void => {
    // By the second half of a double click, the next request may have moved under the pointer.
    if (event.detail < 2) void action.run(change);
  };
  return (
    <button class={`button ${tone ?? ''}`} type="button" aria-disabled={action.isBusy} onClick={press}>
      {children}
    </button>
  );
}

interface ConfirmProps {
  title: string;
  verb: string;
  tone: 'primary' | 'danger';
  change: Change;
  onClose(): void;
  children: ComponentChildren;
}

/** Open for as long as it is rendered. A refusal leaves it open, with whatever was typed. */
export function Confirm({ title, verb, tone, change, onClose, children }: ConfirmProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const action = useAction();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (await action.run(change)) dialog.current?.close();
  };
  return (
    <dialog ref={dialog} class="card" aria-labelledby={titleId} onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        <h2 id={titleId}>{title}</h2>
        {children}
        <Problem error={action.error} />
        <div class="row">
          <button class="button" type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button class={`button ${tone}`} type="submit" aria-disabled={action.isBusy}>
            {verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}
