import { expect, onTestFinished, test, vi } from 'vitest';
import { Budget } from '../../../src/engine/run/budget';
import { prd } from '../../support/prds';
import { Fold } from '../protocol/fold';

function budgetOf(limits: object = {}) {
  const fold = new Fold(prd('Cart'));
  fold.startRun('now');
  const budget = new Budget({ maxAttempts: 2, ...limits }, fold);
  budget.allowStories(1);
  const spend = (attempts: number) => () => {
    for (let spent = 0; spent < attempts; spent++) budget.spendAttempt();
  };
  return { fold, budget, spend };
}

test('the default cap is stories times attempts, and a conflict or a retry raises it', () => {
  const { fold, budget, spend } = budgetOf();
  expect(spend(3)).toThrow('limit of 2 attempts');
  budget.refundAttempt();
  fold.add({ type: 'storyReset', ...fold.ref('US-001') });
  expect(spend(4)).toThrow('limit of 5 attempts');
});

test("nothing raises the user's own cap", () => {
  const { budget, spend } = budgetOf({ maxIterations: 1 });
  budget.refundAttempt();
  budget.allowStories(5);
  expect(spend(2)).toThrow('limit of 1 attempt.');
});

test('no attempt starts once the money is spent', () => {
  const { fold, budget, spend } = budgetOf({ maxCostUsd: 1 });
  const pay = () => fold.add({ type: 'usage', prd: 'prd.md', usage: { costUsd: 0.5 } });
  pay();
  expect(budget.costLeft).toBe(0.5);
  pay();
  expect(spend(1)).toThrow('limit of $1');
});

test('no attempt starts once the time is up', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { spend } = budgetOf({ maxMinutes: 10 });
  vi.advanceTimersByTime(10 * 60_000 - 1);
  spend(1)();
  vi.advanceTimersByTime(1);
  expect(spend(1)).toThrow('limit of 10 minutes');
});
