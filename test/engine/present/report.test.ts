import { expect, test } from 'vitest';
import { exits, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

test('the report tells what was done, on what evidence, and what is left', async () => {
  const box = sandbox({ 'prd.md': prd('Cart | <b>[x](command:evil)</b>', 'Tax') });
  box.agent(
    `${WRITES_FILE}; [ $RALPH_STORY_ID = US-002 ] && echo 'FAILURE: ![a](http://example.com)' || printf -- '---PROGRESS---\\nBuilt it\\nPATTERN: Use cents\\n---END-PROGRESS---\\n'`,
  );
  await exits(1, box.run('--check', 'true'));
  const report = await exits(0, box.ralph('report'));
  expect(report).toContain(
    '| US-001 Cart \\| &lt;b&gt;\\[x\\](command\u200b:evil)&lt;/b&gt; | ✓ done, checked | 1 |',
  );
  expect(report).toMatch(
    /Needs you[^]*US-002 Tax.*refs\/ralph\/kept[^]*true \(passed\)[^]*Use cents[^]*US-001\.txt[^]*Timeline[^]*US-002 │.*░/,
  );
  expect(report).not.toMatch(/(?<!\\)[<[]/);
  expect(box.read('.git/ralph/main/timeline.svg').match(/<rect/g)).toHaveLength(4);
});
