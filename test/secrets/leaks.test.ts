/** A made-up key is planted wherever text comes from. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useGitHub } from '../support/github';
import { config, exits, jsonPrd, prd, type Sandbox, sandbox } from '../support/sandbox';

const KEY = 'q8Zr4vN2xT7mK1pLw9Yb3Hc6';

const HOMES: Record<string, (box: Sandbox, key: string) => void> = {
  'the environment': (box, key) => void (box.env.PAYMENT_KEY = key),
  '.env': (box, key) => box.write('.env', `\uFEFF# Payments\r\nexport PAYMENT_KEY="${key}" # live\r\n`),
  'a deeper .env.local, under any name': (box, key) => box.write('web/.env.local', `STRIPE=${key}\n`),
  'an address in .dev.vars': (box, key) =>
    box.write('.dev.vars', `DATABASE_URL=postgres://app:${key}@db/app\n`),
};

function everythingStored(box: Sandbox) {
  return [
    box.git('log', '--branches', '--patch'),
    ...box.textsIn('.git/ralph'),
    box.read('prd.json'),
    box.read('progress.txt'),
  ].join('\n');
}

test.each(Object.keys(HOMES))('a key from %s is in nothing that Ralph stores or sends', async (home) => {
  const keys = fc.stringMatching(/^[a-z]\d[A-Za-z0-9]{22,40}$/);
  const property = fc.asyncProperty(keys, fc.nat(90), async (key, padding) => {
    // Its place in a text decides where a cut falls.
    const text = `${'x '.repeat(padding)}with ${key} there`;
    const box = sandbox({
      'prd.json': jsonPrd(
        [
          { id: 'US-001', title: 'Cart', notes: '' },
          { id: 'US-002', title: 'Tax', notes: '' },
        ],
        { branchName: 'ralph/shop' },
      ),
      '.gitignore': '.env*\n.dev.vars\n',
      'web/.keep': '',
      '.ralph/hooks/on-start.sh': 'cat "$SCRATCH/text"',
      ...config({ review: 'story' }),
    });
    HOMES[home](box, key);
    box.write('../text', text);
    box.hook('pre-commit', 'cat "$SCRATCH/text"');
    box.agent(`T=$(cat "$SCRATCH/text"); echo "$T" >&2
      if [ $RALPH_ROLE = review ]; then echo "{\\"approved\\": true, \\"feedback\\": \\"$T\\", \\"criteria\\": [{\\"criterion\\": \\"a\\", \\"met\\": true, \\"evidence\\": \\"$T\\"}]}"; exit; fi
      [ $RALPH_STORY_ID = US-002 ] && [ ! -e "$SCRATCH/fixed" ] && { echo "FAILURE: $T"; exit; }
      if once code; then echo "$T" > pay.txt; else echo $$ > pay.txt; fi
      printf -- '---PROGRESS---\\n%s\\nPATTERN: %s\\n---END-PROGRESS---\\nSUCCESS\\n' "$T" "$T"`);
    const hub = await useGitHub(box);
    const command = `TOKEN=${key} ${box.agentCommand}`;
    const outputs = [
      await exits(
        1,
        box.ralph('run', '--agent-command', command, '--max-attempts', '2', '--check', `echo ${text}`),
      ),
    ];
    box.write('../fixed', '');
    outputs.push(await exits(0, box.ralph('refine', 'US-002', '--note', text)));
    outputs.push(await exits(0, box.ralph('refine', 'US-001', '--note', text)));
    outputs.push(await exits(0, box.ralph('pr', '--title', text)));
    hub.comment('reviewer', text);
    outputs.push(await exits(0, box.ralph('sync')), (await box.ralph('report')).stdout);
    const sent = [hub.last().title, hub.last().body, ...hub.replies(), ...box.prompts()];
    expect(hub.replies()).toHaveLength(1);
    const leaks = [everythingStored(box), ...outputs, ...sent]
      .join('\n')
      .split('\n')
      .filter((line) => line.includes(key.slice(0, 8)));
    expect(leaks).toEqual([]);
  });
  await fc.assert(property, {
    seed: 27 + home.length,
    numRuns: Number(process.env.LEAK_RUNS ?? 1),
    endOnFailure: true,
    includeErrorInReport: true,
  });
});

test('a run whose commands hold a key is resumed with them', async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  box.agent(`test "$TOKEN" = ${KEY} && ! once fail && touch cart.txt`);
  box.env.PAYMENT_KEY = KEY;
  const check = `test "$(echo ${KEY} | wc -c)" -eq 25`;
  await exits(
    1,
    box.ralph(
      'run',
      '--agent-command',
      `TOKEN=${KEY} ${box.agentCommand}`,
      '--check',
      check,
      '--max-attempts',
      '1',
    ),
  );
  expect(box.textsIn('.git/ralph').join()).not.toContain(KEY);
  await exits(0, box.ralph('resume'));
});

test('a PRD that holds a key is not committed', async () => {
  const box = sandbox({ '.gitignore': '.env\n' });
  box.write('.env', `PAYMENT_KEY=${KEY}`);
  box.write('prd.md', prd(`Pay with ${KEY}`));
  expect(await exits(2, box.run())).toContain('prd.md holds the value of PAYMENT_KEY');
});

test("a variable that holds a commit's ID leaves the journal whole", async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  box.env.CACHE_KEY = box.git('rev-parse', 'HEAD');
  await exits(0, box.run());
  await exits(0, box.ralph('revert', '1', '--yes'));
  expect(box.exists('US-001.txt')).toBe(false);
});

test('a key that only a flag or a note names is not stored', async () => {
  const [ofCheck, ofNote] = ['Ch3ckK3yW8uY2bN6mV1z', 'N0teVa1ueJ7kD4sF9gH2'];
  const box = sandbox({ 'prd.md': prd('Cart') });
  box.agent('echo more >> cart.txt');
  await exits(
    0,
    box.start(['run', '--agent-command', box.agentCommand, '--check', `API_KEY=${ofCheck} true`]).result,
  );
  await exits(0, box.start(['refine', '1', '--note', `Use PAYMENT_KEY=${ofNote}`]).result);
  const stored = [box.git('log', '-p'), box.read('.git/ralph/main/journal.jsonl'), ...box.prompts()].join();
  expect([
    stored.includes(ofCheck),
    stored.includes(ofNote),
    stored.includes('API_KEY=[secret] true'),
  ]).toEqual([false, false, true]);
});
