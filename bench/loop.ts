import { readFileSync } from 'node:fs';
import { median, ms, report, timed } from './measure';
import { BenchProject, INSTANT_AGENT, storiesPrd, succeeded } from './project';

export async function endurance(): Promise<void> {
  await floods();
  await thousandStories();
}

export const GIGABYTE_OF_LINES =
  "yes 'A line of output from an agent that will not stop' | head -c 1073741824";
export const GIGABYTE_LINE = "head -c 1073741824 /dev/zero | tr '\\0' x";

/** Reads the high-water mark from /proc, so this needs Linux. */
async function floods(): Promise<void> {
  const result = `echo; echo '{"type":"result","is_error":false}'`;
  const cases = [
    ['an agent command, in lines', GIGABYTE_OF_LINES, false],
    ['an agent command, as one line', GIGABYTE_LINE, false],
    ['a JSON stream, as one line', GIGABYTE_LINE, true],
  ] as const;
  for (const [label, flood, isStream] of cases) {
    const project = new BenchProject({ 'prd.md': storiesPrd(1) });
    const script = `${INSTANT_AGENT}; ${flood}; ${result}`;
    project.write('../bin/claude', `#!/bin/sh\n${script}\n`, 0o755);
    const child = project.start('run', ...(isStream ? ['--agent', 'claude'] : ['--agent-command', script]));
    let peak = 0;
    const watch = setInterval(() => {
      peak = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1] ?? peak);
    }, 20);
    const time = await timed(() => succeeded(child).finally(() => clearInterval(watch)));
    report(`Peak memory with 1 GB from ${label} (${ms(time)})`, peak / 1024, ' MB', { atMost: 200 });
    project.remove();
  }
}

async function thousandStories(): Promise<void> {
  const project = new BenchProject({ 'prd.md': storiesPrd(1000) });
  const progress =
    'printf -- "---PROGRESS---\\nWrote file $$.\\nPATTERN: Lesson $$ is a lesson that every later story should know of\\n---END-PROGRESS---\\n"';
  await project.ralph('run', '--agent-command', `wc -c >> ~/sizes; echo $$ > work.txt; ${progress}`);
  const ends = project.events().flatMap(({ type, time }) => (type === 'storyDone' ? Date.parse(time) : []));
  const gaps = ends.slice(1).map((end, index) => end - (ends[index] ?? 0));
  const [early, late] = [median(gaps.slice(0, 100)), median(gaps.slice(-100))];
  report(`Time a story, last 100 of 1,000 ${ms(late)} / first 100 ${ms(early)}`, late / early, '×', {
    atMost: 1.25,
  });
  const sizes = project.shell('cat ~/sizes').trim().split(/\s+/).map(Number);
  report(
    `Largest prompt (story 1: ${sizes[0]} bytes, story 100: ${sizes[99]}, story 1,000: ${sizes[999]})`,
    Math.max(...sizes) / 1024,
    ' KB',
    { atMost: 48 },
  );
  project.remove();
}
