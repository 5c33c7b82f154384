import { expect, test } from 'vitest';
import { readVerdict } from '../../src/agents/verdict';

test.for([
  '`FAILURE: no database`',
  '- FAILURE: no database',
  '## Failure: no database',
  '> **failure** — no database',
  '❌ FAILURE: no database',
  '1. _FAILURE_ - no database',
  '**Status:** ⚠️ FAILURE: no database',
  'Final verdict: `FAILURE: no database`',
  '[FAILURE] no database',
  '```\nFAILURE: no database\n```',
  '<status>Failure: no database</status>',
  '`FAILURE: no database`\n<promise>COMPLETE</promise>',
])('a last line of %j is a failure', (line) => {
  expect(readVerdict(`SUCCESS\nThen I looked again.\n${line}\n`)).toMatchObject({
    says: 'failure',
    reason: 'no database',
  });
});

test.for(['__init__.py is missing', 'it gives 2*3, not 2**3', 'no `pg` in _private'])(
  'the reason %j keeps its marks',
  (reason) => {
    for (const line of [`FAILURE: ${reason}`, `**FAILURE: ${reason}**`, `**Failure:** ${reason}`])
      expect(readVerdict(line).reason).toBe(reason);
  },
);

test.for([
  '`NEEDS-REVIEW: the page`',
  'Needs review: the page',
  '👀 **NEEDS_REVIEW**: the page',
  'Result: needs‑review – the page',
])('a last line of %j asks for a review', (line) => {
  expect(readVerdict(`Done.\n${line}`)).toMatchObject({ says: 'needs-review', reason: 'the page' });
});

test.for([
  'Failure handling is now in place.',
  'Failure-tolerant parsing works.',
  'No failure: all tests pass.',
  '- Failure: shown in red\nAll done.',
])('%j is no verdict', (text) => {
  expect(readVerdict(text).says).toBeUndefined();
});
