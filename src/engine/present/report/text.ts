import { maskSecrets } from '../../../secrets/secrets';
import { markdownText } from '../markdown';

/** `markdownText`, with secrets masked first. An older journal may hold some, and so may a PRD. */
export function reportText(text: string, longest?: number): string {
  return markdownText(maskSecrets(text), longest);
}
