/** Reads the JSON object with which a reviewer ends. */
import * as z from 'zod';
import { tryParseJson } from '../../../base/json';
import { plainText } from '../../../base/terminalText';
import { shorten } from '../../../base/text';
import type { Span } from '../../../prd/model';
import type { Review } from '../../protocol/values';

export const VERDICT_FORMAT = `End with one JSON object and nothing after it. It has "approved" (true or false); "criteria", a list with one object for each acceptance criterion, in order, holding "criterion" (its text), "met" (true or false) and "evidence" (one sentence); and "feedback" (what to change, if anything).`;

const text = (longest: number): z.ZodType<string> =>
  z
    .union([z.string(), z.array(z.string())])
    .nullish()
    .transform((value) => shorten(plainText([value ?? ''].flat().join('; ')).trim(), longest));

const verdictSchema = z.object({
  approved: z.boolean(),
  criteria: z
    .array(z.object({ criterion: text(300), met: z.boolean(), evidence: text(500) }))
    .max(200)
    .default([]),
  feedback: text(4000),
});

const MOST_TRIES = 200;

/** Undefined unless the last object that speaks of approval is a whole verdict. */
export function readReview(finalText: string, needsCriteria: boolean): Review | undefined {
  const review = verdictSchema.safeParse(lastVerdictIn(finalText)?.value).data;
  if (!review || (review.approved && needsCriteria && review.criteria.length === 0)) return undefined;
  return { ...review, approved: review.approved && review.criteria.every(({ met }) => met) };
}

/** The reviewer's words without the object, and without the code fence that it leaves empty. */
export function withoutVerdict(finalText: string): string {
  const verdict = lastVerdictIn(finalText);
  if (!verdict) return finalText;
  return (
    finalText.slice(0, verdict.start).replace(/```\w*\s*$/, '') +
    finalText.slice(verdict.end).replace(/^\s*(?:```\s*)?/, '')
  );
}

function lastVerdictIn(finalText: string): (Span & { value: unknown }) | undefined {
  const key = [...finalText.matchAll(/(?<!\\)"approved"\s*:/g)].at(-1)?.index ?? -1;
  let start = key;
  for (let tries = 0; start > 0 && tries < MOST_TRIES; tries++) {
    start = finalText.lastIndexOf('{', start - 1);
    const end = start < 0 ? -1 : endOfObject(finalText, start);
    if (end < key) continue;
    const value = tryParseJson(finalText.slice(start, end));
    // If that is no JSON, the brace was inside a string.
    if (value !== undefined) return { start, end, value };
  }
  return undefined;
}

function endOfObject(finalText: string, start: number): number {
  let depth = 0;
  for (const { 0: token, index } of finalText.slice(start).matchAll(/"(?:[^"\\\n]|\\.)*"|[{}]/g)) {
    if (token === '{') depth++;
    else if (token === '}' && --depth === 0) return start + index + 1;
  }
  return -1;
}

/** What the next attempt needs to hear. */
export function feedbackOf({ criteria, feedback }: Review): string {
  const unmet = criteria
    .filter(({ met }) => !met)
    .map(({ criterion, evidence }) => `Not met: ${criterion}. ${evidence}`);
  return [...unmet, feedback].filter(Boolean).join('\n');
}
