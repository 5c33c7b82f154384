/** VS Code finds links and icons in places that look like plain text. Text from a PRD or an agent has none. */
import { plainText } from '../base/terminalText';
import { oneLine, shorten } from '../base/text';

const ZERO_WIDTH_SPACE = '\u200b';

/** For the status bar and quick picks, which draw `$(name)` as an icon. */
export function plainLabel(text: string, longest = 200): string {
  return shorten(oneLine(plainText(text)), longest).replaceAll('$(', `$${ZERO_WIDTH_SPACE}(`);
}

/** For notifications, which make `[text](command:…)` a link. */
export function plainMessage(text: string): string {
  return plainText(text).replaceAll('](', `]${ZERO_WIDTH_SPACE}(`);
}
