/** Sorts an agent's errors into the classes that call for different answers. */
import { plainText } from '../base/terminalText';
import { oneLine, shorten } from '../base/text';
import { resetTimeIn } from './resetTime';

export type ErrorClass =
  'login' | 'model' | 'billing' | 'usage-limit' | 'outage' | 'context' | 'budget' | 'other';

export interface AgentError {
  class: ErrorClass;
  message: string;
  /** When a usage limit ends, in epoch milliseconds. */
  resetsAt?: number;
}

/** A status code counts only where words say that it is one: line 429 of a file is no rate limit. */
function status(codes: string): string {
  return String.raw`\b(?:status(?:_?code| code)?|http(?:/[\d.]+)?|api error|error code)[":= (]{1,4}(?:${codes})\b`;
}

// Whole phrases, so that a package named "express-rate-limit" or a test of a login form matches none.
const PHRASES: [ErrorClass, string[]][] = [
  [
    'context',
    [
      '(?:prompt|input) is too long',
      'exceeds? the (?:model.s )?context window',
      'context[_ ]length[_ ]exceeded',
      'maximum context length',
      'input token count.{0,30}exceeds',
      'ran out of room in the model.s context',
    ],
  ],
  [
    'billing',
    [
      'credit balance is too low',
      'insufficient[_ ](?:quota|credits?|balance)',
      'out of credits',
      'hit your spend cap',
      'to use codex with your chatgpt plan, upgrade',
      'quota exceeded\\. check your plan',
      status('402'),
    ],
  ],
  [
    'usage-limit',
    [
      '(?:hit|reached) (?:your|its) (?:[\\w-]+ ){0,2}limit',
      '(?:usage|hour|weekly|session) limit (?:has been )?(?:reached|exceeded)',
      'exhausted your (?:capacity|daily quota)',
      'resource has been exhausted',
      'quota will reset',
      'exceeded your current quota',
      '(?<![\\w-])quota exceeded',
      '(?<![\\w-])rate limit (?:reached|exceeded)',
      'exceed your (?:account.s )?rate limit',
      '"rate_limit_error"',
      '429 too many requests',
      status('429'),
    ],
  ],
  [
    'login',
    [
      'invalid (?:x-api-key|api key|authentication credentials)',
      'incorrect api key',
      'api key (?:is missing|not valid)',
      'not logged in',
      'please (?:run /login|set an auth method)',
      'no authentication information',
      'authentication (?:required|failed)\\. ',
      '"authentication_error"',
      'oauth token (?:has expired|revoked)',
      '(?:access|auth\\w*) token (?:could not be refreshed|(?:has|is) expired)',
      '(?:login|session) (?:has )?expired\\. ',
      'please (?:log|sign) ?(?:out and sign )?in again',
      'missing environment variable: .?\\w*key',
      '401 unauthorized',
      status('401'),
    ],
  ],
  [
    'model',
    [
      '(?:unknown|invalid|unsupported) model\\b',
      'model[_ ]?not[_ ]?found',
      'model [\'"`]\\S+ (?:does not exist|not found|is not (?:supported|available))',
      'models/\\S+ is not found',
      'issue with the selected model',
    ],
  ],
  [
    'outage',
    [
      '(?:is|are|currently) overloaded',
      'overloaded_error',
      ': overloaded$',
      'at capacity',
      'high demand',
      'waiting for network',
      '(?:cannot|could not|unable to) connect to (?:the )?(?:api|(?:\\w+ )?model provider)',
      '(?:^|: )(?:connection failed|request timed out)\\b',
      'error while reading the server response',
      '(?:fetch failed|error) sending request',
      'stream disconnected',
      'an internal error has occurred',
      'api error: (?:connection error|.{0,40}fetch failed)',
      '50[0234] (?:internal server error|bad gateway|service unavailable|gateway time)',
      status('5\\d\\d'),
    ],
  ],
];

const PATTERNS = PHRASES.map(
  ([errorClass, phrases]) => [errorClass, new RegExp(phrases.join('|'), 'im')] as const,
);

function classOfStatus(code: number | undefined): ErrorClass | undefined {
  if (code !== undefined && code >= 500) return 'outage';
  return (
    {
      401: 'login',
      402: 'billing',
      403: 'login',
      404: 'model',
      408: 'outage',
      413: 'context',
      429: 'usage-limit',
    } as const
  )[code as 401];
}

/** Only for the CLI's own error events and stderr: never for a story's text or a tool's output. */
export function classify(text: string, statusCode?: number, known?: ErrorClass): AgentError {
  const errorClass =
    known ?? PATTERNS.find(([, pattern]) => pattern.test(text))?.[0] ?? classOfStatus(statusCode) ?? 'other';
  const resetsAt = errorClass === 'usage-limit' ? resetTimeIn(text, Date.now()) : undefined;
  return { class: errorClass, message: shorten(oneLine(plainText(text)), 300), resetsAt };
}

/** The last of these lines that names a known error. */
export function classifyLines(lines: readonly string[]): AgentError | undefined {
  return lines.map((line) => classify(line.slice(0, 2000))).findLast((error) => error.class !== 'other');
}
