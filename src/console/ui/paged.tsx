import type { ComponentChildren, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { useRemote } from '../lib/remote.js';
import { Loaded } from './layout.js';

interface PagedProps<Item> {
  load(cursor: string | undefined): Promise<{ items: Item[]; next?: string }>;
  everyMs?: number;
  order?: keyof typeof WORDS;
  empty: ComponentChildren;
  children(items: Item[]): ComponentChildren;
}

const WORDS = { newest: ['Newer', 'Older'], other: ['Previous', 'Next'] };

/** A list, a page at a time. Give it a `key` that changes whenever `load` does. */
export function Paged<Item>({ load, everyMs, order = 'newest', empty, children }: PagedProps<Item>): VNode {
  const [cursors, setCursors] = useState<string[]>([]);
  const cursor = cursors.at(-1);
  const remote = useRemote(cursor ?? '', () => load(cursor), everyMs);
  const next = remote.data?.next;
  // The buttons stay while a page loads and at either end, so that the keyboard's focus is not dropped.
  const hasPages = useRef(false);
  hasPages.current ||= next !== undefined;
  const [back, onward] = WORDS[order];
  return (
    <>
      <Loaded remote={remote}>
        {({ items }) => {
          if (items.length > 0) return children(items);
          return cursor ? <p class="empty">There is nothing further.</p> : empty;
        }}
      </Loaded>
      {hasPages.current && (
        <div class="row pager">
          <button
            class="button"
            type="button"
            aria-disabled={!cursor}
            onClick={() => setCursors(cursors.slice(0, -1))}
          >
            {back}
          </button>
          <button
            class="button"
            type="button"
            aria-disabled={!next}
            onClick={() => next && setCursors([...cursors, next])}
          >
            {onward}
          </button>
        </div>
      )}
    </>
  );
}
