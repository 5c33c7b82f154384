import { describe, expect, test } from 'vitest';
import { parseEntries } from '../../../src/engine/protocol/events';
import { newStoryKey } from '../../../src/engine/protocol/storyKey';
import { prd } from '../../support/prds';
import { Fold } from './fold';

function inRun(text = prd('Cart', 'Tax')) {
  const fold = new Fold(text);
  fold.startRun('first');
  return fold;
}

describe('reading lines', () => {
  const notice = '{"type":"notice","time":"t","message":"Hello"';

  test('unknown fields and problem codes are dropped, and the event stays', () => {
    expect(parseEntries(`${notice},"colour":"red","problems":[{"code":"new"}]}`)).toEqual([
      { type: 'notice', time: 't', message: 'Hello' },
    ]);
  });

  test.each([notice, '{"type":"runStarted"}', '{"type":"fromTheFuture","time":"t"}', 'null', '\0\0'])(
    '%j is passed over',
    (line) => {
      expect(parseEntries(`${line}\n${notice}}\n`)).toHaveLength(1);
    },
  );
});

describe('a story with an ID', () => {
  test.each(['finish', 'fail', 'attempt'] as const)(
    'keeps its record when it is reworded after %s',
    (step) => {
      const fold = inRun();
      fold[step]('US-001');
      const record = fold.record('US-001');
      fold.endRun();
      fold.edit((text) => text.replace('Cart', 'Basket'));
      expect(record?.attempts).toHaveLength(1);
      expect(fold.record('US-001')).toBe(record);
    },
  );

  test('is a new story where the done one is gone', () => {
    const fold = inRun();
    fold.finish('US-001');
    fold.endRun();
    fold.edit(() => prd('Search'));
    expect(fold.record('US-001')).toBeUndefined();
  });

  test('is a new story in a PRD with another title, and the old one again in the old PRD', () => {
    const fold = inRun();
    fold.add({ type: 'storySkipped', ...fold.ref('US-001') });
    fold.edit(() => prd('Search').replace('Shop', 'Library'));
    expect(fold.record('US-001')).toBeUndefined();
    fold.startRun('second');
    fold.fail('US-001');
    fold.edit(() => prd('Cart'));
    expect(fold.record('US-001')?.state).toBe('skipped');
  });

  test('has one record in an older journal that gave it two keys', () => {
    const fold = new Fold(prd('Cart'));
    fold.startRun('first', {});
    fold.fail('US-001');
    fold.edit((text) => text.replace('Cart', 'Basket'));
    fold.attempt('US-001', { prd: 'prd.md', story: 'US-001', key: newStoryKey(fold.story('US-001')) });
    expect(fold.state.stories.all()).toHaveLength(1);
    expect(fold.record('US-001')?.attempts.map(({ start }) => start.title)).toEqual(['Cart', 'Basket']);
  });
});

test('a story without an ID is known by its text, wherever it moves', () => {
  const fold = inRun('- [ ] Cart\n- [ ] Tax\n');
  fold.fail('1');
  fold.edit(() => '- [ ] Tax\n- [ ] Cart\n');
  expect([fold.record('1')?.state, fold.record('2')?.state]).toEqual([undefined, 'failed']);
});

test('a queued story stays in the queue through a stop, until it is settled', () => {
  const fold = inRun();
  const ref = fold.ref('US-002');
  fold.add({ type: 'storyQueued', ...ref });
  fold.attempt('US-002');
  fold.add({ type: 'storyInterrupted', ...ref });
  fold.startRun('second');
  expect(fold.state.queue.size).toBe(1);
  fold.fail('US-002');
  expect(fold.state.queue.size).toBe(0);
});

test('an approval outlasts an interrupted landing, and its run is not the one to resume', () => {
  const fold = inRun();
  const ref = fold.ref('US-001');
  fold.add(
    { type: 'storyNeedsReview', ...ref, reason: 'Look', awaits: 'commit' },
    { type: 'storyApproved', ...ref },
  );
  fold.startRun('approval', { agent: undefined });
  fold.add(
    { type: 'attemptStarted', ...ref, title: 'Cart', attempt: 0, log: 'a.log' },
    { type: 'storyInterrupted', ...ref },
  );
  expect(fold.record('US-001')).toMatchObject({
    state: 'approved',
    awaits: 'commit',
    attempts: [{ kind: 'approval' }],
  });
  expect(fold.state.lastBuild?.start.run).toBe('first');
});

test('the first answer to a question counts', () => {
  const fold = inRun();
  const question = { problem: { code: 'blocked' as const }, message: 'Well?', choices: [] };
  fold.add(
    { type: 'questionAsked', id: 'q', pid: 1, holdsRun: true, question },
    { type: 'questionAnswered', id: 'q', choice: 'retry' },
    { type: 'questionAnswered', id: 'q', choice: 'stop' },
  );
  expect(fold.state.questions.get('q')?.answer?.choice).toBe('retry');
  fold.add({ type: 'questionClosed', id: 'q' });
  expect(fold.state.questions.size).toBe(0);
});

test('usage adds up for the run and for the story', () => {
  const fold = inRun();
  fold.attempt('US-001');
  const { key } = fold.ref('US-001');
  for (const spender of [key, key, undefined])
    fold.add({ type: 'usage', prd: 'prd.md', key: spender, usage: { costUsd: 0.5 } });
  expect([fold.state.run?.usage.costUsd, fold.record('US-001')?.usage.costUsd]).toEqual([1.5, 1]);
});
