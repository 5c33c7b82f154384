import type { AgentResult } from '../../../agents/call';
import type { Range } from '../../../git/history';
import type { Settings } from '../../../workspace/settings';
import { fillPlaceholders, withPlaceholders } from '../../../workspace/templates';
import type { Review } from '../../protocol/values';
import { isOmp, type ManagedPaths } from '../../session/managedPaths';
import type { AgentLog, Transcript } from '../../store/transcript';
import { describeWork } from './describeWork';
import { ReviewLog } from './reviewLog';
import { readReview, VERDICT_FORMAT } from './verdict';

export interface ReviewRequest {
  template: string;
  values: Record<string, string | (() => string)>;
  /** The commit that the work is built on. */
  base: string;
  work: Range;
  log: Transcript;
  /** An approval has to judge each criterion. */
  hasCriteria: boolean;
  callReviewer: (prompt: string, log: AgentLog) => Promise<AgentResult>;
}

/** Undefined when the reviewer has twice given no verdict that Ralph can read. */
export async function askReviewer(
  root: string,
  paths: ManagedPaths,
  request: ReviewRequest,
): Promise<Review | undefined> {
  const { template, values, base, work, log } = request;
  // A project's own template still has to show the work, and ask for a verdict that Ralph can read.
  const whole = withPlaceholders(template, ['STORY_BLOCK', 'DIFF', 'VERDICT_FORMAT']);
  let prompt = fillPlaceholders(whole, {
    ...values,
    VERDICT_FORMAT,
    DIFF: await describeWork(root, paths, base, work),
  });
  for (let asked = 0; asked < 2; asked++) {
    log.line(asked === 0 ? 'Asking the reviewer' : 'The verdict could not be read. Asking once more');
    const review = await askOnce(request, prompt);
    if (review) return review;
    prompt += `\n\nAn earlier answer did not end in a verdict that could be read. ${VERDICT_FORMAT}\n`;
  }
  return undefined;
}

async function askOnce(
  { callReviewer, hasCriteria, log }: ReviewRequest,
  prompt: string,
): Promise<Review | undefined> {
  const reviewLog = new ReviewLog(log);
  let review: Review | undefined;
  try {
    const { finalText, error } = await callReviewer(prompt, reviewLog);
    review = error ? undefined : readReview(finalText.replace(prompt.trim(), ''), hasCriteria);
    return review;
  } finally {
    reviewLog.end(review);
  }
}

/** `.omp/prd.json` is reviewed unless the settings say otherwise. */
export function reviews({ review }: Settings, prd: string, what: 'story' | 'final'): boolean {
  return review ? review === what || review === 'both' : isOmp({ prd });
}
