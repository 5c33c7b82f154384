/** A planner's answer. Text after a line break in a title goes under its heading. */
export const planned = (...stories: string[]) =>
  stories
    .map((story) => `### [ ] ${story}\n\n**Acceptance Criteria:**\n- [ ] It writes its own file\n`)
    .join('\n');

export const answers = (text: string) => `cat <<'END_OF_ANSWER'\n${text}\nEND_OF_ANSWER\n`;

/** One PRD of each dialect, with odd bytes. Its second story is "Tax", and a third needs that. */
export const DIALECTS = {
  'checkbox.prd.md':
    '\uFEFF# Shop\r\n\r\n### [x] US-001: Cart  \r\n\r\n### [ ] US-002: Tax\r\n**Depends on:** US-001\r\n- [ ] Adds\r\n\r\n### [ ] US-003: Receipt\r\n**Depends on:** US-002 (for totals)\r\n\r\n## Notes\r\n\tOdd',
  'criteria.prd.md':
    '# Shop\n\n## US-001: Cart\n* [x] Sums\n\n## US-002: Tax\n* [ ] Adds\n\n---\n\n## US-003: Receipt\nDepends on: US-002\n* [ ] Prints\n',
  'checklist.prd.md': '# Shop\n\n* [x] Cart\n* [ ] Tax\n    * Adds\n* [ ] Receipt\n\nThe end.\n',
  'tasks/prd-shop.json':
    '{\n\t// Ours\n\t"stories": [\n\t\t{ "id": "US-001", "title": "Cart", "passes": true },\n\t\t{\n\t\t\t"id": "US-002",\n\t\t\t"title": "Tax",\n\t\t\t"epic": "Money",\n\t\t\t"passes": false\n\t\t},\n\t\t{ "id": "US-003", "title": "Receipt", "blockedBy": ["US-002"], "passes": false },\n\t]\n}',
};
