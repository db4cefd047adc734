import { useEffect, useRef, useState } from 'preact/hooks';
import { Signal } from './signal.js';

export const LIVE_MS = 1500;
export const CALM_MS = 5000;
/** For what is costly to work out, or changes slowly. */
export const SLOW_MS = 30_000;

/** Counts the changes made from this page. Each has everything on show read again. */
const changes = new Signal(0);

export interface Remote<Data> {
  /** The last good answer, which outlives a later failure. */
  data?: Data;
  error?: Error;
}

/** Loads now and then `everyMs` after each answer, while the tab is seen. A new `key` starts afresh. */
export function useRemote<Data>(key: string, load: () => Promise<Data>, everyMs = CALM_MS): Remote<Data> {
  const [state, setState] = useState<Remote<Data> & { key?: string }>({});
  useEffect(() => {
    let timer: number | undefined;
    let latest = 0;
    let data: Data | undefined;
    const look = async (): Promise<void> => {
      clearTimeout(timer);
      if (document.hidden) return;
      const mine = ++latest;
      const outcome: Remote<Data> = await load().then(
        (loaded) => ({ data: loaded }),
        (error: Error) => ({ data, error }),
      );
      if (mine !== latest) return;
      data = outcome.data;
      setState({ key, ...outcome });
      timer = window.setTimeout(look, outcome.error ? Math.min(everyMs, CALM_MS) : everyMs);
    };
    const unwatch = changes.watch(look);
    document.addEventListener('visibilitychange', look);
    void look();
    return () => {
      latest++;
      clearTimeout(timer);
      unwatch();
      document.removeEventListener('visibilitychange', look);
    };
  }, [key]);
  return state.key === key ? state : {};
}

/** The outcome of the last change, for the corner of the page and for screen readers. */
export const news = new Signal<{ text: string; isFailure: boolean } | undefined>(undefined);

/** Makes a change, and resolves to what to announce, if anything. */
export type Change = () => Promise<string | undefined>;

export interface Action {
  isBusy: boolean;
  error?: Error;
  /** Resolves to whether it worked. One that is asked for while another runs is dropped. */
  run(change: Change): Promise<boolean>;
}

/** A failure is always announced, because the part of the page that would show `error` may be gone by then. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ isBusy: false });
  const isRunning = useRef(false);
  const run = async (change: Change): Promise<boolean> => {
    if (isRunning.current) return false;
    isRunning.current = true;
    setState({ isBusy: true });
    const { text, error }: { text?: string; error?: Error } = await change().then(
      (announcement) => ({ text: announcement }),
      (thrown: Error) => ({ text: thrown.message, error: thrown }),
    );
    isRunning.current = false;
    setState({ isBusy: false, error });
    if (text) news.set({ text, isFailure: error !== undefined });
    changes.set(changes.value + 1);
    return !error;
  };
  return { ...state, run };
}
