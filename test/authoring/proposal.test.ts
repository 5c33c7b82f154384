import { expect, test } from 'vitest';
import { rebased, textAfter } from '../../src/authoring/proposal';
import { prd } from '../support/prds';

const before = prd('Cart', 'Tax', 'Gifts');
const at = before.indexOf('Cart');
const proposal = { path: 'prd.md', before, edits: [{ span: { start: at, end: at + 4 }, text: 'Basket' }] };

test('a proposal still applies after a remark was added elsewhere', () => {
  expect(textAfter(rebased(proposal, `${before}\nA remark\n`))).toBe(
    `${prd('Basket', 'Tax', 'Gifts')}\nA remark\n`,
  );
});

test.each([prd('Trolley', 'Tax', 'Gifts'), prd('Cart', 'Tax', 'Gifts', 'Points')])(
  'but not after its own lines or the list of stories have changed (%#)',
  (current) => expect(() => rebased(proposal, current)).toThrow('has changed meanwhile'),
);
