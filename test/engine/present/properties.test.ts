/** Whatever the user does, the report, `status`, the PRD and git agree on every story. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { prd, Sandbox } from '../../support/sandbox';

const RUNS = { seed: Number(process.env.MORNING_SEED ?? 1), numRuns: Number(process.env.MORNING_RUNS ?? 6) };
const IDS = ['US-001', 'US-002', 'US-003'];

// Each story's file says what built it. The plan has one word for each story.
const AGENT = `
case "$PROMPT" in *'This is a follow-up'*) what=refined;; *) what=built;; esac
echo $what >> $RALPH_STORY_ID.txt
case $(grep $RALPH_STORY_ID "$SCRATCH/plan") in *fails) echo 'FAILURE: no';; *asks) echo 'NEEDS-REVIEW: look';; esac`;

const NEEDS = {
  run: () => true,
  'run on a branch': () => true,
  merge: () => true,
  approve: (state: string) => state === 'needs-review',
  reject: (state: string) => state === 'needs-review',
  retry: (state: string) => state === 'failed' || state === 'skipped',
  skip: (state: string) => state !== 'done' && state !== 'skipped',
  revert: (state: string) => state === 'done',
  refine: (state: string) => state === 'done',
};

const step = fc.record({
  choice: fc.nat(),
  story: fc.nat(IDS.length - 1),
  plan: fc.array(fc.constantFrom('works', 'works', 'fails', 'asks'), { minLength: 3, maxLength: 3 }),
});

interface Story {
  id: string;
  state: string;
  proof?: string;
  refinement?: string;
}

async function assertAgreement(box: Sandbox): Promise<Story[]> {
  const [status, report] = await Promise.all([box.ralph('status', '--json'), box.ralph('report')]);
  const { stories } = JSON.parse(status.stdout) as { stories: Story[] };
  const waits = box.git('branch', '--no-merged', 'HEAD').trim();
  const tip = waits || 'HEAD';
  const files = box.git('ls-tree', '--name-only', tip).split('\n');
  const done = stories.filter(({ state }) => state === 'done');
  expect(report.stdout).toContain(`**${done.length} of 3 stories done.`);
  if (!waits) expect(report.stdout).not.toMatch(/Not merged/);
  expect(box.status()).toBe('');

  for (const { id, state, proof, refinement } of stories) {
    const row =
      new RegExp(`^\\| ${id} .*?\\| . ([^|]*)`, 'm').exec(report.stdout)?.[1]?.trim().split(', ') ?? [];
    const code = files.includes(`${id}.txt`) ? box.git('show', `${tip}:${id}.txt`) : '';
    expect(row.slice(0, proof ? 2 : 1)).toEqual([state, proof].filter(Boolean));
    expect(box.git('show', `${tip}:prd.md`).includes(`[x] ${id}`)).toBe(state === 'done');
    if (state === 'done') expect(code).toContain('built');
    // Code on the branch belongs to a done story, or the report says that nobody has approved it.
    else
      expect(code !== '').toBe(new RegExp(`(?:Not approved|Needs your review): ${id}`).test(report.stdout));
    if (!refinement) expect(row.includes('refined')).toBe(code.includes('refined'));
    expect(new RegExp(`Failed: (?:the refinement of )?${id}`).test(report.stdout)).toBe(
      (refinement ?? state) === 'failed',
    );
  }
  return stories;
}

test(
  'the report, status, the PRD and git agree after every step',
  { timeout: RUNS.numRuns * 90_000 },
  async () => {
    const property = fc.asyncProperty(fc.array(step, { minLength: 9, maxLength: 12 }), async (steps) => {
      const box = new Sandbox();
      const done: string[] = [];
      try {
        box.git('init', '-q');
        const settings = {
          agentCommand: box.agentCommand,
          checks: ['true'],
          maxAttempts: 1,
          onFailure: 'continue',
        };
        box.commit({ 'prd.md': prd('Cart', 'Tax', 'Pay'), '.ralph/config.json': JSON.stringify(settings) });
        box.agent(AGENT);
        let stories: Story[] = [];
        for (const { choice, story, plan } of steps) {
          const { id = '', state = '', refinement = state } = stories[story] ?? {};
          const possible = Object.entries(NEEDS).flatMap(([name, applies]) =>
            (id || name.startsWith('run')) && applies(name === 'revert' ? state : refinement) ? name : [],
          );
          const action = possible[choice % possible.length]!;
          const note = ['reject', 'refine'].includes(action) ? ['--note', 'Better'] : [];
          const args = { run: ['run'], 'run on a branch': ['run', '--all'], merge: ['merge', 'prd.md'] }[
            action
          ] ?? [action, id, ...note];
          box.write('../plan', IDS.map((each, index) => `${each} ${plan[index]!}\n`).join(''));
          done.push(`${args.join(' ')} (${plan.join()})\n${(await box.ralph(...args)).output}`);
          stories = await assertAgreement(box);
        }
      } catch (error) {
        throw new Error(done.join('\n'), { cause: error });
      } finally {
        await box.dispose();
      }
    });
    await fc.assert(property, { ...RUNS, endOnFailure: true });
  },
);
