import { expect, test } from 'vitest';
import { exits, jsonPrd, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

const KEY = 'made-up-Zq81xw7Lk20pV';

function withKey(files: Record<string, string>) {
  const box = sandbox(files);
  box.env.SHOP_API_KEY = KEY;
  return box;
}

test('work that holds a secret is not committed, and the agent is told', async () => {
  const box = withKey({ 'prd.md': prd('Cart') });
  box.agent('if once leaks; then echo "$SHOP_API_KEY"; else echo fine; fi > client.js');
  await exits(0, box.run());
  expect(box.prompts()[1]).toContain('the value of SHOP_API_KEY in client.js');
  expect(box.git('log', '-p') + box.prompts().join()).not.toContain(KEY);
});

test('a new secret is found among many that the parent holds', async () => {
  const tokens = Array.from({ length: 80 }, (_, index) => `ghp_${String(index).padStart(36, 'aZ9')}`).join(
    '\n',
  );
  const box = withKey({ 'prd.md': prd('Cart'), 'old.txt': `${tokens}\n` });
  box.agent('mv old.txt new.txt; if once leaks; then echo "$SHOP_API_KEY" > z.js; else rm z.js; fi');
  await exits(0, box.run());
  expect(box.prompts()[1]).toContain('contains a secret: the value of SHOP_API_KEY in z.js.');
});

test('the user can approve a false alarm, and from then on the value is no secret', async () => {
  const box = withKey({ 'prd.md': prd('Cart', 'Tax') });
  box.agent('echo "$SHOP_API_KEY" > "$RALPH_STORY_ID.txt"');
  await exits(3, box.run('--story', 'US-001', '--max-attempts', '1'));
  await exits(0, box.ralph('approve', 'US-001'));
  await exits(0, box.run());
  expect(box.subjects()).toHaveLength(2);
});

test('a story that the agent adds to the PRD is masked', async () => {
  const box = withKey({ 'prd.md': prd('Cart') });
  box.agent(
    `${WRITES_FILE}; printf '\\n### [ ] US-002: Rotate %s\\n\\n- [ ] It is new\\n' "$SHOP_API_KEY" >> prd.md`,
  );
  await exits(0, box.run('--story', 'US-001'));
  expect(box.git('show', 'HEAD:prd.md')).toContain('US-002: Rotate [secret]');
});

test('what an agent or a check prints is masked wherever Ralph shows or stores it', async () => {
  const box = withKey({ 'prd.json': jsonPrd([{ notes: '' }, { notes: '' }]) });
  box.agent(`${WRITES_FILE}; printf -- '---PROGRESS---\\nTried %s\\n---END-PROGRESS---\\n' "$SHOP_API_KEY"
    [ $RALPH_STORY_ID = US-001 ] || echo "FAILURE: $SHOP_API_KEY was refused"`);
  const output = await exits(1, box.run('--max-attempts', '1', '--check', 'echo "$SHOP_API_KEY"'));
  const stored = box.textsIn('.').join();
  expect(box.read('progress.txt')).toContain('Tried [secret]');
  expect(output + stored + (await box.ralph('report')).output).not.toContain(KEY);
});
