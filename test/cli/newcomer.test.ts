/** What a newcomer relies on: short help, one way to say "again", and one next step. */
import { describe, expect, test } from 'vitest';
import { exits, prd, type Sandbox, sandbox } from '../support/sandbox';

test('help starts with the everyday commands and flags, and lists each only once', async () => {
  const box = sandbox();
  const namesIn = async (...args: string[]) =>
    /Everyday:\n([^]*?)\n\n/
      .exec((await box.ralph('help', ...args)).stdout)![1]
      .match(/(?<=^ {2}(?:-y, )?)(?:--)?[a-z]+/gm);
  expect(await namesIn()).toEqual(['plan', 'run', 'status', 'report', 'refine', 'pr']);
  expect(await namesIn('run')).toEqual([
    '--agent',
    '--check',
    '--story',
    '--task',
    '--detach',
    '--pr',
    '--yes',
  ]);
  for (const args of [[], ['run']])
    expect((await box.ralph('help', ...args)).stdout.match(/^(?!Options)[A-Z].*:$/m)![0]).toBe('Everyday:');
});

describe('refine builds a story with the note', () => {
  const STATES: Record<string, (box: Sandbox) => Promise<unknown>> = {
    pending: () => Promise.resolve(),
    done: (box) => box.run(),
    failed: (box) => box.ralph('run', '--agent-command', 'echo FAILURE', '--max-attempts', '1'),
    'needs-review': (box) => box.ralph('run', '--agent-command', 'touch a.txt; echo NEEDS-REVIEW: look'),
    skipped: (box) => box.ralph('skip', '1'),
  };

  test.each(Object.keys(STATES))('if it is %s', async (state) => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.agent('echo $$ > cart.txt');
    await STATES[state](box);
    expect(await box.states()).toEqual([state]);
    await exits(0, box.ralph('refine', '1', '--note', 'Use cents', '--agent-command', box.agentCommand));
    expect([await box.states(), box.prompts().at(-1)]).toEqual([
      ['done'],
      expect.stringContaining('Use cents'),
    ]);
  });

  test('once the story that it waits for is done', async () => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax\n**Depends on:** US-001') });
    expect(await exits(3, box.ralph('refine', '2', '--note', 'Use cents'))).toContain(
      'Its agent will get your note',
    );
    await exits(0, box.run());
    expect(box.prompts().map((prompt) => prompt.includes('Use cents'))).toEqual([false, true]);
  });

  test('once the agent that is at work on it has ended', async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.agent('gate work; echo $$ > cart.txt');
    const run = box.startRun();
    await box.reached('work');
    expect(await exits(3, box.ralph('refine', '1', '--note', 'Use cents'))).toContain(
      'Your note counts once',
    );
    box.open('work');
    await exits(0, run.result);
    expect(box.subjects()).toEqual(['feat(US-001): Cart', 'fix(US-001): refine Cart']);
  });
});

test.each([
  ['echo FAILURE', [], 'ralph refine US-001 --note …'],
  ['touch a.txt; echo NEEDS-REVIEW: look', [], 'ralph diff US-001'],
  ['touch $RALPH_STORY_ID', ['--max-iterations', '1'], 'ralph resume'],
  ['touch $RALPH_STORY_ID', ['--story', '1'], 'ralph run prd.md'],
  ['touch $RALPH_STORY_ID', [], 'ralph report'],
  ['touch $RALPH_STORY_ID', ['remote'], 'ralph pr'],
])('after "%s" with %j, the next step is "%s"', async (agent, flags, step) => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  if (flags[0] === 'remote') box.git('remote', 'add', 'origin', `${box.scratch}/none`);
  const { output } = await box.ralph(
    'run',
    '--agent-command',
    agent,
    '--max-attempts',
    '1',
    ...flags.filter((flag) => flag !== 'remote'),
  );
  expect(output.match(/(?<=^(?:Next: )?")ralph [^"]*/gm)).toEqual([step]);
});

describe('lessons', () => {
  const TEACHES = `touch "$RALPH_STORY_ID-$$"; printf -- '---PROGRESS---\\nPATTERN: Prices are cents\\nPATTERN: Only %s knows\\n---END-PROGRESS---\\n' $RALPH_STORY_ID`;

  test('reach the next PRD, also from the archive', async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.agent(TEACHES);
    await exits(0, box.run());
    box.write('tasks/prd-pay.md', prd('Pay'));
    const prompt = () => exits(0, box.ralph('prompt', '1', '--prd', 'tasks/prd-pay.md'));
    expect(await prompt()).toContain('- Prices are cents');
    await exits(0, box.ralph('archive', 'prd.md'));
    expect(await prompt()).toContain('- Prices are cents');
  });

  test('go with a reverted story, unless another has taught them too', async () => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
    box.agent(TEACHES);
    await exits(0, box.run());
    await exits(0, box.ralph('revert', '1'));
    expect((await exits(0, box.ralph('prompt', '1'))).match(/^- (?:Prices|Only).*/gm)).toEqual([
      '- Prices are cents',
      '- Only US-002 knows',
    ]);
  });
});

describe('the morning after', () => {
  test('the report has the failing check, its message and the transcript, and each note by itself', async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    const flags = [
      '--max-attempts',
      '1',
      '--check',
      'test ! -e US-001.txt || { echo "Expected 3 [x](y)"; false; }',
    ];
    await exits(1, box.run(...flags));
    await exits(1, box.ralph('refine', '1', '--note', 'Use cents\n\nRound up', '--max-attempts', '1'));
    expect(box.read('.git/ralph/main/report.md')).toMatch(
      / {2}- Use cents\n {2}- Round up[^]*```\nExpected 3 \[x\]\(y\)\n```\n\n\[The transcript\]\(\.\/runs\/.*\.log\)/,
    );
  });

  test('a failed story is not hidden by a later run about another', async () => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
    await exits(
      1,
      box.ralph('run', '--agent-command', 'echo FAILURE', '--max-attempts', '1', '--story', '1'),
    );
    await exits(0, box.run('--story', '2'));
    expect((await box.ralph('watch')).stdout).toMatch(/^Error · 1\/2[^]*US-001 failed/);
  });

  test('an ending names a rejected commit that is still on the branch', async () => {
    const box = sandbox({ 'prd.md': prd('Cart\n**Human review:** yes') });
    await exits(3, box.run());
    const commit = box.git('rev-parse', '--short=7', 'HEAD');
    await exits(
      1,
      box.ralph('refine', '1', '--note', 'No', '--agent-command', 'echo FAILURE', '--max-attempts', '1'),
    );
    expect(box.events('runEnded').at(-1)).toMatchObject({
      message: expect.stringContaining(`US-001's unapproved commit ${commit}`),
    });
  });

  test('a refinement that is stopped and skipped leaves no file, now or in the next story', async () => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
    await exits(0, box.run('--story', '1'));
    box.agent('touch half.txt; gate work');
    const refining = box.start(['refine', '1', '--note', 'More']);
    await box.reached('work');
    await exits(0, box.ralph('stop'));
    await exits(130, refining.result);
    await exits(0, box.ralph('skip', '1'));
    box.agent('touch tax.txt');
    await exits(0, box.run());
    expect([box.exists('half.txt'), box.status()]).toEqual([false, '']);
  });

  test("the report says why a run waits, and the wait is not the story's time", async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.agent(
      'once limit && { echo "You have hit your usage limit. Try again in 2 hours." >&2; exit 1; }; touch cart.txt',
    );
    const run = box.startRun();
    await expect
      .poll(async () => (await box.ralph('report')).stdout)
      .toMatch(/The run is waiting.*usage limit.*continues at/);
    await exits(0, box.ralph('resume'));
    await exits(0, run.result);
    // As if the wait had begun an hour earlier.
    const earlier = (line: string) =>
      line.replace(/(?<="time":")[^"]*/, (time) => new Date(Date.parse(time) - 3_600_000).toISOString());
    const journal = '.git/ralph/main/journal.jsonl';
    box.write(journal, box.read(journal).replace(/^.*"type":"(?:attemptStarted|waiting)".*/gm, earlier));
    expect(JSON.parse((await box.ralph('status', '--json')).stdout).stories[0].detail).toMatch(
      /· [\d.]+ ?m?s$/,
    );
  });
});
