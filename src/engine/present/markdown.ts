import { plainText } from '../../base/terminalText';
import { oneLine, shorten } from '../../base/text';

/** Text from a PRD or an agent, for one line of Markdown: it shows as it is, never as HTML or a link. */
export function markdownText(text: string, longest = 500): string {
  return (
    shorten(oneLine(plainText(text.slice(0, longest * 4))), longest)
      .replace(/[\\`*_[\]|~&$]|^[#+=-]|(?<=^\d+)[.)]/g, '\\$&')
      .replace(/[<>]/g, (bracket) => (bracket === '<' ? '&lt;' : '&gt;'))
      // Renderers find bare addresses and mentions even through escapes, but not through a zero-width space.
      .replace(/:(?=\/)|\/(?=\/)|(?:command|mailto|www)(?=[:.]\S)|@/gi, '$&\u200b')
  );
}
