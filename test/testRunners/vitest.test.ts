import { expect, test } from 'vitest';
import { exits } from '../support/sandbox';
import { agentWrites, levels } from '../support/testProjects';
import { nodeFor, viteProject } from '../support/viteProject';

const CODE = `export function tax(amount: number, rate: number): number {
  if (rate < 0) {
    throw new Error('rate')
  }
  return amount * (1 + rate)
}
`;
const TESTS = `import { expect, test } from 'vitest'
import { tax } from './tax'
test('adds tax', () => expect(tax(100, 0.5)).toBe(150))
test('refuses', () => expect(() => tax(1, -1)).toThrow('rate'))
`;

test.for([2, 3, 4, 5])(
  'a story is proven on Vitest %i, with reporters in its config',
  async (version, { skip }) => {
    skip(!nodeFor(version) && !process.env.CI);
    const box = viteProject(version, {
      'prd.md':
        '# Shop\n\n### [ ] US-001: Tax\n- It adds tax\n- A negative rate throws\n- Typecheck passes\n',
      'vitest.config.js':
        "export default { test: { reporters: ['verbose', ['junit', { outputFile: process.env.SCRATCH + '/own.xml' }]] } };\n",
    });
    agentWrites(
      box,
      { 'src/tax.ts': CODE, 'src/tax.test.ts': TESTS },
      { says: 'EVIDENCE 1: adds tax\nEVIDENCE 2: refuses\nSUCCESS' },
    );
    const output = await exits(0, box.run());
    expect([await levels(box), box.calls().length], output).toEqual([['proven'], 1]);
    expect([output, box.read('../own.xml')]).toEqual([
      expect.stringContaining('Gutting 2 changed lines'),
      expect.stringContaining('adds tax'),
    ]);
  },
);
