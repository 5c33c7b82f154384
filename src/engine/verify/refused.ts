import { asSentence } from '../../base/text';
import type { Failure } from '../protocol/values';

/** A failure that the sandbox may have caused names the remedy, and costs no attempt. */
export function withRefusals(failure: Failure, refusals: readonly string[] = []): Failure {
  const reason = [asSentence(failure.reason), ...refusals].join(' ');
  return refusals.length > 0 ? { ...failure, reason, problems: [{ code: 'sandbox-refused' }] } : failure;
}
