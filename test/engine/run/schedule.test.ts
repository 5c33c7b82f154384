import { expect, test } from 'vitest';
import { Schedule, type ScheduleOptions } from '../../../src/engine/run/schedule';
import { prd } from '../../support/prds';
import { Fold } from '../protocol/fold';

function scheduled(titles: string[], options: Partial<ScheduleOptions> = {}) {
  const fold = new Fold(prd(...titles));
  fold.startRun('now');
  const schedule = new Schedule({ journal: fold, runId: 'now', name: 'prd.md', ...options });
  return {
    fold,
    schedule,
    next: (...active: string[]) =>
      schedule.nextToBuild(fold.prd, new Set(active.map((id) => fold.ref(id).key)))?.id,
    end(id: string, how: 'finish' | 'fail') {
      fold[how](id);
      schedule.noteEnd(fold.prd, fold.ref(id));
    },
    queue: (id: string) => fold.add({ type: 'storyQueued', ...fold.ref(id) }),
    ending: () => schedule.ending(fold.prd),
  };
}

test('a story starts once its dependencies are done, and never twice', () => {
  const { next, end, ending } = scheduled(['A\n**Depends on:** US-002', 'B', 'C']);
  expect([next(), next('US-002'), next('US-002', 'US-003')]).toEqual(['US-002', 'US-003', undefined]);
  end('US-002', 'finish');
  expect(next()).toBe('US-001');
  for (const id of ['US-001', 'US-003']) end(id, 'finish');
  expect(ending()).toEqual({
    outcome: 'complete',
    message: '3 of 3 stories done. No story is proven.',
    isAllDone: true,
  });
});

test('two failures in a row halt the run, and a success between them does not', () => {
  const { next, end, ending } = scheduled(['A', 'B', 'C', 'D', 'E']);
  end('US-001', 'fail');
  end('US-002', 'finish');
  end('US-003', 'fail');
  expect(next()).toBe('US-004');
  end('US-004', 'fail');
  expect(next()).toBeUndefined();
  expect(ending()).toMatchObject({
    outcome: 'failed',
    message: expect.stringContaining('Two stories failed in a row'),
  });
});

test('a halt is lifted when the story that caused it comes through after all', () => {
  const { next, end, queue } = scheduled(['A', 'B'], { onFailure: 'stop' });
  end('US-001', 'fail');
  expect(next()).toBeUndefined();
  queue('US-001');
  expect(next()).toBe('US-001');
  end('US-001', 'finish');
  expect(next()).toBe('US-002');
});

test('a new run tries a failed story again, but leaves a skipped one', () => {
  const { fold, end } = scheduled(['A', 'B']);
  fold.add({ type: 'storySkipped', ...fold.ref('US-001') });
  end('US-002', 'fail');
  const later = (story?: string) =>
    new Schedule({ journal: fold, runId: 'later', name: 'prd.md', story }).nextToBuild(fold.prd, new Set())
      ?.id;
  expect([later(), later('US-001')]).toEqual(['US-002', 'US-001']);
});

test('queued stories go first, in the order in which they were asked for', () => {
  const { next, queue } = scheduled(['A', 'B', 'C', 'D\n**Depends on:** US-001']);
  for (const id of ['US-004', 'US-003', 'US-002']) queue(id);
  expect([next(), next('US-003'), next('US-003', 'US-002')]).toEqual(['US-003', 'US-002', 'US-001']);
});

test('a run of one story takes up a queued one, allows for it, and answers for it', () => {
  const { fold, schedule, next, end, queue, ending } = scheduled(['A', 'B', 'C'], { story: 'US-002' });
  expect(schedule.countNewStories(fold.prd)).toBe(1);
  end('US-002', 'finish');
  queue('US-003');
  expect([next(), schedule.countNewStories(fold.prd), schedule.countNewStories(fold.prd)]).toEqual([
    'US-003',
    1,
    0,
  ]);
  end('US-003', 'fail');
  expect([next(), ending().message]).toEqual([
    undefined,
    '1 of 3 stories done. US-003 failed. No story is proven.',
  ]);
});

test("stories that appear count only when they are the user's", () => {
  const { fold, schedule } = scheduled(['A']);
  schedule.countNewStories(fold.prd);
  fold.edit(() => prd('A', 'B'));
  expect(schedule.countNewStories(fold.prd, 1)).toBe(0);
  fold.edit(() => prd('A', 'B', 'C'));
  expect(schedule.countNewStories(fold.prd, 1)).toBe(1);
});

test('approved work is landed and not built', () => {
  const { fold, schedule, next, end } = scheduled(['A', 'B']);
  const ref = fold.ref('US-001');
  fold.add(
    { type: 'storyNeedsReview', ...ref, reason: 'Look', awaits: 'work' },
    { type: 'storyApproved', ...ref },
  );
  const toLand = () => schedule.nextToLand(fold.prd, new Set())?.id;
  expect([toLand(), next()]).toEqual(['US-001', 'US-002']);
  end('US-002', 'finish');
  expect([toLand(), next()]).toEqual(['US-001', undefined]);
});
