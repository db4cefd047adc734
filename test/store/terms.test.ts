import fc from 'fast-check';
import { expect, it } from 'vitest';
import { termsOf } from '../../src/store/terms.js';

it('reads ASCII words the same, whatever other script stands beside them', () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary-ascii' }),
    fc.constantFrom(" don't ", "Ann's", ' the ', 'RAN'),
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const text = pieces.join('');
      expect(termsOf(`${text} мир`)).toEqual([...termsOf(text), 'мир']);
    }),
    { seed: 1, numRuns: 200 },
  );
});
