import { expect, test } from 'vitest';
import { parsePrd } from '../../src/prd/parse';
import { isPrd, isWorthParsing } from '../../src/server/recognize';

test.each([
  ['markdown', 'elsewhere', '## [1.2.0] - 2024-01-01\n- [x] Fixed US-001\n'],
  ['json', 'elsewhere', '{ "name": "left-pad", "passes": 3 },\n'],
  ['json', 'named', '{ "sku": "a", "price": 3 },\n'],
] as const)('a big unrelated %s file (%s) is not parsed', (format, location, line) => {
  expect(isWorthParsing(line.repeat(20_000), format, { location, wasPrd: false })).toBe(false);
});

test.each(['###[]US001 Title', '### [done] FEAT-1: Title', '#### US-001: Title'])(
  '%s is worth a parse',
  (line) => {
    expect(isWorthParsing(`Text\n${line}`, 'markdown', { location: 'elsewhere', wasPrd: false })).toBe(true);
  },
);

test.each([
  ['# 10k\n\n## [x] W1: Easy runs\n\n## [ ] W2: Hills\n', false],
  ['## [ ] CH-1: Read it\n', false],
  ['## [ ] AUTH-1: Sign in\n', true],
  ['## [ ] T1: Sign in\n\n**Acceptance Criteria:**\n- It works\n', true],
])('%j is a PRD: %s', (text, expected) => {
  expect(isPrd(parsePrd(text, 'markdown'), { location: 'elsewhere', wasPrd: false })).toBe(expected);
});
