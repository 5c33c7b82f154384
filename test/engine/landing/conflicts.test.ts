/** Stories that run side by side and change the same lines. */
import { expect, test } from 'vitest';
import { exits, prd, sandbox } from '../../support/sandbox';

const BUILDS = 'echo "$RALPH_STORY_ID" >> list.txt; echo "$RALPH_STORY_ID" >> new.txt';
const hasMarkers = 'grep -q "^<<<<<<<" list.txt';
const shop = (stories: number) =>
  sandbox({
    'prd.md': prd(...Array.from({ length: stories }, (_, index) => `Part ${index}`)),
    'list.txt': 'Start\n',
  });
// No story lands before all have begun.
const together = (stories: number) =>
  `until [ $(wc -l < "$SCRATCH/calls") -ge ${stories} ]; do sleep 0.05; done`;

test('each agent settles its conflict once, on its own work', async () => {
  const box = shop(4);
  box.agent(
    `if ${hasMarkers}; then sed -i.old '/^[<=>]/d' list.txt new.txt; rm *.old; else ${BUILDS}; ${together(4)}; fi`,
  );
  await exits(0, box.run('--parallel', '4', '--max-attempts', '1'));
  expect(box.calls()).toHaveLength(7);
  for (const file of ['list.txt', 'new.txt'])
    expect(
      box
        .read(file)
        .match(/US-\d+/g)
        ?.sort(),
    ).toEqual(['US-001', 'US-002', 'US-003', 'US-004']);
  expect(box.prompts().at(-1)).toMatch(
    /Other work has landed meanwhile[^]*list.txt, new.txt[^]*Do not build it again/,
  );
});

test('markers that are left mean a rebuild, and are never committed', async () => {
  const box = shop(2);
  box.agent(`${BUILDS}; ${together(2)}`);
  expect(await exits(0, box.run('--parallel', '2', '--max-attempts', '1'))).toContain(
    'left conflict markers',
  );
  expect(box.calls()).toHaveLength(4);
  expect(box.read('list.txt')).toMatch(/^Start\nUS-00\d\nUS-00\d\n$/);
});

test('after a stop the agent is told of the conflict again, and a lone separator is a marker too', async () => {
  const box = shop(2);
  box.agent(
    `if ${hasMarkers}; then if once first; then gate settling; fi; sed -i.old '/^[<>]/d' list.txt new.txt; rm *.old; else ${BUILDS}; ${together(2)}; fi`,
  );
  const { result } = box.startRun('--parallel', '2');
  await box.reached('settling');
  await box.ralph('stop');
  await result;
  expect(await exits(0, box.ralph('resume', '--yes'))).toContain('left conflict markers');
  expect(box.prompts()[3]).toContain('Leave no marker');
  expect(box.read('list.txt')).not.toContain('=');
});
